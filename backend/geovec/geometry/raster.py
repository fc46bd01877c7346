"""One band of a raster, read by window, and the slope of the ground that it describes."""

import copy
from collections.abc import Callable, Mapping
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from pyproj import CRS
from rasterio import Affine

from geovec.geometry.datum import PinnedCRS, to_degrees
from geovec.geometry.frame import ELLIPSOID, Floats
from geovec.rules.rasters import raster_roles
from geovec.rules.roles import Roles

UNDECLARED_NO_DATA = (-9999.0, -32768.0, -99999.0)


class Window(NamedTuple):
    """Columns and rows. The last of each is left out."""

    left: int
    top: int
    right: int
    bottom: int

    @property
    def shape(self) -> tuple[int, int]:
        return self.bottom - self.top, self.right - self.left

    def grown(self, cells: int) -> "Window":
        return Window(self.left - cells, self.top - cells, self.right + cells, self.bottom + cells)

    def clipped(self, other: "Window") -> "Window":
        left, top = max(self.left, other.left), max(self.top, other.top)
        return Window(left, top, max(left, min(self.right, other.right)), max(top, min(self.bottom, other.bottom)))

    def within(self, other: "Window") -> tuple[slice, slice]:
        """Its cells in an array that holds the other's."""
        return slice(self.top - other.top, self.bottom - other.top), slice(
            self.left - other.left, self.right - other.left
        )


class Raster:
    """`read` gives a window that lies within the raster, with NaN for no data. `unit` is as its file spells it."""

    def __init__(
        self,
        name: str,
        crs: CRS,
        transform: Affine,
        size: tuple[int, int],
        read: Callable[[Window], Floats],
        unit: str | None = None,
    ) -> None:
        self.name, self.crs, self.transform, self.unit = name, crs, transform, unit
        self.whole, self._read = Window(0, 0, *size), read
        self.corrections: Mapping[str, Any] = {}

    @cached_property
    def roles(self) -> Roles:
        return raster_roles(self.name, self.unit, self.corrections)

    def aligned_with(self, parcels: PinnedCRS) -> "Raster":
        """With the datum shift that suits the parcels' region."""
        aligned = copy.copy(self)
        aligned.crs = parcels.pin(self.crs)
        return aligned

    def values(self, window: Window) -> Floats:
        """NaN where there is no data, as beyond the raster's edge."""
        values, inside = np.full(window.shape, np.nan), window.clipped(self.whole)
        if all(inside.shape):
            values[inside.within(window)] = self._read(inside)
        values[(np.abs(values) > 1e30) | np.isin(values, UNDECLARED_NO_DATA)] = np.nan
        return values

    def slopes(self, window: Window) -> Floats:
        """Horn's slope, in the raster's unit for each metre on the ground. A cell beside no data has none."""
        z = self.values(window.grown(1))
        across, down = z[:, 2:] - z[:, :-2], z[2:] - z[:-2]
        per_column = (across[:-2] + 2 * across[1:-1] + across[2:]) / 8 + 0 * z[1:-1, 1:-1]
        per_row = (down[:, :-2] + 2 * down[:, 1:-1] + down[:, 2:]) / 8
        # The ground's gradient solves [column step; row step] · gradient = [per_column; per_row].
        (a, b), (c, d) = self._step(window, 1, 0), self._step(window, 0, 1)
        return np.hypot(d * per_column - b * per_row, a * per_row - c * per_column) / np.abs(a * d - b * c)

    def _step(self, window: Window, columns: int, rows: int) -> tuple[Floats, Floats]:
        """Metres east and north of a step of so many cells, for each row of the window: (rows, 1) each."""
        row = np.arange(window.top, window.bottom) + 0.5
        column = np.full(len(row), (window.left + window.right) / 2)
        ends = [self.transform @ (column + side * columns, row + side * rows) for side in (-0.5, 0.5)]
        start, end = (to_degrees(self.crs).transform(*xy) for xy in ends)
        bearing, _, length = ELLIPSOID.inv(*start, *end)
        return (length * np.sin(np.radians(bearing)))[:, None], (length * np.cos(np.radians(bearing)))[:, None]
