"""What QGIS loads: the toolbar button, the panel and the Processing provider."""

from __future__ import annotations

from pathlib import Path

from qgis.core import QgsApplication, QgsProject
from qgis.gui import QgisInterface
from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtGui import QIcon
from qgis.PyQt.QtWidgets import QAction

from .backend.connection import Connection
from .dock.dock import Dock
from .messages import tr
from .processing.provider import Provider

DOCK_WIDTH = 370


class GeoVecPlugin:
    def __init__(self, iface: QgisInterface) -> None:
        self._iface = iface
        self.connection = Connection()
        self.provider: Provider | None = None
        self.dock: Dock | None = None

    def initProcessing(self) -> None:
        self.provider = Provider(self.connection, self._icon())
        QgsApplication.processingRegistry().addProvider(self.provider)

    def initGui(self) -> None:
        self.initProcessing()
        window = self._iface.mainWindow()
        self.dock = Dock(QgsProject.instance(), self._iface.mapCanvas(), self.connection, window)
        self._action = QAction(self._icon(), tr("Ask GeoVec"), self.dock)
        self.dock.setToggleVisibilityAction(self._action)
        self._iface.addDockWidget(Qt.DockWidgetArea.RightDockWidgetArea, self.dock)
        if not window.restoreDockWidget(self.dock):
            window.resizeDocks([self.dock], [DOCK_WIDTH], Qt.Orientation.Horizontal)
        self._iface.addToolBarIcon(self._action)
        self._iface.addPluginToVectorMenu("GeoVec", self._action)

    def unload(self) -> None:
        if self.dock is not None:
            self._iface.removeToolBarIcon(self._action)
            self._iface.removePluginVectorMenu("GeoVec", self._action)
            self.dock.shut_down()
            self._iface.removeDockWidget(self.dock)
            self.dock.deleteLater()
        QgsApplication.processingRegistry().removeProvider(self.provider)
        self.connection.local.stop()

    def _icon(self) -> QIcon:
        return QIcon(str(Path(__file__).with_name("icon.svg")))
