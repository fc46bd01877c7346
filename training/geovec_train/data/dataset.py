"""The dataset on disk: `dataset.json`, and one file of labelled scenes a region, one scene a line."""

import zlib
from collections import defaultdict
from itertools import accumulate, combinations
from pathlib import Path
from typing import Literal

import numpy as np
import shapely
from numpy.random import Generator
from pydantic import BaseModel, ValidationError
from rich.progress import track
from shapely.geometry.base import BaseGeometry

from geovec.errors import GeoVecError
from geovec.files import replacing
from geovec_train.data.example import Example
from geovec_train.data.regions import Region, find_regions, load_region
from geovec_train.data.scenes import draw_scene
from geovec_train.data.tasks import FAMILIES, draw_candidate_count, draw_case
from geovec_train.recipe import DataRecipe
from geovec_train.terminal import CONSOLE

Split = Literal["train", "validation", "test"]
MANIFEST = "dataset.json"


class RegionEntry(BaseModel):
    split: Split
    footprint: str  # WKT, in longitude and latitude
    ambiguous: dict[str, float] = {}  # by family, the share of cases that are left out


class Manifest(BaseModel):
    format_version: Literal[1] = 1
    seed: int
    recipe: DataRecipe
    regions: dict[str, RegionEntry] = {}

    def ambiguous_shares(self, split: Split) -> dict[str, float]:
        shares = [entry.ambiguous for entry in self.regions.values() if entry.split == split]
        by_family = {family: [each[family] for each in shares if family in each] for family in FAMILIES}
        return {family: round(float(np.mean(values)), 3) for family, values in by_family.items() if values}


class Dataset:
    """One split. Scenes are read from disk as they are asked for."""

    def __init__(self, folder: Path, split: Split) -> None:
        self.folder, self.split, self.manifest = folder, split, _read_manifest(folder)
        self.regions = [name for name, entry in self.manifest.regions.items() if entry.split == split]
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
            return Example.from_line(region, file.readline())

    def sample(self, count: int) -> list[int]:
        """The same scenes each time; a smaller sample is the start of a larger one."""
        return np.random.default_rng(0).permutation(len(self))[:count].tolist()


class DatasetWriter:
    """Regions that an interrupted run finished are kept."""

    def __init__(self, folder: Path, recipe: DataRecipe, seed: int) -> None:
        if both := set(recipe.validation) & set(recipe.test):
            raise GeoVecError(f"{min(both)} is both a validation and a test region; take it out of one list.")
        self.folder = folder
        self.manifest = _read_manifest(folder) if (folder / MANIFEST).exists() else Manifest(seed=seed, recipe=recipe)
        if (self.manifest.seed, self.manifest.recipe) != (seed, recipe):
            raise GeoVecError(f"{folder} was built from another recipe; give a new folder.")
        folder.mkdir(parents=True, exist_ok=True)

    def add(self, region: Region) -> None:
        manifest, recipe, name = self.manifest, self.manifest.recipe, region.name
        if name in manifest.regions:
            return
        split: Split = "test" if name in recipe.test else "validation" if name in recipe.validation else "train"
        entry = manifest.regions[name] = RegionEntry(split=split, footprint=_footprint(region).wkt)
        _refuse_leakage(manifest)

        rng, trials = (np.random.default_rng([manifest.seed, zlib.crc32(name.encode()), use]) for use in (0, 1))
        count = recipe.scenes_per_training_region if split == "train" else recipe.scenes_per_held_out_region
        ambiguous: dict[str, list[bool]] = defaultdict(list)
        with replacing(self.folder / f"{name}.jsonl") as draft, draft.open("w", encoding="utf-8") as file:
            for _ in track(range(count), f"{name} ({split})", console=CONSOLE):
                example = draw_scene(region, recipe.rotate and split == "train", rng)
                print(example.to_line(), file=file)
                _try_cases(example, ambiguous, trials)
        entry.ambiguous = {family: round(float(np.mean(flags)), 3) for family, flags in ambiguous.items()}
        with replacing(self.folder / MANIFEST) as draft:
            draft.write_text(manifest.model_dump_json(indent=1), encoding="utf-8")


def build_dataset(source: Path, folder: Path, recipe: DataRecipe, seed: int) -> None:
    writer = DatasetWriter(folder, recipe, seed)
    for name, paths in find_regions(source).items():
        if name not in writer.manifest.regions:
            writer.add(load_region(name, paths, recipe.layers))
    CONSOLE.print(f"Share of training cases left out as ambiguous: {writer.manifest.ambiguous_shares('train')}")


def _try_cases(example: Example, ambiguous: dict[str, list[bool]], rng: Generator) -> None:
    for family, kinds in FAMILIES.items():
        for kind in kinds:
            candidates = draw_candidate_count(family, example.scene.selected, rng)
            if candidates is not None and (case := draw_case(example, kind, candidates, rng)):
                ambiguous[family].append(case.ambiguous)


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
