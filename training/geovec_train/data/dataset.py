"""The dataset on disk: `dataset.json`, and one file of labelled scenes a region, one scene a line."""

import json
import zlib
from collections.abc import Sequence
from dataclasses import asdict, astuple, dataclass
from itertools import accumulate, combinations
from pathlib import Path
from typing import Literal

import numpy as np
import shapely
from pydantic import BaseModel, ValidationError
from rich.progress import track
from shapely.geometry.base import BaseGeometry

from geovec.errors import GeoVecError
from geovec.geometry.frame import LocalFrame
from geovec.geometry.scene import Scene, Window
from geovec_train.data.labels import Labels, label_scene
from geovec_train.data.regions import Region, find_regions, load_region
from geovec_train.data.scenes import DrawnScene, draw_scene
from geovec_train.recipe import DataRecipe
from geovec_train.terminal import CONSOLE

Split = Literal["train", "validation", "test"]
MANIFEST = "dataset.json"


class RegionEntry(BaseModel):
    split: Split
    footprint: str  # WKT, in longitude and latitude


class Manifest(BaseModel):
    format_version: Literal[1] = 1
    seed: int
    recipe: DataRecipe
    regions: dict[str, RegionEntry] = {}


@dataclass(frozen=True)
class Example:
    region: str
    scene: Scene
    backdrop: Sequence[BaseGeometry]
    points: np.ndarray
    labels: Labels


class Dataset:
    """One split. Scenes are read from disk as they are asked for."""

    def __init__(self, folder: Path, split: Split) -> None:
        self.folder = folder
        self.regions = [name for name, entry in _read_manifest(folder).regions.items() if entry.split == split]
        self._lines: list[tuple[str, int]] = []
        for region in self.regions:
            with (folder / f"{region}.jsonl").open("rb") as file:
                self._lines += [(region, offset) for offset in [0, *accumulate(map(len, file))][:-1]]
        if not self._lines:
            raise GeoVecError(f"The dataset {folder} has no {split} region; name one in the recipe and build it again.")

    def __len__(self) -> int:
        return len(self._lines)

    def __getitem__(self, index: int) -> Example:
        region, offset = self._lines[index]
        with (self.folder / f"{region}.jsonl").open("rb") as file:
            file.seek(offset)
            line = json.loads(file.readline())
        parcels = tuple(shapely.from_wkb(line["parcels"]))
        scene = Scene(LocalFrame(*line["frame"]), parcels, line["selected"], Window(*line["window"]))
        labels = Labels(**{name: np.array(values) for name, values in line["labels"].items()})
        return Example(region, scene, shapely.from_wkb(line["backdrop"]), np.array(line["points"]), labels)


def build_dataset(source: Path, folder: Path, recipe: DataRecipe, seed: int) -> None:
    """Regions that an interrupted run finished are kept."""
    if both := set(recipe.validation) & set(recipe.test):
        raise GeoVecError(f"{min(both)} is both a validation and a test region; take it out of one list.")
    manifest = _read_manifest(folder) if (folder / MANIFEST).exists() else Manifest(seed=seed, recipe=recipe)
    if (manifest.seed, manifest.recipe) != (seed, recipe):
        raise GeoVecError(f"{folder} was built from another recipe; give a new folder.")
    folder.mkdir(parents=True, exist_ok=True)

    for name, paths in find_regions(source).items():
        if name in manifest.regions:
            continue
        split: Split = "test" if name in recipe.test else "validation" if name in recipe.validation else "train"
        region = load_region(paths, recipe.layers)
        manifest.regions[name] = RegionEntry(split=split, footprint=_footprint(region).wkt)
        _refuse_leakage(manifest)
        rng = np.random.default_rng([seed, zlib.crc32(name.encode())])
        count = recipe.scenes_per_training_region if split == "train" else recipe.scenes_per_held_out_region
        with (folder / f"{name}.jsonl").open("w", encoding="utf-8") as file:
            for _ in track(range(count), f"{name} ({split})", console=CONSOLE):
                print(_to_line(draw_scene(region, recipe.rotate and split == "train", rng)), file=file)
        unfinished = folder / f"{MANIFEST}.part"
        unfinished.write_text(manifest.model_dump_json(indent=1), encoding="utf-8")
        unfinished.replace(folder / MANIFEST)


def _read_manifest(folder: Path) -> Manifest:
    try:
        return Manifest.model_validate_json((folder / MANIFEST).read_bytes())
    except (OSError, ValidationError) as error:
        raise GeoVecError(f"Cannot read a dataset in {folder}; make one with `geovec-train dataset`.") from error


def _footprint(region: Region) -> BaseGeometry:
    centres = shapely.multipoints(np.concatenate([level.centres for level in region.subjects]))
    return region.frame.unproject(np.array([centres.convex_hull]))[0]


def _refuse_leakage(manifest: Manifest) -> None:
    for (name, entry), (other_name, other) in combinations(manifest.regions.items(), 2):
        if entry.split != other.split and shapely.intersects(*shapely.from_wkt([entry.footprint, other.footprint])):
            raise GeoVecError(
                f"{name} ({entry.split}) and {other_name} ({other.split}) cover the same ground; put them in one split."
            )


def _to_line(drawn: DrawnScene) -> str:
    scene = drawn.scene
    # The backdrop is only ever drawn, so half a pixel of detail is enough.
    backdrop = shapely.simplify(drawn.backdrop, scene.window.side / 1000)
    return json.dumps(
        {
            "frame": [scene.frame.lon, scene.frame.lat],
            "window": astuple(scene.window),
            "selected": scene.selected,
            "parcels": shapely.to_wkb(scene.parcels, hex=True).tolist(),
            "backdrop": shapely.to_wkb(backdrop, hex=True).tolist(),
            "points": drawn.points.tolist(),
            "labels": {name: values.tolist() for name, values in asdict(label_scene(scene, drawn.points)).items()},
        }
    )
