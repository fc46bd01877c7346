"""A scene: the selected parcels, their nearest neighbours, and the square window that shows them (paper B.1)."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from geovec.errors import GeoVecError
from geovec.geometry.frame import LocalFrame

MAX_PARCELS = 16
IMAGE_SIZE = 512
WINDOW_PADDING = 1.3


@dataclass(frozen=True)
class Window:
    """A north-up square, in a frame's metres."""

    west: float
    south: float
    side: float

    @property
    def bounds(self) -> tuple[float, float, float, float]:
        return self.west, self.south, self.west + self.side, self.south + self.side

    @property
    def centre(self) -> tuple[float, float]:
        return self.west + self.side / 2, self.south + self.side / 2

    @property
    def world_to_image(self) -> tuple[float, float, float, float, float, float]:
        """(a, b, d, e, x0, y0), with column = a x + b y + x0 and row = d x + e y + y0, as shapely takes it."""
        scale = IMAGE_SIZE / self.side
        return scale, 0.0, 0.0, -scale, -self.west * scale, (self.south + self.side) * scale

    def normalise(self, coordinates: np.ndarray) -> np.ndarray:
        """Metres to window units, in which the window spans -0.5 to 0.5."""
        return (coordinates - self.centre) / self.side


@dataclass(frozen=True)
class Scene:
    """The first `selected` parcels are A, B, C…; the rest are neighbours, nearest first."""

    frame: LocalFrame
    parcels: tuple[BaseGeometry, ...]
    selected: int
    window: Window


def scene_window(selected: Sequence[BaseGeometry], point: tuple[float, float] | None) -> Window:
    """The window grows only for a point outside it, so that clicking around a selection keeps its scene."""
    window = _square_around(selected)
    if point is None or shapely.intersects_xy(shapely.box(*window.bounds), *point):
        return window
    return _square_around([*selected, shapely.Point(point)])


def build_scene(
    frame: LocalFrame,
    selected: Sequence[BaseGeometry],
    nearby: Sequence[BaseGeometry],
    point: tuple[float, float] | None,
) -> Scene:
    if not 1 <= len(selected) <= MAX_PARCELS:
        raise GeoVecError(f"The model reads 1 to {MAX_PARCELS} parcels, not {len(selected)}; change the selection.")
    window = scene_window(selected, point)
    others = np.array(nearby, dtype=object)
    others = others[(shapely.area(others) > 0) & shapely.intersects(others, shapely.box(*window.bounds))]
    gaps = shapely.distance(others, shapely.GeometryCollection(list(selected)))
    neighbours = others[np.argsort(gaps, kind="stable")[: MAX_PARCELS - len(selected)]]
    return Scene(frame, (*selected, *neighbours), len(selected), window)


def _square_around(geometries: Sequence[BaseGeometry]) -> Window:
    west, south, east, north = map(float, shapely.total_bounds(geometries))
    side = WINDOW_PADDING * max(east - west, north - south)
    return Window((west + east - side) / 2, (south + north - side) / 2, side)
