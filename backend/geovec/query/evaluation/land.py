"""Land as ground rather than as features: what is left after exclusions, what counts once, what joins up."""

from collections.abc import Callable, Sequence

import numpy as np
import shapely

from geovec.geometry.frame import Floats, Geometries, Mask, Rows, places_in
from geovec.geometry.outlines import bordering_pairs
from geovec.geometry.parts import unite
from geovec.geometry.predicates import overlapping
from geovec.query.evaluation.spatial_joins import ROUND_SEGMENTS, Batch, Pairs, Target, gather
from geovec.query.evaluation.workspace import Keys, Workspace


def polygons_only(shapes: Geometries) -> Geometries:
    """Overlays also leave lines and points where shapes only touch."""
    kept = shapes.copy()
    mixed = shapely.get_type_id(kept) == shapely.GeometryType.GEOMETRYCOLLECTION
    kept[mixed] = shapely.buffer(kept[mixed], 0)
    kept[shapely.get_dimensions(kept) < 2] = shapely.Polygon()
    return kept


def lines_only(shapes: Geometries) -> Geometries:
    """Overlays also leave points where a line only touches a polygon."""
    parts, owner = shapely.get_parts(shapes, return_index=True)
    lines = (shapely.get_dimensions(parts) == 1) & ~shapely.is_empty(parts)
    kept = np.full(len(shapes), shapely.MultiLineString(), dtype=object)
    return shapely.multilinestrings(parts[lines], indices=owner[lines], out=kept) if lines.any() else kept


def like(shapes: Geometries, parts: Geometries) -> Geometries:
    """The parts that an overlay left of the shapes, without scraps of a lower dimension."""
    return lines_only(parts) if (shapely.get_dimensions(shapes) == 1).all() else polygons_only(parts)


def net_land(batch: Batch, exclusions: Sequence[tuple[Target, float]], setback: float) -> Geometries:
    """Each feature less a setback from its outline, and less each target with its buffer."""
    land = shapely.buffer(batch.shapes, -setback, quad_segs=ROUND_SEGMENTS) if setback else batch.shapes.copy()
    for target, buffer in exclusions:
        excluded = polygons_only(target.common(batch, buffer))
        cut = ~shapely.is_empty(excluded)
        land[cut] = shapely.difference(land[cut], excluded[cut])
    return land


def clipped(batch: Batch, regions: Sequence[tuple[Target, float]]) -> Geometries:
    """The part of each feature that lies in every target, or within its buffer."""
    parts = batch.shapes.copy()
    for target, buffer in regions:
        if len(left := np.flatnonzero(~shapely.is_empty(parts))):
            parts[left] = like(batch.shapes, target.common(batch._replace(shapes=parts).take(left), buffer))
    return parts


def largest_pieces(land: Geometries) -> Geometries:
    parts, owner = shapely.get_parts(land, return_index=True)
    order = np.argsort(shapely.area(parts))
    largest = land.copy()
    largest[owner[order]] = parts[order]  # The last assignment to each owner stands.
    return largest


def sizes_counted_once(
    workspace: Workspace, keys: Keys, land: Callable[[Batch], Geometries], groups: Rows | None = None
) -> Floats:
    """The area of each feature's land that no earlier feature's land covers, or for lines its length.

    They add up to the size of the union; with a number for each in `groups`, to that of each group's.
    """
    everyone = Target(workspace, keys)
    of_lines = everyone.dimensions == {1}

    def fresh_sizes(batch: Batch) -> Floats:
        pairs = everyone.pairs(batch)
        pairs = pairs.take(pairs.keys < batch.keys[pairs.own])
        if groups is not None:
            others = places_in(keys, pairs.keys)
            pairs = pairs.take(groups[batch.positions[pairs.own]] == groups[others])
        pairs = pairs.take(~shapely.touches(batch.shapes[pairs.own], pairs.shapes))
        own = land(batch).copy()
        if len(pairs.own):
            earlier, first, inverse = np.unique(pairs.keys, return_index=True, return_inverse=True)
            taken = land(Batch(batch.frame, earlier, pairs.shapes[first], first))[inverse]
            cut = np.unique(pairs.own)
            own[cut] = shapely.difference(own[cut], unite(pairs.own, taken, len(own))[cut])
        return shapely.length(own) if of_lines else shapely.area(own)

    return gather(workspace, keys, fresh_sizes)


def ground_area(workspace: Workspace, keys: Keys) -> float:
    return float(sizes_counted_once(workspace, keys, lambda batch: batch.shapes).sum())


def twins(others: Target, batch: Batch) -> Pairs:
    """The features' twins among the others: polygons with the same outline, as the units of a condominium have."""
    tolerance = others.workspace.tolerance
    keys, shapes = others.near(batch, 0.0)
    corners = [shapely.points(shapely.bounds(one)[:, :2]) for one in (batch.shapes, shapes)]
    own, other = shapely.STRtree(corners[1]).query(corners[0], "dwithin", 2 * tolerance)
    pairs = Pairs(own, keys[other], shapes[other]).take(
        (batch.keys[own] != keys[other]) & (shapely.area(shapes)[other] > 0)
    )
    return pairs.take(shapely.hausdorff_distance(batch.shapes[pairs.own], pairs.shapes) <= tolerance)


def one_of_each_stack(workspace: Workspace, keys: Keys, values: Floats | None = None) -> Keys:
    """The keys less those with an earlier twin. With `values`, twins must also have the same one."""
    everyone = Target(workspace, keys)

    def is_first(batch: Batch) -> Mask:
        pairs = twins(everyone, batch)
        repeats = pairs.keys < batch.keys[pairs.own]
        if values is not None:
            repeats &= values[batch.positions[pairs.own]] == values[places_in(keys, pairs.keys)]
        return np.bincount(pairs.own[repeats], minlength=len(batch.keys)) == 0

    return keys[gather(workspace, keys, is_first, bool)]


def joined_pairs(shapes: Geometries, tolerance: float) -> tuple[Rows, Rows]:
    """Index pairs of shapes that share a side or overlap. A corner joins nothing."""
    a, b = bordering_pairs(shapes, shapes, tolerance)
    c, d = shapely.STRtree(shapes).query(shapes, "intersects")
    doubtful = (c < d) & ~np.isin(c * len(shapes) + d, a * len(shapes) + b)
    c, d = c[doubtful], d[doubtful]
    overlap = overlapping(shapes[c], shapes[d], tolerance)
    return np.concatenate([a[a != b], c[overlap]]), np.concatenate([b[a != b], d[overlap]])
