"""A region: one place's polygon layers in one metric frame (paper B.1)."""

from dataclasses import dataclass
from fnmatch import fnmatch
from functools import cached_property
from pathlib import Path

import numpy as np
import pyogrio
import shapely

from geovec.errors import GeoVecError
from geovec.geometry.frame import LocalFrame
from geovec.io.sources import read_layer

VECTOR_SUFFIXES = {".gpkg", ".shp", ".geojson", ".fgb"}
SMALLEST_AREA = 4.0


@dataclass(frozen=True)
class Level:
    """One layer's polygons, in metres."""

    name: str
    polygons: np.ndarray

    @cached_property
    def tree(self) -> shapely.STRtree:
        return shapely.STRtree(self.polygons)

    @cached_property
    def centres(self) -> np.ndarray:
        return shapely.get_coordinates(shapely.centroid(self.polygons))

    @cached_property
    def typical_area(self) -> float:
        return float(np.median(shapely.area(self.polygons)))


@dataclass(frozen=True)
class Region:
    """Scenes are drawn from the `subjects`. Any coarser of the `levels` may lend a container."""

    name: str
    frame: LocalFrame
    levels: list[Level]
    subjects: list[Level]


def usable_polygons(projected: np.ndarray) -> np.ndarray:
    return projected[shapely.is_valid(projected) & (shapely.area(projected) > SMALLEST_AREA)]


def find_regions(folder: Path) -> dict[str, list[Path]]:
    """Each file is a region, but for `NAME_Level3.shp`, `NAME_Level4.shp`…, which make up the region NAME."""
    regions: dict[str, list[Path]] = {}
    for path in sorted(folder.glob("*")):
        if path.suffix.lower() in VECTOR_SUFFIXES:
            regions.setdefault(path.stem.split("_Level")[0], []).append(path)
    if not regions:
        raise GeoVecError(f"{folder} holds no vector file; give a folder with one GeoPackage or Shapefile a region.")
    return regions


def load_region(region: str, paths: list[Path], subject_patterns: tuple[str, ...]) -> Region:
    layers = {
        name: read_layer(path, name)
        for path in paths
        for name, kind in pyogrio.list_layers(path)
        if kind and ("Polygon" in kind or kind == "Unknown")
    }
    if not layers:
        raise GeoVecError(f"{paths[0]} has no polygon layer; take it out of the folder.")
    first = next(iter(layers.values()))
    frame = LocalFrame.around(first.geometries, first.crs)
    levels = []
    for name, layer in layers.items():
        if len(polygons := usable_polygons(frame.project(layer.geometries, layer.crs))):
            levels.append(Level(name, polygons))
    subjects = [level for level in levels if any(fnmatch(level.name, pattern) for pattern in subject_patterns)]
    if not subjects and len(levels) != 1:
        raise GeoVecError(f"No layer of {paths[0]} is among {subject_patterns}; name its parcels in data.layers.")
    return Region(region, frame, levels, subjects or levels)
