"""Other ways to give a backbone the geometry, and their comparison with GeoVec's (paper Tables 2 and 3, B.4)."""
