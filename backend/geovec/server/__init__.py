"""The HTTP backend that the QGIS plugin talks to."""
