"""The map tool with which parcels are picked and the query point is placed."""

from __future__ import annotations

from qgis.core import QgsCoordinateTransform, QgsPointXY
from qgis.gui import QgsMapCanvas, QgsMapMouseEvent, QgsMapTool
from qgis.PyQt.QtCore import Qt, pyqtSignal
from qgis.PyQt.QtWidgets import QAbstractButton

from ..project.crs import WGS84


class ClickTool(QgsMapTool):
    """Reports left clicks in WGS 84. Its button turns it on and off."""

    clicked = pyqtSignal(QgsPointXY)

    def __init__(self, canvas: QgsMapCanvas, button: QAbstractButton) -> None:
        super().__init__(canvas)
        self.setCursor(Qt.CursorShape.CrossCursor)
        self.setButton(button)
        button.setCheckable(True)
        button.clicked.connect(self._switch)

    def canvasReleaseEvent(self, event: QgsMapMouseEvent) -> None:
        settings = self.canvas().mapSettings()
        if event.button() == Qt.MouseButton.LeftButton and settings.destinationCrs().isValid():
            to_degrees = QgsCoordinateTransform(settings.destinationCrs(), WGS84, settings.transformContext())
            self.clicked.emit(to_degrees.transform(event.mapPoint()))

    def _switch(self, on: bool) -> None:
        if on:
            self.canvas().setMapTool(self)
        else:
            self.canvas().unsetMapTool(self)
