"""The scene's polygons as GeoJSON text (paper B.4)."""

import json

import shapely
import torch
from torch import Tensor

from geovec.geometry.scene import IMAGE_SIZE, Scene
from geovec.model.backbone.adapters import Backbone
from geovec.model.backbone.projector import Projector
from geovec.model.backbone.prompt import LETTERS
from geovec.model.config import EncoderConfig
from geovec.model.encoder.simplify import simplify_scene
from geovec.model.inputs import SceneInput

DECIMALS = 3


class GeoJsonText:
    def __init__(self, backbone: Backbone, config: EncoderConfig) -> None:
        self.backbone, self.config = backbone, config

    def __call__(self, scene: SceneInput, encoded: Tensor, projector: Projector) -> tuple[Tensor, Tensor]:
        text = serialise(scene.source, self.config)
        ids = torch.tensor(
            self.backbone.prompter.tokenizer.encode(text, add_special_tokens=False), device=encoded.device
        )
        # With no spatial states, nothing asks which parcel a token belongs to.
        return self.backbone.embed(ids), torch.zeros_like(ids)


def serialise(scene: Scene, config: EncoderConfig) -> str:
    """The parcels that GeoVec's own tokens would hold, simplified to a pixel."""
    parcels, window = scene.parcels[: len(simplify_scene(scene, config))], scene.window
    simplified = shapely.simplify(parcels, window.side / IMAGE_SIZE)
    scaled = shapely.transform(simplified, lambda places: (window.normalise(places) + 0.5).round(DECIMALS))
    features = [
        {"geometry": shapely.geometry.mapping(each), "properties": {"id": f"object_{number:02}"}, "type": "Feature"}
        for number, each in enumerate(scaled)
    ]
    bindings = ", ".join(f"{LETTERS[number]}=object_{number:02}" for number in range(scene.selected))
    written = json.dumps(features, separators=(",", ":"))
    return f"(0,0) is the south-west corner, and (1,1) the north-east. {written} {bindings}. "
