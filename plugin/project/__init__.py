"""What GeoVec reads from the QGIS project, and keeps in it."""
