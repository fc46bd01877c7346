"""One of the model's overlays, laid on the ground that its picture showed."""

from __future__ import annotations

from typing import NamedTuple

from qgis.core import QgsCoordinateReferenceSystem, QgsCoordinateTransform, QgsCsException, QgsPointXY
from qgis.gui import QgsMapCanvas, QgsMapCanvasItem
from qgis.PyQt.QtCore import QPointF, QRectF, Qt
from qgis.PyQt.QtGui import QColor, QImage, QPainter, QPen, QPolygonF, QTransform

COLOUR = (200, 0, 160)
STRONGEST = 110  # The opacity of a value of 1, of 255. A marker must show through it.
UNIT_SQUARE = ((0, 0), (1, 0), (1, 1), (0, 1))


class HeatGrid(NamedTuple):
    """`grid` holds values from 0 to 1, row by row from the first of `corners`: north-west, north-east, and so round."""

    grid: list[list[float]]
    corners: list[QgsPointXY]
    crs: QgsCoordinateReferenceSystem


class HeatMap(QgsMapCanvasItem):
    def __init__(self, canvas: QgsMapCanvas, heat: HeatGrid) -> None:
        super().__init__(canvas)
        self._canvas = canvas
        self._heat = heat
        self._outline = QPolygonF()
        self._image = QImage(len(heat.grid[0]), len(heat.grid), QImage.Format.Format_ARGB32)
        for y, values in enumerate(heat.grid):
            for x, value in enumerate(values):
                self._image.setPixelColor(x, y, QColor(*COLOUR, round(STRONGEST * value)))
        self.updatePosition()

    def updatePosition(self) -> None:
        settings = self._canvas.mapSettings()
        transform = QgsCoordinateTransform(self._heat.crs, settings.destinationCrs(), settings.transformContext())
        self.prepareGeometryChange()
        try:
            self._outline = QPolygonF([self.toCanvasCoordinates(transform.transform(at)) for at in self._heat.corners])
        except QgsCsException:
            self._outline = QPolygonF()

    def boundingRect(self) -> QRectF:
        return self._outline.boundingRect().adjusted(-2, -2, 2, 2)

    def paint(self, painter: QPainter, *_: object) -> None:
        placing = QTransform()
        if not QTransform.quadToQuad(QPolygonF([QPointF(*corner) for corner in UNIT_SQUARE]), self._outline, placing):
            return
        painter.setRenderHints(QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform)
        painter.setPen(QPen(QColor(*COLOUR), 1, Qt.PenStyle.DashLine))
        painter.drawPolygon(self._outline)
        painter.setTransform(placing, True)
        painter.drawImage(QRectF(0, 0, 1, 1), self._image)
