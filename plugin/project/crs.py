"""Coordinate systems, and the shifts between their datums."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

from qgis.core import QgsCoordinateReferenceSystem, QgsCoordinateTransformContext, QgsDatumTransform

WGS84 = QgsCoordinateReferenceSystem("EPSG:4326")


def wkt(crs: QgsCoordinateReferenceSystem) -> str:
    return crs.toWkt(QgsCoordinateReferenceSystem.WktVariant.WKT_PREFERRED)


def chosen_transformations(
    context: QgsCoordinateTransformContext,
    sources: Mapping[str, QgsCoordinateReferenceSystem],
    targets: Iterable[QgsCoordinateReferenceSystem],
) -> dict[str, dict[str, Any]]:
    """The project's own transformations, as the backend takes them, to the first of `targets` for which it has any.

    All go to one target, or layers that meet on the map would be shifted apart.
    """
    for target in targets:
        chosen = {
            key: {
                "pipeline": pipeline,
                "target": wkt(target),
                "reverse": context.mustReverseCoordinateOperation(source, target),
            }
            for key, source in sources.items()
            if (pipeline := context.calculateCoordinateOperation(source, target))
        }
        if chosen:
            return chosen
    return {}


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
