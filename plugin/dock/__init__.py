"""The GeoVec panel."""
