"""Three made-up towns of lots in blocks, and a recipe small enough to run the whole pipeline on them."""

import numpy as np
import pyogrio.raw
import pytest
import shapely
import torch

from geovec.model.backbone.adapters import load_backbone
from geovec.model.vlm import GeoVecVLM
from geovec_train.data.dataset import Dataset, build_dataset
from geovec_train.data.pictures import PicturedScenes, paint_varied
from geovec_train.pretraining.pretrain import pretrain
from geovec_train.recipe import Recipe, load_recipe


@pytest.fixture(scope="session")
def write_town():
    def write(path, east, layers=("parcels", "blocks")):
        rng = np.random.default_rng(east)
        blocks = [shapely.box(east + x, 5e6 + y, east + x + 80, 5e6 + y + 60) for x in (0, 95, 190) for y in (0, 75)]
        parcels = [
            cell.intersection(block)
            for block in blocks
            for cell in shapely.voronoi_polygons(
                shapely.multipoints(rng.uniform(block.bounds[:2], block.bounds[2:], (6, 2))), extend_to=block
            ).geoms
        ]
        for name, polygons in zip(layers, (parcels, blocks), strict=False):
            target = path.with_name(path.name.format(name))
            pyogrio.raw.write(
                target, shapely.to_wkb(polygons), [], [], layer=name, geometry_type="Polygon", crs="EPSG:32631"
            )

    return write


@pytest.fixture(scope="session")
def towns(tmp_path_factory, write_town):
    folder = tmp_path_factory.mktemp("towns")
    for name, east in (("ash", 400_000), ("birch", 410_000), ("cedar", 420_000)):
        write_town(folder / f"{name}.gpkg", east)
    return folder


@pytest.fixture(scope="session")
def tiny_recipe(tiny_settings):
    def recipe(name="default", family="smol"):
        settings = load_recipe(name).model_dump()
        tiny = tiny_settings(family)
        settings["model"] |= tiny | {"encoder": settings["model"]["encoder"] | tiny["encoder"]}
        settings["data"] |= {"validation": ["birch"], "test": ["cedar"]}
        settings["data"] |= {"scenes_per_training_region": 24, "scenes_per_held_out_region": 4}
        settings["fit"] |= {"pictured_scenes": 4, "validation_scenes": 1, "questions_per_script": 12}
        settings["fit"] |= {"scripts_per_scene": 1, "donor_scenes": 24, "donor_pictures": 4}
        for schedule in [*settings["pretrain"].values(), *settings["fit"].values()]:
            if isinstance(schedule, dict):
                schedule |= {"steps": min(schedule["steps"], 3), "batch": 2}
        return Recipe(**settings)

    return recipe


@pytest.fixture(scope="session")
def dataset_folder(tmp_path_factory, towns, tiny_recipe):
    folder = tmp_path_factory.mktemp("dataset")
    build_dataset(towns, folder, tiny_recipe().data, seed=0)
    return folder


@pytest.fixture(scope="session")
def pretrained(tmp_path_factory, dataset_folder, tiny_recipe):
    folder = tmp_path_factory.mktemp("pretrained")
    pretrain(Dataset(dataset_folder, "train"), tiny_recipe(), folder)
    return folder


@pytest.fixture(scope="session")
def pictured(dataset_folder):
    def scenes(recipe, split="train", count=4):
        torch.manual_seed(0)
        model = GeoVecVLM(recipe.model, load_backbone(recipe.model, torch.float32))
        dataset = Dataset(dataset_folder, split)
        return PicturedScenes(dataset, dataset.sample(count), model, paint_varied)

    return scenes
