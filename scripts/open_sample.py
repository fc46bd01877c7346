"""Runs inside QGIS for `make qgis`: shows the panel and the sample."""

from qgis.core import QgsProject
from qgis.PyQt.QtCore import QTimer
from qgis.utils import iface, loadPlugin, plugins, startPlugin


def open_sample() -> None:
    loadPlugin("geovec_qgis")
    startPlugin("geovec_qgis")
    dock = plugins["geovec_qgis"].dock
    iface.newProject()
    dock.setUserVisible(True)
    dock.history.sample.click()
    iface.setActiveLayer(QgsProject.instance().mapLayersByName("parcels")[0])
    iface.mainWindow().showMaximized()
    QgsProject.instance().setDirty(False)


QTimer.singleShot(0, open_sample)
