"""Measures that follow outlines segment by segment: the sides that they have in common."""

from typing import NamedTuple

import numpy as np
import shapely

from geovec.geometry.frame import Floats, Geometries, Mask, Rows

PARALLEL = np.cos(np.radians(30))
# Sides that leave a corner at an angle stay within the tolerance t for t / tan(angle): under 10 t above 6 degrees.
CORNER_RUN = 10
NESTED = 0.9


class Segments(NamedTuple):
    """Straight pieces: (n, 2) starts and unit directions, (n,) lengths, and the index of each one's shape."""

    start: Floats
    direction: Floats
    length: Floats
    owner: Rows

    def at(self, distance: Floats | float) -> Floats:
        return self.start + self.direction * np.reshape(distance, (-1, 1))

    def lines(self, begin: Floats | float = 0.0, end: Floats | None = None) -> Geometries:
        return shapely.linestrings(np.stack([self.at(begin), self.at(self.length if end is None else end)], axis=1))

    def take(self, index: Rows | Mask) -> "Segments":
        return Segments(self.start[index], self.direction[index], self.length[index], self.owner[index])


class Runs(NamedTuple):
    """Stretches where outline `a` runs with outline `b`, as distances along all of the first outlines end to end."""

    a: Rows
    b: Rows
    begin: Floats
    end: Floats


def outline(shapes: Geometries) -> Geometries:
    """Polygons' boundaries. Lines and points are their own outline."""
    outlines = shapes.copy()
    polygons = shapely.get_dimensions(outlines) == 2
    outlines[polygons] = shapely.boundary(outlines[polygons])
    return outlines


def segments(shapes: Geometries) -> Segments:
    parts, owners = shapely.get_parts(outline(shapes), return_index=True)
    xy, part = shapely.get_coordinates(parts, return_index=True)
    step = np.diff(xy, axis=0)
    length = np.hypot(*step.T)
    real = np.flatnonzero((part[1:] == part[:-1]) & (length > 0))
    return Segments(xy[real], step[real] / length[real, None], length[real], owners[part[real]])


def dot(a: Floats, b: Floats) -> Floats:
    return a[:, 0] * b[:, 0] + a[:, 1] * b[:, 1]


def cross(a: Floats, b: Floats) -> Floats:
    return a[:, 0] * b[:, 1] - a[:, 1] * b[:, 0]


def common_runs(first: Geometries, second: Geometries, tolerance: float) -> Runs:
    """Where the outlines run together within the tolerance. They need share no vertex, and a corner gives no run.

    A polygon that is stacked on another, or lies inside it, is not beside it.
    """
    a, b = segments(shapely.orient_polygons(first)), segments(shapely.orient_polygons(second))
    offset = np.cumsum(a.length) - a.length
    in_a, in_b = shapely.STRtree(b.lines()).query(a.lines(), "dwithin", tolerance)
    alike = dot(a.direction[in_a], b.direction[in_b])
    parallel, same_side = np.abs(alike) > PARALLEL, np.flatnonzero(alike > PARALLEL)
    pairs, pair = np.unique(a.owner[in_a[same_side]] * len(second) + b.owner[in_b[same_side]], return_inverse=True)
    parallel[same_side] = ~_nested(first[pairs // max(len(second), 1)], second[pairs % max(len(second), 1)])[pair]
    in_a, in_b = in_a[parallel], in_b[parallel]
    a, b = a.take(in_a), b.take(in_b)

    # In a's own axes b is the line y = y0 + slope (x - x0), from x0 to x1.
    x0, y0 = dot(a.direction, b.start - a.start), cross(a.direction, b.start - a.start)
    x1 = x0 + b.length * dot(a.direction, b.direction)
    slope = cross(a.direction, b.direction) / dot(a.direction, b.direction)
    slope[slope == 0] = 1e-15
    beside = np.maximum(np.minimum(x0, x1), 0), np.minimum(np.maximum(x0, x1), a.length)
    limits = np.sort([x0 + (tolerance - y0) / slope, x0 - (tolerance + y0) / slope], axis=0)
    begin, end = np.maximum(beside[0], limits[0]), np.minimum(beside[1], limits[1])
    parting = (begin > beside[0]) | (end < beside[1])
    kept = end - begin > parting * CORNER_RUN * tolerance
    return Runs(a.owner[kept], b.owner[kept], (offset[in_a] + begin)[kept], (offset[in_a] + end)[kept])


def _nested(a: Geometries, b: Geometries) -> Mask:
    smaller = np.minimum(shapely.area(a), shapely.area(b))
    nested = shapely.equals_exact(a, b)
    nested[~nested] = shapely.area(shapely.intersection(a[~nested], b[~nested])) > NESTED * smaller[~nested]
    return nested & (smaller > 0)


def run_lengths(owner: Rows, begin: Floats, end: Floats, count: int) -> Floats:
    """Each owner's total. A stretch that runs with several outlines counts once."""
    order = np.argsort(begin)
    reached = np.maximum.accumulate(np.concatenate([[0.0], end[order]]))[:-1]
    fresh = np.maximum(end[order] - np.maximum(begin[order], reached), 0)
    return np.bincount(owner[order], fresh, minlength=count).astype(float)


def bordering_pairs(first: Geometries, second: Geometries, tolerance: float) -> tuple[Rows, Rows]:
    """Index pairs of shapes that share a side, and more of it than two overlapping corners would."""
    runs = common_runs(first, second, tolerance)
    pairs, pair = np.unique(runs.a * len(second) + runs.b, return_inverse=True)
    return np.divmod(pairs[np.bincount(pair, runs.end - runs.begin) > 3 * tolerance], max(len(second), 1))
