"""What QGIS loads: the toolbar button, the panel and the Processing provider."""

from __future__ import annotations

from pathlib import Path

from qgis.core import QgsApplication, QgsProject
from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtGui import QIcon
from qgis.PyQt.QtWidgets import QAction
from qgis.utils import iface

from .backend.connection import Connection
from .common.messages import tr
from .dock.dock import Dock
from .processing.provider import Provider


class GeoVecPlugin:
    def __init__(self) -> None:
        self.connection = Connection()
        self.provider: Provider | None = None
        self.dock: Dock | None = None

    def initProcessing(self) -> None:
        self.provider = Provider(self.connection, self._icon())
        QgsApplication.processingRegistry().addProvider(self.provider)

    def initGui(self) -> None:
        self.initProcessing()
        self.dock = Dock(QgsProject.instance(), iface.mapCanvas(), self.connection, iface.mainWindow())
        self._action = QAction(self._icon(), tr("Ask GeoVec"), self.dock)
        self.dock.setToggleVisibilityAction(self._action)
        iface.addDockWidget(Qt.DockWidgetArea.RightDockWidgetArea, self.dock)
        iface.addToolBarIcon(self._action)
        iface.addPluginToVectorMenu("GeoVec", self._action)

    def unload(self) -> None:
        if self.dock is not None:
            iface.removeToolBarIcon(self._action)
            iface.removePluginVectorMenu("GeoVec", self._action)
            self.dock.shut_down()
            iface.removeDockWidget(self.dock)
            self.dock.deleteLater()
        QgsApplication.processingRegistry().removeProvider(self.provider)
        self.connection.local.stop()

    def _icon(self) -> QIcon:
        return QIcon(str(Path(__file__).with_name("icon.svg")))
