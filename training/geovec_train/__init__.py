"""Training and evaluation of GeoVec's models."""
