"""The dataset of a fine-tuning run: most of the user's layer trains, and one end of it is held out."""

import hashlib
from pathlib import Path

import numpy as np
import shapely

from geovec.answer import Project
from geovec.errors import GeoVecError
from geovec.geometry.frame import LocalFrame
from geovec_train.data.dataset import DatasetWriter
from geovec_train.data.regions import Level, Region, usable_polygons
from geovec_train.finetuning.towns import made_up_town
from geovec_train.recipe import DataRecipe

FEWEST_PARCELS, MOST_PARCELS = 200, 50_000
HELD_OUT_SHARE = 0.2
PATCH_SIDE = 1000  # m
# Open sea, so that the made-up towns cover no user's ground.
TOWN_FRAMES = LocalFrame(-130, -45), LocalFrame(-131, -45)


class Ground:
    def __init__(self, data: Path, layer_name: str | None, crs: str | None) -> None:
        layer = Project(data, layer_name, crs=crs).layers[0]
        self.frame = LocalFrame.around(layer.geometries, layer.crs)
        polygons = usable_polygons(self.frame.project(layer.geometries, layer.crs))
        # Stacked parcels count once, since the model is not asked about equal ones.
        _, distinct = np.unique(
            np.column_stack([shapely.bounds(polygons), shapely.area(polygons)]), axis=0, return_index=True
        )
        self.polygons = _thinned(polygons[np.sort(distinct)])
        if len(self.polygons) < FEWEST_PARCELS:
            raise GeoVecError(
                f"{layer.name} has too few parcels to tune on ({len(self.polygons)}); "
                f"give a layer of {FEWEST_PARCELS} or more."
            )

    @property
    def checksum(self) -> str:
        return hashlib.sha256(b"".join(shapely.to_wkb(self.polygons))).hexdigest()

    def write(self, folder: Path, recipe: DataRecipe, seed: int) -> None:
        """The validation split is the held-out end, and the test split a made-up town. Another town trains."""
        writer = DatasetWriter(folder, recipe.model_copy(update={"validation": ("held_out",), "test": ("town",)}), seed)
        centres = Level("", self.polygons).centres
        along = centres[:, np.ptp(centres, axis=0).argmax()]
        held_out = along > np.quantile(along, 1 - HELD_OUT_SHARE)
        for name, polygons in (("own", self.polygons[~held_out]), ("held_out", self.polygons[held_out])):
            level = Level(name, polygons)
            writer.add(Region(name, self.frame, [level], [level]))
        for number, (name, frame) in enumerate(zip(("training_town", "town"), TOWN_FRAMES, strict=True)):
            writer.add(made_up_town(name, frame, np.random.default_rng(number)))


def _thinned(polygons: np.ndarray) -> np.ndarray:
    """Of a very large layer, whole patches from all over it, so that parcels keep their neighbours."""
    if len(polygons) <= MOST_PARCELS:
        return polygons
    patches, patch = np.unique(shapely.bounds(polygons)[:, :2] // PATCH_SIDE, axis=0, return_inverse=True)
    return polygons[np.random.default_rng(0).permutation(len(patches))[patch].argsort()[:MOST_PARCELS]]
