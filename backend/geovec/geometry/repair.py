"""Turning stored geometry into valid 2D shapes."""

import numpy as np
import shapely
from shapely import GeometryType

from geovec.geometry.frame import Geometries, Mask, as_array


def repair(geometries: Geometries) -> tuple[Geometries, Mask]:
    """Valid copies, and which of them had to be mended. A bow tie keeps both lobes, and overlapping parts merge."""
    shapes = geometries.copy()
    for row in np.flatnonzero(shapely.get_type_id(shapes) == GeometryType.GEOMETRYCOLLECTION):
        shapes[row] = main_parts(shapes[row])
    broken = ~shapely.is_valid(shapes)
    shapes[broken] = shapely.make_valid(shapes[broken], method="structure", keep_collapsed=False)
    return shapes, broken


def main_parts(collection: shapely.Geometry) -> shapely.Geometry:
    """A collection's polygons, or failing those its lines, or its points."""
    parts = shapely.get_parts(collection)
    while (shapely.get_type_id(parts) >= GeometryType.MULTIPOINT).any():
        parts = shapely.get_parts(parts)
    parts = parts[~shapely.is_empty(parts)]
    dimensions = shapely.get_dimensions(parts)
    kept = parts[dimensions == dimensions.max(initial=0)]
    return shapely.union_all(shapely.make_valid(kept, method="structure", keep_collapsed=False))


def join_across_antimeridian(geometries: Geometries) -> Geometries:
    """Geometries in degrees, with those that jump from 180 to -180 continued past 180."""
    west, _, east, _ = shapely.bounds(geometries).T
    jumping = np.flatnonzero((east - west > 180) & (east <= 180))
    shapes = geometries.copy()
    for row in jumping:
        joined = shapely.transform(shapes[row], lambda xy: xy + (xy[:, :1] < 0) * np.array([360.0, 0.0]))
        # A box round the whole world collapses to no width, and a continent that spans Greenwich stays wide.
        if 0 < joined.bounds[2] - joined.bounds[0] < 90:
            # The halves of a shape that was cut at 180 now share a side, and are merged.
            shapes[row] = repair(as_array(joined))[0][0] if shapes[row].is_valid else joined
    return shapes
