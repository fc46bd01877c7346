"""Measures that follow outlines segment by segment: common sides, frontage and what lies opposite."""

from typing import NamedTuple

import numpy as np
import shapely

from geovec.geometry.frame import Floats, Geometries, Rows

PARALLEL = np.cos(np.radians(30))
FACING = np.cos(np.radians(45))
# Sides that leave a corner at an angle stay within the tolerance t for t / tan(angle): under 10 t above 6 degrees.
CORNER_RUN = 10
RAY_SPACING = 2.0
MAX_RAYS_PER_SEGMENT = 256
# A ray is tested from just clear of the outline, so that a neighbour's hairline overlap does not stop it.
RAY_CLEARANCE = 0.3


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

    def take(self, index: Rows) -> "Segments":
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


def _dot(a: Floats, b: Floats) -> Floats:
    return a[:, 0] * b[:, 0] + a[:, 1] * b[:, 1]


def _cross(a: Floats, b: Floats) -> Floats:
    return a[:, 0] * b[:, 1] - a[:, 1] * b[:, 0]


def common_runs(first: Geometries, second: Geometries, tolerance: float) -> Runs:
    """Where the outlines run together within the tolerance. They need share no vertex, and a corner gives no run."""
    a, b = segments(first), segments(second)
    offset = np.cumsum(a.length) - a.length
    in_a, in_b = shapely.STRtree(b.lines()).query(a.lines(), "dwithin", tolerance)
    parallel = np.abs(_dot(a.direction[in_a], b.direction[in_b])) > PARALLEL
    in_a, in_b = in_a[parallel], in_b[parallel]
    a, b = a.take(in_a), b.take(in_b)

    # In a's own axes b is the line y = y0 + slope (x - x0), from x0 to x1.
    x0, y0 = _dot(a.direction, b.start - a.start), _cross(a.direction, b.start - a.start)
    x1 = x0 + b.length * _dot(a.direction, b.direction)
    slope = _cross(a.direction, b.direction) / _dot(a.direction, b.direction)
    slope[slope == 0] = 1e-15
    beside = np.maximum(np.minimum(x0, x1), 0), np.minimum(np.maximum(x0, x1), a.length)
    limits = np.sort([x0 + (tolerance - y0) / slope, x0 - (tolerance + y0) / slope], axis=0)
    begin, end = np.maximum(beside[0], limits[0]), np.minimum(beside[1], limits[1])
    parting = (begin > beside[0]) | (end < beside[1])
    kept = end - begin > parting * CORNER_RUN * tolerance
    return Runs(a.owner[kept], b.owner[kept], (offset[in_a] + begin)[kept], (offset[in_a] + end)[kept])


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


def _outward_rays(polygons: Geometries, reach: float) -> tuple[Segments, Floats]:
    """Rays square to the outlines, and the length of outline that each stands for."""
    sides = segments(shapely.orient_polygons(polygons))
    counts = np.clip(np.ceil(sides.length / RAY_SPACING), 1, MAX_RAYS_PER_SEGMENT).astype(int)
    side = np.repeat(np.arange(len(counts)), counts)
    place = np.arange(len(side)) - (np.cumsum(counts) - counts)[side] + 0.5
    sides, widths = sides.take(side), (sides.length / counts)[side]
    outward = sides.direction[:, ::-1] * [1, -1]
    return Segments(sides.at(place * widths), outward, np.full(len(side), reach), sides.owner), widths


def _first_hits(rays: Segments, walls: Segments, begin: float) -> tuple[Rows, Rows, Floats]:
    """The rays that meet a wall, the first wall that each meets, and how far along."""
    ray, wall = shapely.STRtree(walls.lines()).query(rays.lines(begin), "intersects")
    sine = _cross(rays.direction[ray], walls.direction[wall])
    along = _cross(walls.start[wall] - rays.start[ray], walls.direction[wall]) / np.where(sine == 0, 1e-15, sine)
    order = np.lexsort((along, ray))
    first = order[np.unique(ray[order], return_index=True)[1]]
    return ray[first], wall[first], along[first]


def frontages(polygons: Geometries, streets: Geometries, parcels: Geometries, reach: float) -> Floats:
    """The length of each outline that faces a street's centre line within `reach`, with no parcel in between."""
    (rays, widths), walls = _outward_rays(polygons, reach), segments(streets)
    ray, wall, along = _first_hits(rays, walls, -RAY_CLEARANCE)
    hits = rays.take(ray)
    clear = np.abs(_cross(hits.direction, walls.direction[wall])) > FACING
    far = np.flatnonzero(clear & (along > 2 * RAY_CLEARANCE))
    sight, parcel = shapely.STRtree(parcels).query(hits.take(far).lines(RAY_CLEARANCE, along[far]), "intersects")
    # A parcel that holds the street is its right of way, and hides nothing.
    hiding = ~shapely.intersects_xy(parcels[parcel], hits.at(along)[far[sight]])
    clear[far[sight[hiding]]] = False
    return np.bincount(hits.owner[clear], widths[ray[clear]], minlength=len(polygons)).astype(float)


def opposite(polygons: Geometries, parcels: Geometries, narrowest: float, widest: float) -> Rows:
    """The parcels that the polygons face across a strip of no parcel, `narrowest` to `widest` metres wide."""
    (rays, _), walls = _outward_rays(polygons, widest), segments(parcels)
    ray, wall, along = _first_hits(rays, walls, RAY_CLEARANCE)
    facing = np.abs(_cross(rays.direction[ray], walls.direction[wall])) > FACING
    across = facing & (along >= narrowest)
    midway = shapely.points(rays.take(ray).at(along / 2))
    across[shapely.STRtree(parcels).query(midway, "intersects")[0]] = False
    return np.unique(walls.owner[wall[across]])
