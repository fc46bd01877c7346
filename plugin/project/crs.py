"""Coordinate systems, and the shifts between their datums."""

from __future__ import annotations

from collections.abc import Iterable

from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsCoordinateTransform,
    QgsCoordinateTransformContext,
    QgsCsException,
    QgsDatumTransform,
    QgsGeometry,
)

from ..common.messages import UserError, tr

WGS84 = QgsCoordinateReferenceSystem("EPSG:4326")
# An edge is straight in its own CRS, so a long one is split before it is taken into another.
LONGEST_EDGE = 2000.0
METRES_PER_DEGREE = 111_320.0


def wkt(crs: QgsCoordinateReferenceSystem) -> str:
    return crs.toWkt(QgsCoordinateReferenceSystem.WktVariant.WKT_PREFERRED)


class ProjectShift:
    """Takes a layer's shapes into the parcels' CRS by the transformations that the project names, as its map does."""

    def __init__(self, steps: list[QgsCoordinateTransform]) -> None:
        self.crs = steps[-1].destinationCrs()
        self._steps = steps
        self._longest_edge = LONGEST_EDGE / (METRES_PER_DEGREE if steps[0].sourceCrs().isGeographic() else 1)

    @classmethod
    def between(
        cls,
        context: QgsCoordinateTransformContext,
        source: QgsCoordinateReferenceSystem,
        parcels: QgsCoordinateReferenceSystem,
        canvas: QgsCoordinateReferenceSystem,
    ) -> ProjectShift | None:
        """None where the project names none, which leaves the choice to the backend."""
        for hub in () if source == parcels else (canvas, parcels, WGS84):
            if hub.isValid() and (context.hasTransform(source, hub) or context.hasTransform(parcels, hub)):
                return cls([QgsCoordinateTransform(*pair, context) for pair in ((source, hub), (hub, parcels))])
        return None

    def shifted(self, geometry: QgsGeometry) -> QgsGeometry:
        geometry = geometry.densifyByDistance(self._longest_edge)
        try:
            for step in self._steps:
                geometry.transform(step)
        except QgsCsException as error:
            message = tr("The project's datum transformation fails here: choose another in Project Properties.")
            raise UserError(message) from error
        return geometry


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
