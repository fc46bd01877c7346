"""GeoVec's QGIS plugin. It uses the standard library and PyQGIS alone, and reaches the backend over HTTP."""

from typing import Any


def classFactory(_iface: Any) -> Any:
    from .main import GeoVecPlugin

    return GeoVecPlugin()
