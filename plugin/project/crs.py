"""Coordinate systems, and the shifts between their datums."""

from __future__ import annotations

from collections.abc import Iterable

from qgis.core import QgsCoordinateReferenceSystem, QgsCoordinateTransformContext, QgsDatumTransform

WGS84 = QgsCoordinateReferenceSystem("EPSG:4326")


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
