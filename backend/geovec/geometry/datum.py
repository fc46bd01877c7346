"""One datum shift for all of a layer.

Left to itself, PROJ picks a shift for each vertex, and tears a parcel that lies across the edge of one's area.
"""

import os
import re
import warnings
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

import numpy as np
import pyproj.datadir
from numpy.typing import NDArray
from pyproj import CRS, Transformer
from pyproj.aoi import AreaOfInterest
from pyproj.crs import CustomConstructorCRS
from pyproj.transformer import TransformerGroup

WGS84 = CRS.from_epsg(4326)
GRID_FOLDERS_VARIABLE = "GEOVEC_GRIDS"
GRIDS = re.compile(r"(?<=\+grids=)\S+")

for _folder in filter(None, os.environ.get(GRID_FOLDERS_VARIABLE, "").split(os.pathsep)):
    pyproj.datadir.append_data_dir(_folder)


class Region(NamedTuple):
    """The box round a layer's features and a place among them, in degrees."""

    box: AreaOfInterest
    lon: float
    lat: float


class PinnedCRS(CustomConstructorCRS):
    """A CRS with one way to WGS 84: PROJ's best for the `region`."""

    def __init__(self, crs: CRS, region: Region | None) -> None:
        super().__init__(crs.srs)
        self.region = region

    def __reduce__(self) -> tuple[Any, ...]:
        return PinnedCRS, (CRS(self.srs), self.region)

    @cached_property
    def pipeline(self) -> str:
        # A context layer may reach beyond a grid. It goes unshifted there, rather than to infinity.
        return GRIDS.sub(r"\g<0>,null", _best_pipeline(self.srs, self.region))

    @cached_property
    def to_degrees(self) -> Transformer:
        return _transformer(self.pipeline)

    def pin(self, other: CRS) -> "PinnedCRS":
        """Pin another CRS for the same region, so that two on one datum get one shift and stay aligned."""
        return self if other == self else PinnedCRS(other, self.region)


def to_degrees(crs: CRS) -> Transformer:
    """From `crs` to WGS 84 longitude and latitude, with x first on both sides as GDAL and QGIS store it."""
    return crs.to_degrees if isinstance(crs, PinnedCRS) else _shifting_each_point(crs)


def convert(xy: NDArray[np.float64], source: CRS, target: CRS) -> NDArray[np.float64]:
    """Take (points, 2) coordinates from one CRS to another, by the shifts that they are measured with."""
    if source == target:
        return xy
    return np.column_stack(to_degrees(target).transform(*to_degrees(source).transform(*xy.T), direction="INVERSE"))


def pin_crs(crs: CRS, bounds: NDArray[np.float64], whole: tuple[float, float, float, float] | None) -> PinnedCRS:
    """Pin a layer's CRS for its features' `bounds`, or for the `whole` layer's if these are only a part of it."""
    bounds = np.vstack([bounds, whole]) if whole else bounds
    return PinnedCRS(crs, _region(crs, bounds[np.isfinite(bounds).all(axis=1)]))


@lru_cache(maxsize=64)
def _shifting_each_point(crs: CRS) -> Transformer:
    return Transformer.from_crs(crs, WGS84, always_xy=True)


@lru_cache(maxsize=64)
def _transformer(pipeline: str) -> Transformer:
    return Transformer.from_pipeline(pipeline)


def _region(crs: CRS, bounds: NDArray[np.float64]) -> Region | None:
    if not len(bounds):
        return None
    (west, south), (east, north), (x, y) = bounds[:, :2].min(0), bounds[:, 2:].max(0), np.median(bounds[:, :2], 0)
    places = np.column_stack(to_degrees(crs).transform([x, west, west, east, east], [y, south, north, south, north]))
    places = places[np.isfinite(places).all(axis=1)]
    if not len(places):
        return None
    places[:, 0] = (places[:, 0] + 180) % 360 - 180
    corners = np.concatenate([places.min(axis=0) - 1e-6, places.max(axis=0) + 1e-6])
    return Region(AreaOfInterest(*corners.clip([-180, -90] * 2, [180, 90] * 2).tolist()), *places[0].tolist())


@lru_cache(maxsize=256)
def _best_pipeline(crs: str, region: Region | None) -> str:
    """PROJ ranks them by how much of the box they cover, and then by accuracy. A stray feature may widen the box."""
    box: Any = region.box if region else None  # pyproj's stubs declare a second class of this name.
    with warnings.catch_warnings(action="ignore"):  # That a better one needs a grid which is not here.
        ranked = TransformerGroup(crs, WGS84, always_xy=True, area_of_interest=box)
    serving = [one for one in ranked.transformers if region and _serves(one, region)]
    if not ranked.transformers and region:
        return _best_pipeline(crs, None)
    return str((serving or ranked.transformers)[0].to_proj4())


def _serves(transformer: Transformer, region: Region) -> bool:
    area = transformer.area_of_use
    if area is None:
        return True
    span = area.east - area.west + 360 * (area.east < area.west)
    return (region.lon - area.west) % 360 <= span and area.south <= region.lat <= area.north
