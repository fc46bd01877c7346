"""Letters, the query point, an answer's features, its evidence and the model's overlay."""

from __future__ import annotations

from collections.abc import Iterable

from qgis.core import QgsCoordinateReferenceSystem, QgsCoordinateTransform, QgsCsException, QgsGeometry, QgsPointXY
from qgis.gui import QgsMapCanvas, QgsMapCanvasItem, QgsRubberBand
from qgis.PyQt.QtCore import QObject, QRectF, Qt
from qgis.PyQt.QtGui import QColor, QPainter, QPen

from ..project.crs import WGS84
from .heat_map import HeatGrid, HeatMap

LETTER_COLOUR = QColor("#1d3557")
POINT_COLOUR = QColor("#7b2cbf")
ANSWER_COLOUR = QColor("#e8590c")
EVIDENCE_COLOUR = QColor("#0b57d0")


class Badge(QgsMapCanvasItem):
    """A round label of fixed size at a place given in WGS 84."""

    def __init__(self, canvas: QgsMapCanvas, text: str, place: QgsPointXY, colour: QColor) -> None:
        super().__init__(canvas)
        self.text = text
        self.place = place
        self._canvas = canvas
        self._colour = colour
        self._radius = canvas.fontMetrics().height() * (0.65 if text else 0.35)
        self.setZValue(200)
        self.updatePosition()

    def updatePosition(self) -> None:
        settings = self._canvas.mapSettings()
        transform = QgsCoordinateTransform(WGS84, settings.destinationCrs(), settings.transformContext())
        try:
            self.setPos(self.toCanvasCoordinates(transform.transform(self.place)))
            self.show()
        except QgsCsException:
            self.hide()

    def boundingRect(self) -> QRectF:
        reach = self._radius + 2
        return QRectF(-reach, -reach, 2 * reach, 2 * reach)

    def paint(self, painter: QPainter, *_: object) -> None:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(QPen(QColor("white"), 1.5))
        painter.setBrush(self._colour)
        painter.drawEllipse(self.boundingRect().center(), self._radius, self._radius)
        font = self._canvas.font()
        font.setBold(True)
        painter.setFont(font)
        painter.drawText(self.boundingRect(), Qt.AlignmentFlag.AlignCenter, self.text)


class Overlay(QObject):
    """The letters and the point are given in WGS 84."""

    def __init__(self, canvas: QgsMapCanvas, parent: QObject) -> None:
        super().__init__(parent)
        self._canvas = canvas
        self.badges: list[Badge] = []
        self.bands: list[QgsRubberBand] = []
        self.heat_maps: list[HeatMap] = []
        self._heat: HeatGrid | None = None
        self._letters: list[tuple[str, QgsPointXY]] = []
        self._point: QgsPointXY | None = None
        self._answer: tuple[list[QgsGeometry], list[QgsGeometry]] = ([], [])
        self._answer_crs = WGS84
        self._visible = False
        canvas.destinationCrsChanged.connect(self._redraw)

    def set_visible(self, visible: bool) -> None:
        self._visible = visible
        self._redraw()

    def show_letters(self, places: Iterable[tuple[str, QgsPointXY]]) -> None:
        self._letters = list(places)
        self._redraw_badges()

    def show_point(self, place: QgsPointXY | None) -> None:
        self._point = place
        self._redraw_badges()

    def show_answer(
        self, features: list[QgsGeometry], evidence: list[QgsGeometry], crs: QgsCoordinateReferenceSystem = WGS84
    ) -> None:
        self._answer, self._answer_crs = (features, evidence), crs
        self._redraw()

    def show_heat(self, heat: HeatGrid | None) -> None:
        self._heat = heat
        self._redraw_heat()

    def _redraw_heat(self) -> None:
        self._remove(self.heat_maps)
        self.heat_maps = [HeatMap(self._canvas, self._heat)] if self._heat and self._visible else []

    def _redraw_badges(self) -> None:
        self._remove(self.badges)
        self.badges = []
        if self._visible:
            self.badges = [Badge(self._canvas, letter, place, LETTER_COLOUR) for letter, place in self._letters]
            if self._point is not None:
                self.badges.append(Badge(self._canvas, "", self._point, POINT_COLOUR))

    def _redraw(self) -> None:
        features, evidence = self._answer if self._visible else ([], [])
        self._remove(self.bands)
        self.bands = self._draw(features, ANSWER_COLOUR) + self._draw(evidence, EVIDENCE_COLOUR)
        self._redraw_heat()
        self._redraw_badges()

    def _draw(self, geometries: list[QgsGeometry], colour: QColor) -> list[QgsRubberBand]:
        """One band for each kind of geometry, as a band draws only one."""
        bands = []
        for kind in {geometry.type() for geometry in geometries}:
            band = QgsRubberBand(self._canvas, kind)
            band.setStrokeColor(colour)
            band.setFillColor(QColor(colour.red(), colour.green(), colour.blue(), 70))
            band.setWidth(2)
            band.setIconSize(14)
            band.setToGeometry(
                QgsGeometry.collectGeometry([g for g in geometries if g.type() == kind]), self._answer_crs
            )
            bands.append(band)
        return bands

    def _remove(self, items: Iterable[QgsMapCanvasItem]) -> None:
        for item in items:
            self._canvas.scene().removeItem(item)
