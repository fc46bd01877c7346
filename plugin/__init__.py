"""GeoVec's QGIS plugin. It uses the standard library and PyQGIS alone, and reaches the backend over HTTP."""

from typing import Any


def classFactory(iface: Any) -> Any:
    from .main import GeoVecPlugin

    return GeoVecPlugin(iface)
