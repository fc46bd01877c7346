"""Runs inside QGIS for `make qgis`: shows the panel and the sample."""

from qgis.core import QgsProject
from qgis.PyQt.QtCore import Qt, QTimer
from qgis.PyQt.QtWidgets import QApplication, QDockWidget
from qgis.utils import iface, loadPlugin, plugins, startPlugin

window = iface.mainWindow()


def open_panel() -> None:
    window.setGeometry(QApplication.primaryScreen().availableGeometry())
    window.findChild(QDockWidget, "Browser").hide()
    iface.newProject()
    loadPlugin("geovec_qgis")
    startPlugin("geovec_qgis")
    plugins["geovec_qgis"].dock.setUserVisible(True)
    QTimer.singleShot(300, open_sample)  # Once the window has its size.


def open_sample() -> None:
    window.resizeDocks([window.findChild(QDockWidget, "Layers")], [220], Qt.Orientation.Horizontal)
    plugins["geovec_qgis"].dock.history.sample.click()
    iface.setActiveLayer(QgsProject.instance().mapLayersByName("parcels")[0])
    QTimer.singleShot(300, lambda: QgsProject.instance().setDirty(False))


QTimer.singleShot(0, open_panel)
