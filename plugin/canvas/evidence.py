"""The backend's evidence as shapes to draw."""

from __future__ import annotations

from qgis.core import QgsGeometry

from ..backend.replies import Evidence

BARB_LENGTH = 0.12  # Of the arrow's length.
BARB_DEGREES = 25


def evidence_shape(item: Evidence) -> QgsGeometry:
    shape = QgsGeometry.fromWkt(item.wkt)
    if item.kind == "radius":  # Its outline alone leaves the colours inside as they are.
        return QgsGeometry(shape.constGet().boundary())
    if item.kind == "arrow":
        tail, *_, tip = line = shape.asPolyline()
        back, length = tip.azimuth(tail), BARB_LENGTH * shape.length()
        left, right = (tip.project(length, back + turn) for turn in (-BARB_DEGREES, BARB_DEGREES))
        return QgsGeometry.fromMultiPolylineXY([line, [left, tip, right]])
    return shape
