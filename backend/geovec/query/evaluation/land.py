"""Land as ground rather than as features: what is left after exclusions, what counts once, what joins up."""

from collections.abc import Callable, Sequence

import numpy as np
import shapely

from geovec.geometry.frame import Floats, Geometries, Rows
from geovec.geometry.outlines import bordering_pairs
from geovec.geometry.predicates import overlapping
from geovec.query.evaluation.spatial_joins import ROUND_SEGMENTS, Batch, Target, gather, unite
from geovec.query.evaluation.workspace import Keys, Workspace


def polygons_only(shapes: Geometries) -> Geometries:
    """Overlays also leave lines and points where shapes only touch."""
    kept = shapes.copy()
    mixed = shapely.get_type_id(kept) == shapely.GeometryType.GEOMETRYCOLLECTION
    kept[mixed] = shapely.buffer(kept[mixed], 0)
    kept[shapely.get_dimensions(kept) < 2] = shapely.Polygon()
    return kept


def net_land(batch: Batch, exclusions: Sequence[tuple[Target, float]], setback: float) -> Geometries:
    """Each feature less a setback from its outline, and less each target with its buffer."""
    land = shapely.buffer(batch.shapes, -setback, quad_segs=ROUND_SEGMENTS) if setback else batch.shapes.copy()
    for target, buffer in exclusions:
        excluded = polygons_only(target.common(batch, buffer))
        cut = ~shapely.is_empty(excluded)
        land[cut] = shapely.difference(land[cut], excluded[cut])
    return land


def largest_pieces(land: Geometries) -> Geometries:
    parts, owner = shapely.get_parts(land, return_index=True)
    order = np.argsort(shapely.area(parts))
    largest = land.copy()
    largest[owner[order]] = parts[order]  # The last assignment to each owner stands.
    return largest


def areas_counted_once(workspace: Workspace, keys: Keys, land: Callable[[Batch], Geometries]) -> Floats:
    """The area of each feature's land that no earlier feature's land covers. They add up to the area of the union."""
    everyone = Target(workspace, keys)

    def fresh_areas(batch: Batch) -> Floats:
        pairs = everyone.pairs(batch)
        pairs = pairs.take(pairs.keys < batch.keys[pairs.own])
        pairs = pairs.take(~shapely.touches(batch.shapes[pairs.own], pairs.shapes))
        own = land(batch).copy()
        if len(pairs.own):
            earlier, first, inverse = np.unique(pairs.keys, return_index=True, return_inverse=True)
            taken = land(Batch(batch.frame, earlier, pairs.shapes[first], first))[inverse]
            cut = np.unique(pairs.own)
            own[cut] = shapely.difference(own[cut], unite(pairs.own, taken, len(own))[cut])
        return shapely.area(own)

    return gather(workspace, keys, fresh_areas)


def ground_area(workspace: Workspace, keys: Keys) -> float:
    return float(areas_counted_once(workspace, keys, lambda batch: batch.shapes).sum())


def joined_pairs(shapes: Geometries, tolerance: float) -> tuple[Rows, Rows]:
    """Index pairs of shapes that share a side or overlap. A corner joins nothing."""
    a, b = bordering_pairs(shapes, shapes, tolerance)
    c, d = shapely.STRtree(shapes).query(shapes, "intersects")
    doubtful = (c < d) & ~np.isin(c * len(shapes) + d, a * len(shapes) + b)
    c, d = c[doubtful], d[doubtful]
    overlap = overlapping(shapes[c], shapes[d], tolerance)
    return np.concatenate([a[a != b], c[overlap]]), np.concatenate([b[a != b], d[overlap]])
