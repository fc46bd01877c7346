import pytest
import torch

from geovec.geometry.render import render_scene
from geovec.model.backbone.adapters import load_backbone
from geovec.model.config import ModelConfig
from geovec.model.inputs import scene_input
from geovec.model.vlm import GeoVecVLM


@pytest.fixture(scope="session")
def build_model(tiny_settings):
    def build(family="smol", **changes):
        config = ModelConfig(**tiny_settings(family, **changes))
        torch.manual_seed(0)
        return GeoVecVLM(config, load_backbone(config, torch.float32)).eval()

    return build


@pytest.fixture(scope="session")
def inputs_for(four_lots):
    def inputs(model, scene=four_lots, point=None):
        image = render_scene(scene.window, scene.parcels)
        return scene_input(scene, image, model.backbone.see(image), model.config.encoder, point)

    return inputs
