"""The part of a layer that a question about the selection can reach."""

from __future__ import annotations

import math
from collections.abc import Sequence

from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsCoordinateTransform,
    QgsCoordinateTransformContext,
    QgsCsException,
    QgsRectangle,
)

from ..project.crs import WGS84

# QGIS and the backend may choose different datum shifts.
MARGIN = 100.0
# Beyond this many metres a box no longer stays a box between projections, so the whole layer goes.
LARGEST_SIDE = 100_000.0
SHORTEST_DEGREE, LONGEST_DEGREE = 110_500.0, 111_700.0  # Of latitude, in metres.
POLAR = 85.0

Box = tuple[QgsRectangle, QgsCoordinateReferenceSystem]


def reach_extent(
    boxes: Sequence[Box],
    reach: float,
    scene: bool,
    crs: QgsCoordinateReferenceSystem,
    context: QgsCoordinateTransformContext,
) -> QgsRectangle | None:
    """A rectangle in `crs` round all that is within `reach` metres of the boxes, or None for the whole layer.

    With `scene` it also holds the model's window. Across the antimeridian or near a pole no rectangle will do.
    """
    try:
        degrees = [QgsCoordinateTransform(own, WGS84, context).transformBoundingBox(box) for box, own in boxes]
        xs = [x for box in degrees for x in (box.xMinimum(), box.xMaximum())]
        ys = [y for box in degrees for y in (box.yMinimum(), box.yMaximum())]
        side = LONGEST_DEGREE * max((max(xs) - min(xs)) * math.cos(math.radians(min(map(abs, ys)))), max(ys) - min(ys))
        margin = MARGIN + max(1.02 * reach, side if scene else 0.0)
        if not side + 2 * margin < LARGEST_SIDE:
            return None
        south, north = min(ys) - margin / SHORTEST_DEGREE, max(ys) + margin / SHORTEST_DEGREE
        widening = margin / SHORTEST_DEGREE / math.cos(math.radians(max(-south, north)))
        west, east = min(xs) - widening, max(xs) + widening
        if max(-south, north) > POLAR or max(-west, east) > 180:
            return None
        return QgsCoordinateTransform(WGS84, crs, context).transformBoundingBox(QgsRectangle(west, south, east, north))
    except QgsCsException:
        return None
