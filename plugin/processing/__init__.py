"""GeoVec in the Processing toolbox, the Model Designer and qgis_process."""
