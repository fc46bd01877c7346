"""What the spatial words mean, on geometries in a frame's metres. Answers and training labels both come from here."""

import math
from typing import Any

import numpy as np
import shapely
from shapely import Geometry

from geovec.geometry.frame import Geometries, Mask, as_array

TOLERANCE = 0.1
SECTORS = ("north", "northeast", "east", "southeast", "south", "southwest", "west", "northwest")


def bearing(a: Geometry, b: Geometry) -> float:
    """Degrees clockwise from north of a's centroid, seen from b's."""
    here, there = b.centroid, a.centroid
    return math.degrees(math.atan2(there.x - here.x, there.y - here.y)) % 360


def sector(degrees: float) -> str:
    return SECTORS[int((degrees + 22.5) % 360 // 45)]


def gap(a: Any, b: Any) -> Any:
    """The shortest distance, edge to edge; 0 where they meet. Takes geometries or arrays of them."""
    return shapely.distance(a, b)


def covers_point(parcel: Geometry, point: Geometry) -> bool:
    return bool(shapely.intersects(parcel, point))


def more_than_sliver(shapes: Geometries, tolerance: float = TOLERANCE) -> Mask:
    """Which shapes are somewhere wider than the tolerance."""
    area = shapely.area(shapes)
    # A shape whose area exceeds its perimeter times t holds a disc of diameter t, so most need no buffer.
    wide = area > shapely.length(shapes) * tolerance
    doubtful = ~wide & (area > math.pi * tolerance**2 / 4)
    wide[doubtful] = ~shapely.is_empty(shapely.buffer(shapes[doubtful], -tolerance / 2))
    return wide


def overlapping(a: Geometries, b: Geometries, tolerance: float = TOLERANCE) -> Mask:
    """Pair by pair: polygons share more than a sliver, a line runs through a polygon, or a point lies on the other."""
    of_a, of_b = shapely.get_dimensions(a), shapely.get_dimensions(b)
    result = shapely.intersects(a, b)
    points = (of_a == 0) | (of_b == 0)
    result[points] = shapely.dwithin(a[points], b[points], tolerance)
    areas = result & (of_a == 2) & (of_b == 2)
    result[areas] = more_than_sliver(shapely.intersection(a[areas], b[areas]), tolerance)
    crossings = result & (of_a + of_b == 3)
    polygons, lines = np.where(of_a == 2, a, b)[crossings], np.where(of_a == 2, b, a)[crossings]
    result[crossings] = shapely.intersects(shapely.buffer(polygons, -tolerance), lines)
    return result


def covered(a: Geometries, b: Geometries, tolerance: float = TOLERANCE) -> Mask:
    """Pair by pair: b covers a but for a sliver."""
    result = overlapping(a, b, tolerance) | shapely.covers(b, a)
    dimensions = shapely.get_dimensions(a)
    areas, lines, points = (result & (dimensions == dimension) for dimension in (2, 1, 0))
    result[areas] = ~more_than_sliver(shapely.difference(a[areas], b[areas]), tolerance)
    result[lines] = shapely.covers(shapely.buffer(b[lines], tolerance), a[lines])
    several = points & (shapely.get_num_geometries(a) > 1)
    result[several] = shapely.covers(shapely.buffer(b[several], tolerance), a[several])
    return result


def intersection(a: Geometries, b: Geometries, tolerance: float = TOLERANCE) -> Geometries:
    """Pair by pair: the part of a that lies in b. A point within the tolerance of b lies in it."""
    common = shapely.intersection(a, b)
    points = np.flatnonzero(shapely.get_type_id(a) == shapely.GeometryType.POINT)
    near = points[shapely.dwithin(a[points], b[points], tolerance)]
    common[near] = a[near]
    return common


def topology(a: Geometry, b: Geometry, tolerance: float = TOLERANCE) -> str:
    """a is `inside`, `contains`, `overlaps`, `equals` or is `outside` b. Touching counts as outside."""
    pair = as_array([a, b])
    inside, contains = covered(pair, pair[::-1], tolerance)
    if inside or contains:
        return "equals" if inside and contains else "inside" if inside else "contains"
    return "overlaps" if overlapping(pair[:1], pair[1:], tolerance)[0] else "outside"
