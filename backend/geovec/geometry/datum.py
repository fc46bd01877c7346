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
from pyproj.exceptions import ProjError
from pyproj.transformer import TransformerGroup

from geovec.errors import GeoVecError

WGS84 = CRS.from_epsg(4326)
GRID_FOLDERS_VARIABLE = "GEOVEC_GRIDS"
# A pipeline may come from a client, so it names a grid by its bare name and no other file at all.
PLAIN_PIPELINE = re.compile(r"(\s*\+(?!init|file|model|json)\w+(=[\w.,+@-]+)?(?!\S))+\s*", re.ASCII)
GRIDS = re.compile(r"(?<=\+grids=)\S+")
MAX_SHIFT_DEGREES = 0.05

for _folder in filter(None, os.environ.get(GRID_FOLDERS_VARIABLE, "").split(os.pathsep)):
    pyproj.datadir.append_data_dir(_folder)


class Transformation(NamedTuple):
    """One that the user chose: a PROJ `pipeline` from a layer's CRS to `target`, with x first on both sides.

    With `reverse`, the pipeline runs from `target` to the layer's CRS.
    """

    pipeline: str
    target: CRS
    reverse: bool = False


class Region(NamedTuple):
    """The box round a layer's features and a place among them, in degrees."""

    box: AreaOfInterest
    lon: float
    lat: float


class PinnedCRS(CustomConstructorCRS):
    """A CRS with one way to WGS 84: the user's `transformation`, or else PROJ's best for the `region`."""

    def __init__(self, crs: CRS, region: Region | None, transformation: Transformation | None = None) -> None:
        super().__init__(crs.srs)
        self.region, self.transformation = region, transformation

    def __reduce__(self) -> tuple[Any, ...]:
        return PinnedCRS, (CRS(self.srs), self.region, self.transformation)

    @cached_property
    def pipeline(self) -> str:
        own = self.transformation
        steps = _steps(own.pipeline, own.reverse) if own else []
        steps += _steps(_best_pipeline((own.target if own else self).srs, self.region))
        # A context layer may reach beyond a grid. It goes unshifted there, rather than to infinity.
        return "+proj=pipeline " + GRIDS.sub(r"\g<0>,null", " ".join(f"+step {step}" for step in steps))

    @cached_property
    def to_degrees(self) -> Transformer:
        return _transformer(self.pipeline)

    def pin(self, other: CRS) -> "PinnedCRS":
        """Pin another CRS for the same region, so that two on one datum get one shift and stay aligned."""
        transformation = getattr(other, "transformation", None)
        return self if not transformation and other == self else PinnedCRS(other, self.region, transformation)


def to_degrees(crs: CRS) -> Transformer:
    """From `crs` to WGS 84 longitude and latitude, with x first on both sides as GDAL and QGIS store it."""
    return crs.to_degrees if isinstance(crs, PinnedCRS) else _shifting_each_point(crs)


def convert(xy: NDArray[np.float64], source: CRS, target: CRS) -> NDArray[np.float64]:
    """Take (points, 2) coordinates from one CRS to another, by the shifts that they are measured with."""
    if source == target:
        return xy
    return np.column_stack(to_degrees(target).transform(*to_degrees(source).transform(*xy.T), direction="INVERSE"))


def pin_crs(
    name: str,
    crs: CRS,
    bounds: NDArray[np.float64],
    whole: tuple[float, float, float, float] | None,
    transformation: Transformation | None,
) -> PinnedCRS:
    """Pin a layer's CRS for its features' `bounds`, or for the `whole` layer's if these are only a part of it."""
    bounds = np.vstack([bounds, whole]) if whole else bounds
    pinned = PinnedCRS(crs, _region(crs, bounds[np.isfinite(bounds).all(axis=1)]), transformation)
    if transformation:
        _check_transformation(name, pinned, transformation.pipeline)
    return pinned


def _steps(pipeline: str, reverse: bool = False) -> list[str]:
    steps = [step.split() for step in pipeline.replace("+proj=pipeline", "").split("+step") if step.strip()]
    if reverse:
        steps = [[term for term in step if term != "+inv"] + ["+inv"] * ("+inv" not in step) for step in steps[::-1]]
    return [" ".join(step) for step in steps]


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


def _check_transformation(name: str, crs: PinnedCRS, pipeline: str) -> None:
    fault = f"The project's transformation of the layer '{name}'"
    remedy = "choose another under Project Properties > Transformations"
    if not PLAIN_PIPELINE.fullmatch(pipeline):
        raise GeoVecError(f"{fault} is not a plain PROJ pipeline; {remedy}.", "bad_transformation")
    try:
        chosen = crs.to_degrees
    except ProjError as error:
        if grids := ", ".join(GRIDS.findall(pipeline)):
            message = f"{fault} needs the grid {grids}; put it in a folder named in the backend's "
            raise GeoVecError(f"{message}{GRID_FOLDERS_VARIABLE}, or {remedy}.", "missing_grid") from error
        raise GeoVecError(f"{fault} is not one that PROJ can follow; {remedy}.", "bad_transformation") from error
    if crs.region:
        place = crs.region.lon, crs.region.lat
        moved = chosen.transform(*_shifting_each_point(CRS(crs.srs)).transform(*place, direction="INVERSE"))
        if not (np.abs((np.subtract(moved, place) + 180) % 360 - 180) < MAX_SHIFT_DEGREES).all():
            raise GeoVecError(f"{fault} does not fit its CRS; {remedy}.", "bad_transformation")
