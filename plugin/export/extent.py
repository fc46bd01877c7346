"""The part of a layer that a question about the selection can reach."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsCoordinateTransform,
    QgsCoordinateTransformContext,
    QgsCsException,
    QgsDatumTransform,
    QgsRectangle,
)

WGS84 = QgsCoordinateReferenceSystem("EPSG:4326")
# QGIS and the backend may choose different datum shifts.
MARGIN = 100.0
# Beyond this many metres a box no longer stays a box between projections, so the whole layer goes.
LARGEST_SIDE = 100_000.0

Box = tuple[QgsRectangle, QgsCoordinateReferenceSystem]


def with_shifts(
    context: QgsCoordinateTransformContext,
    sources: Iterable[QgsCoordinateReferenceSystem],
    destination: QgsCoordinateReferenceSystem,
) -> QgsCoordinateTransformContext:
    """Names the best datum shift at hand. Left to choose it, QGIS warns of a missing grid for each new frame."""
    settled = QgsCoordinateTransformContext(context)
    for source in sources:
        if source.isValid() and not settled.hasTransform(source, destination):
            shifts = [shift for shift in QgsDatumTransform.operations(source, destination) if shift.isAvailable]
            if shifts:
                settled.addCoordinateOperation(source, destination, shifts[0].proj)
    return settled


def reach_extent(
    boxes: Sequence[Box],
    reach: float,
    scene: bool,
    crs: QgsCoordinateReferenceSystem,
    context: QgsCoordinateTransformContext,
) -> QgsRectangle | None:
    """A rectangle in `crs` round all that is within `reach` metres of the boxes, or None for the whole layer.

    With `scene` it also holds the model's window.
    """
    try:
        centre = QgsCoordinateTransform(boxes[0][1], WGS84, context).transform(boxes[0][0].center())
        metric = QgsCoordinateReferenceSystem.fromProj(
            f"+proj=aeqd +lat_0={round(centre.y(), 1)} +lon_0={round(centre.x(), 1)} +datum=WGS84 +units=m"
        )
        context = with_shifts(context, [crs, *(own for _, own in boxes)], metric)
        first, *others = (QgsCoordinateTransform(own, metric, context).transformBoundingBox(box) for box, own in boxes)
        xs = [x for box in (first, *others) for x in (box.xMinimum(), box.xMaximum())]
        ys = [y for box in (first, *others) for y in (box.yMinimum(), box.yMaximum())]
        side = max(max(xs) - min(xs), max(ys) - min(ys))
        margin = MARGIN + max(1.02 * reach, side if scene else 0.0)
        if not side + 2 * margin < LARGEST_SIDE:
            return None
        area = QgsRectangle(min(xs) - margin, min(ys) - margin, max(xs) + margin, max(ys) + margin)
        degrees = QgsCoordinateTransform(metric, WGS84, context).transformBoundingBox(area)
        extent = QgsCoordinateTransform(metric, crs, context).transformBoundingBox(area)
    except QgsCsException:
        return None
    return None if degrees.width() > 90 else extent  # So wide only across the antimeridian or round a pole.
