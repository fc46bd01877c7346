"""The rectangle round a shape, and a rectangle inside it."""

import numpy as np
import shapely
from shapely import Geometry
from shapely.affinity import translate

from geovec.geometry.frame import Floats, as_array
from geovec.geometry.outlines import segments

# A rectangle is tried this much smaller, so that one which fits exactly is found.
FIT_SLACK = 0.02
SIDES_TRIED = 12
SWEEP = np.radians(np.arange(0, 180, 1.0))


def _spans(shape: Geometry, angles: Floats) -> tuple[Floats, Floats]:
    """The shape's extent along and across each direction."""
    xy = shapely.get_coordinates(shape.convex_hull)
    along, across = np.array([np.cos(angles), np.sin(angles)]), np.array([-np.sin(angles), np.cos(angles)])
    return np.ptp(xy @ along, axis=0), np.ptp(xy @ across, axis=0)


def _side_angles(shape: Geometry, count: int) -> Floats:
    sides = segments(as_array(shape))
    east, north = sides.direction[np.argsort(-sides.length)[:count]].T
    return np.arctan2(north, east)


def width_and_length(shape: Geometry) -> tuple[float, float]:
    """The sides of the narrowest rectangle that holds the shape."""
    angles = _side_angles(shape.convex_hull, 500)
    if not len(angles):
        return 0.0, 0.0
    along, across = _spans(shape, angles)
    narrowest = across.argmin()
    return float(across[narrowest]), float(along[narrowest])


def fit_rectangle(land: Geometry, width: float, length: float) -> Geometry | None:
    """A rectangle of these sides that lies in `land`, tried square to its longest sides and then at every degree."""
    width, length = sorted((max(width - FIT_SLACK, FIT_SLACK), max(length - FIT_SLACK, FIT_SLACK)))
    for piece in shapely.get_parts(land):
        if piece.area < width * length or (centres := piece.buffer(-width / 2)).is_empty:
            continue
        piece = piece.simplify(FIT_SLACK / 4)
        square = _side_angles(piece, SIDES_TRIED)
        angles = np.concatenate([square, square + np.pi / 2, SWEEP])
        along, across = _spans(piece, angles)
        possible = (along >= length) & (across >= width) & (_spans(centres, angles)[0] >= length - width)
        sides = segments(as_array(piece))
        ends = np.stack([sides.start, sides.at(sides.length)], axis=1)  # (sides, 2, 2)
        for angle in angles[possible]:
            if rectangle := _place(ends, centres, angle, width, length):
                return rectangle
    return None


def _place(ends: Floats, centres: Geometry, angle: float, width: float, length: float) -> Geometry | None:
    """`ends` are those of the outline's segments, and `centres` is where a disc as wide as the rectangle fits."""
    axes = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
    free = centres
    for shift in np.outer([1, -1, 0.5, -0.5], axes[0]) * (length - width) / 2:
        free = free.intersection(translate(centres, *shift))  # Such discs must fit all along it: a cheap first test.
        if not free.area:
            return None
    corners = np.array([[1, 1], [-1, 1], [-1, -1], [1, -1]]) * [length / 2, width / 2] @ axes
    # The centre may be anywhere that the rectangle does not reach as its centre slides along the outline.
    swept = shapely.convex_hull(shapely.linestrings((ends[:, :, None] + corners).reshape(-1, 8, 2)))
    free = free.buffer(0).difference(shapely.union_all(swept[shapely.intersects(swept, free.envelope)]))
    return shapely.Polygon(corners + free.point_on_surface().coords[0]) if free.area > 1e-6 else None
