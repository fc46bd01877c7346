"""Features that are stored on several rows."""

from typing import Any, NamedTuple, Self

import numpy as np
import shapely
from numpy.typing import NDArray

from geovec.geometry.frame import Geometries, Rows


class Parts(NamedTuple):
    """Some rows, and for each the first row of its feature. They are sorted by that."""

    rows: Rows
    first: Rows

    @classmethod
    def grouping(cls, rows: Rows, labels: NDArray[Any]) -> Self:
        """The sorted `rows` that share a label with another."""
        _, first, group, sizes = np.unique(labels, return_index=True, return_inverse=True, return_counts=True)
        shared = sizes[group] > 1
        rows, first = rows[shared], rows[first][group][shared]
        order = np.argsort(first, kind="stable")
        return cls(rows[order], first[order])

    def of(self, first: Rows) -> tuple[Rows, Rows]:
        """The rows of the features that begin at these rows: each one's index in `first`, and the row."""
        start, end = np.searchsorted(self.first, first), np.searchsorted(self.first, first, side="right")
        owner = np.repeat(np.arange(len(first)), end - start)
        return owner, self.rows[np.arange(len(owner)) + (end - np.cumsum(end - start))[owner]]


def unite(own: Rows, shapes: Geometries, count: int) -> Geometries:
    """For each of `count` features, the union of the shapes that are paired with it."""
    united = np.full(count, shapely.Polygon(), dtype=object)
    united[own] = shapes
    order = np.argsort(own, kind="stable")
    sizes = np.bincount(own, minlength=count)
    ends = np.cumsum(sizes)
    for index in np.flatnonzero(sizes > 1):
        united[index] = shapely.union_all(shapes[order[ends[index] - sizes[index] : ends[index]]])
    return united


def components(first: Rows, second: Rows, count: int) -> Rows:
    """For each of `count` things, the number of the group that these links put it in."""
    from scipy.sparse import coo_array, csgraph  # Few questions need it, and it is slow to import.

    links = coo_array((np.ones(len(first), dtype=bool), (first, second)), shape=(count, count))
    return csgraph.connected_components(links, directed=False)[1].astype(np.intp)


def dissolve(polygons: Geometries, labels: NDArray[Any], tolerance: float) -> tuple[Rows, Geometries]:
    """Unites the polygons that have one label and meet. Gives the index of the first of each, and the shapes."""
    first, second = shapely.STRtree(polygons).query(polygons, "intersects")
    meeting = (first < second) & (labels[first] == labels[second])
    if not meeting.any():
        return np.arange(len(polygons)), polygons
    group = components(first[meeting], second[meeting], len(polygons))
    _, firsts, sizes = np.unique(group, return_index=True, return_counts=True)
    united = unite(group, polygons, len(firsts))
    # Pieces that share a side but not its vertices leave hairline gaps.
    grown = shapely.buffer(united[sizes > 1], tolerance / 10, join_style="mitre")
    united[sizes > 1] = shapely.buffer(grown, -tolerance / 10, join_style="mitre")
    return firsts, united
