"""A raster's cells on each of many shapes, weighted by how much of each cell the shape covers."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np
import shapely
from exactextract import exact_extract
from exactextract.feature import Feature, FeatureSource, JSONFeature
from exactextract.raster import NumPyRasterSource
from exactextract.writer import Writer
from rasterio import Affine, features

from geovec.errors import GeoVecError
from geovec.geometry.frame import Floats, Geometries, Rows
from geovec.geometry.raster import Window

Surface = Callable[[Window], Floats]
BLOCK, PIECE = 1024, 64
MAX_CELLS = 40_000_000
LEAST_COVERED = 0.5
HAIR = 1e-3


def statistics(shapes: Geometries, surface: Surface, names: Sequence[str]) -> Floats:
    """(statistics, shapes), by exactextract's names. Shapes are in cells. NaN for one that is under half covered."""
    shapes = shapes.copy()
    thin = shapely.get_dimensions(shapes) < 2
    shapes[thin] = shapely.buffer(shapes[thin], HAIR, quad_segs=1)
    found = np.full((len(names) + 1, len(shapes)), np.nan)
    asked = [f"s{at}={name}" for at, name in enumerate([*names, "count"])]
    for index, window in _blocks(shapes):
        # Rows count downwards, and exactextract wants north up.
        grid = NumPyRasterSource(surface(window)[::-1].copy(), *window)
        rows = _Rows(len(asked))
        exact_extract(grid, _Shapes(shapely.to_wkb(shapes[index])), asked, output=rows)
        found[:, index] = np.array(rows.found, dtype=float).T
    return np.where(found[-1] >= LEAST_COVERED * shapely.area(shapes), found[:-1], np.nan)


def cells_where(shapes: Geometries, marked: Surface) -> Geometries:
    """The cells round these shapes in which `marked` is 1, as polygons that are small enough to cut shapes by."""
    found = []
    for _, window in _blocks(shapes):
        mask = marked(window) == 1
        for top in range(0, mask.shape[0], PIECE):
            for left in range(0, mask.shape[1], PIECE):
                if (piece := np.ascontiguousarray(mask[top : top + PIECE, left : left + PIECE])).any():
                    placed = Affine.translation(window.left + left, window.top + top)
                    traced = features.shapes(piece.view(np.uint8), piece, transform=placed)
                    found += [shapely.geometry.shape(outline) for outline, _ in traced]
    return np.array(found, dtype=object)


def _blocks(shapes: Geometries) -> Iterator[tuple[Rows, Window]]:
    """The shapes that begin in each block of cells, and the window that holds them."""
    bounds = shapely.bounds(shapes)
    placed = np.flatnonzero(np.isfinite(bounds).all(axis=1))
    _, block = np.unique((bounds[placed, :2] // BLOCK) @ [1, 2**24], return_inverse=True)
    for index in np.split(placed[np.argsort(block, kind="stable")], np.cumsum(np.bincount(block))[:-1]):
        if len(index):
            window = Window(*map(int, (*np.floor(bounds[index, :2].min(0)), *np.ceil(bounds[index, 2:].max(0)))))
            if window.shape[0] * window.shape[1] > MAX_CELLS:
                raise GeoVecError(f"A feature spans over {MAX_CELLS:,} cells of the raster; use a coarser raster.")
            yield index, window


class _Shape(JSONFeature):
    def __init__(self, wkb: bytes) -> None:
        super().__init__()
        self._wkb = wkb

    def geometry(self) -> bytes:
        return self._wkb


class _Shapes(FeatureSource):
    """exactextract takes shapely's shapes only by way of GeoJSON, which is slower than the statistics."""

    def __init__(self, wkb: Sequence[bytes]) -> None:
        super().__init__()
        self._wkb = wkb

    def count(self) -> int:
        return len(self._wkb)

    def __iter__(self) -> Iterator[_Shape]:
        return map(_Shape, self._wkb)

    def srs_wkt(self) -> None:
        return None


class _Rows(Writer):
    """Takes the numbers as they come. exactextract's own writers make and tidy a feature for each row."""

    def __init__(self, columns: int) -> None:
        super().__init__()
        self._names = [f"s{at}" for at in range(columns)]
        self._row = JSONFeature()
        self.found: list[list[float | None]] = []

    def write(self, feature: Feature) -> None:
        cells: dict[str, float] = {}
        self._row.feature["properties"] = cells
        feature.copy_to(self._row)
        self.found.append([cells.get(name) for name in self._names])

    def features(self) -> list[list[float | None]]:
        return self.found
