"""The spatial relations, for a batch of features against a target."""

from functools import partial

import numpy as np
import shapely

from geovec.geometry import predicates
from geovec.geometry.frame import Floats, Geometries, Mask
from geovec.geometry.outlines import bordering_pairs, common_runs, run_lengths
from geovec.geometry.parts import unite
from geovec.query.askback import UnclearError
from geovec.query.evaluation import streets
from geovec.query.evaluation.land import polygons_only
from geovec.query.evaluation.spatial_joins import Batch, Pairs, Target, batches, gather

# The widest tolerance is less than this, so it covers everything that touches.
CONTACT_REACH = 11.0


def holds(relation: str, target: Target, batch: Batch) -> Mask:
    """Whether each feature has the relation with some feature of the target, or with all of them as one shape."""
    tolerance = target.workspace.tolerance
    if relation in ("borders", "fronts") and (target.dimensions == {1} or _are_streets(batch, target)):
        return (shared_lengths(target, batch) >= streets.LEAST_FRONTAGE) | target.within(batch, streets.STREET_END)
    match relation:
        case "mostly_in":
            return shares(target, batch) > 0.5
        case "overlaps" if target.dimensions == {2} and shapely.get_dimensions(batch.shapes).min() == 2:
            return predicates.more_than_sliver(polygons_only(target.common(batch)), tolerance)
        case "inside":
            pairs = target.pairs(batch)
            return predicates.covered(batch.shapes, unite(pairs.own, pairs.shapes, len(batch.keys)), tolerance)
        case "within_two_steps":
            return holds("borders", _neighbours(target, batch), batch) | holds("borders", target, batch)
        case "across_street":
            return _across_street(target, batch)
    return np.bincount(related_pairs(relation, target, batch).own, minlength=len(batch.keys)) > 0


def related_pairs(relation: str, target: Target, batch: Batch) -> Pairs:
    tolerance = target.workspace.tolerance
    on_streets = relation in ("borders", "fronts") and (target.dimensions == {1} or _are_streets(batch, target))
    if on_streets:
        return (streets.fronting if target.dimensions == {2} else streets.fronted)(target, batch)
    if relation in ("within_two_steps", "across_street"):
        raise UnclearError("GeoVec cannot count that for each parcel; select one parcel and ask how many it has.")
    if relation == "centre_in":
        return target.pairs(batch._replace(shapes=shapely.centroid(batch.shapes)))
    pairs = target.pairs(batch, tolerance, dissolved=relation in ("borders", "fronts"))
    own = batch.shapes[pairs.own]
    match relation:
        case "overlaps":
            return pairs.take(predicates.overlapping(own, pairs.shapes, tolerance))
        case "mostly_in":
            return pairs.take(fractions(predicates.intersection(own, pairs.shapes, tolerance), own) > 0.5)
        case "inside":
            return pairs.take(predicates.covered(own, pairs.shapes, tolerance))
        case "contains":
            return pairs.take(predicates.covered(pairs.shapes, own, tolerance))
        case "equals":
            return pairs.take(
                predicates.covered(own, pairs.shapes, tolerance) & predicates.covered(pairs.shapes, own, tolerance)
            )
        case "borders" | "fronts" if target.dimensions != {0}:
            _, mine, a = np.unique(pairs.own, return_index=True, return_inverse=True)
            _, theirs, b = np.unique(pairs.keys, return_index=True, return_inverse=True)
            first, second = bordering_pairs(own[mine], pairs.shapes[theirs], tolerance)
            return pairs.take(np.isin(a * len(theirs) + b, first * len(theirs) + second))
        case "touches" | "borders" | "fronts":
            return pairs
    raise ValueError(f"{relation} is not a relation between two features")


def fractions(parts: Geometries, wholes: Geometries) -> Floats:
    """Each part's share of its whole: by area for polygons, by length for lines, and all or nothing for points."""
    dimensions = shapely.get_dimensions(wholes)
    by_area = shapely.area(parts) / np.maximum(shapely.area(wholes), 1e-12)
    by_length = shapely.length(parts) / np.maximum(shapely.length(wholes), 1e-12)
    return np.minimum(np.select([dimensions == 2, dimensions == 1], [by_area, by_length], ~shapely.is_empty(parts)), 1)


def shares(target: Target, batch: Batch) -> Floats:
    return fractions(target.common(batch), batch.shapes)


def shared_lengths(target: Target, batch: Batch) -> Floats:
    """The length of each outline that runs with the target's; against lines, the frontage on them."""
    if target.dimensions == {1}:
        return streets.frontage_on(target, batch)
    if _are_streets(batch, target):
        return streets.frontage_of(target, batch)
    pairs = target.pairs(batch, target.workspace.tolerance, dissolved=True)
    mine, (keys, theirs) = np.unique(pairs.own), np.unique(pairs.keys, return_index=True)
    runs = common_runs(batch.shapes[mine], pairs.shapes[theirs], target.workspace.tolerance)
    own = mine[runs.a]
    other = batch.keys[own] != keys[runs.b]
    return run_lengths(own[other], runs.begin[other], runs.end[other], len(batch.keys))


def _are_streets(batch: Batch, target: Target) -> bool:
    """Whether the question is turned round, as in "which street does this lot front"."""
    return target.dimensions == {2} and bool((shapely.get_dimensions(batch.shapes) == 1).all())


def _neighbours(target: Target, batch: Batch) -> Target:
    """The features of the batch's own layer that border the target."""
    workspace = target.workspace
    layer = workspace.locate(int(batch.keys[0]))[0]
    if layer.kind != "polygon" or target.dimensions - {2}:
        raise UnclearError("Only parcels have neighbours of neighbours; select a parcel, and ask about 'this one'.")
    keys = workspace.whole(workspace.keys_of(layer, workspace.rows_of(layer)))
    everyone = Target(workspace, keys[~workspace.marked(keys)])
    found = [related_pairs("borders", everyone, centre).keys for centre in batches(workspace, target.keys)]
    beside = np.unique(np.concatenate([keys[:0], *found]))
    if (
        len(beside) and workspace.locate(int(target.keys[0]))[0] is not layer
    ):  # The lines between a zone's pieces are no boundary.
        beside = beside[gather(workspace, beside, partial(holds, "borders", target)) > 0]
    return Target(workspace, beside)


def _across_street(target: Target, batch: Batch) -> Mask:
    if target.dimensions - {2}:
        raise UnclearError("Across the street from which parcel? Select it, and ask about 'this one'.")
    return streets.across_from(target, batch) & ~holds("borders", target, batch)
