"""Frontage and what lies across the street, which depend on all that stands round a parcel."""

from collections.abc import Iterator

import numpy as np
import shapely

from geovec.geometry.frame import Floats, Geometries, Mask, Rows, places_in
from geovec.geometry.layer import Layer
from geovec.geometry.sight_lines import Frontage, Surroundings, frontage, opposite
from geovec.query.evaluation.land import one_of_each_stack, twins
from geovec.query.evaluation.spatial_joins import Batch, Pairs, Target, batches
from geovec.query.evaluation.workspace import Keys, Workspace
from geovec.query.nodes.features import Features
from geovec.query.nodes.operation import Fetch
from geovec.query.scope import Scope
from geovec.rules.roles import LayerRole

FRONTAGE_REACH = 30.0
# Less than a driveway's width is a corner that happens to look along the street.
LEAST_FRONTAGE = 2.5
# A street that runs through a parcel, or ends this close to it, serves it without facing it.
STREET_END = 3.0
STREET_WIDTHS = (3.0, 60.0)
CHUNK = 5000
IN_VIEW = (LayerRole.STREETS, LayerRole.WATER, LayerRole.RAIL)


def in_view(scope: Scope, lots: Features, reach: float) -> Iterator[Fetch]:
    """The layers that `surroundings` looks at."""
    yield Fetch(scope.catalogue.parcels, lots, reach)
    yield from (Fetch(layer.name, lots, reach + 5) for layer in scope.catalogue.layers if layer.role in IN_VIEW)


def surroundings(workspace: Workspace, batch: Batch, reach: float, named: bool = False) -> tuple[Keys, Surroundings]:
    """The keys are those of its parcels. With `named`, paths and drives that have no name are not taken for streets."""

    def near(layer: Layer) -> Keys:
        keys = workspace.keys_near(layer, batch.shapes, batch.frame, reach + 5)
        names = workspace.line_names(layer, workspace.rows(keys)) if named else None
        return keys if names is None else keys[np.array(names, dtype=object) != ""]

    def shapes(kind: str, *roles: LayerRole) -> Geometries:
        layers = [layer for role in roles for layer in workspace.with_role(role) if layer.kind == kind]
        return workspace.shapes(np.concatenate([batch.keys[:0], *map(near, layers)]), batch.frame)

    keys = near(workspace.parcels)
    is_road, parcels = workspace.marked(keys, LayerRole.STREETS), workspace.shapes(keys, batch.frame)
    return keys[~is_road], Surroundings(
        parcels=parcels[~is_road],
        streets=shapes("line", LayerRole.STREETS),
        roads=np.concatenate([parcels[is_road], shapes("polygon", LayerRole.STREETS)]),
        water=shapes("polygon", LayerRole.WATER),
        barriers=shapes("line", LayerRole.WATER, LayerRole.RAIL),
    )


def views_of(lines: Target, batch: Batch) -> Iterator[tuple[Rows, Keys, Frontage]]:
    """Part by part: some features' indices in the batch, the rows of the lines near them, and what fronts what."""
    near = np.flatnonzero(lines.within(batch, FRONTAGE_REACH))
    near = near[np.argsort(shapely.bounds(batch.shapes[near])[:, 0])]
    for start in range(0, len(near), CHUNK):
        index = near[start : start + CHUNK]
        chunk = batch.take(index)
        around = surroundings(lines.workspace, chunk, FRONTAGE_REACH, named=True)[1]
        keys, shapes = lines.in_rows.near(chunk, FRONTAGE_REACH)
        yield index, keys, frontage(chunk.shapes, shapes, around, FRONTAGE_REACH)


def frontage_on(lines: Target, batch: Batch) -> Floats:
    """Each feature's frontage on the lines."""
    lengths = np.zeros(len(batch.keys))
    for index, _, found in views_of(lines, batch):
        lengths[index] = found.lengths(len(index))
    return lengths


def fronted(lines: Target, batch: Batch) -> Pairs:
    """Each feature with each of the streets that it fronts."""
    owner, rows = lines.workspace.split(lines.keys)
    ending = lines.in_rows.pairs(batch, STREET_END)
    found = [(ending.own, ending.keys, np.full(len(ending.own), LEAST_FRONTAGE))]
    found += [(index[one.sight.owner], keys[one.line], one.width) for index, keys, one in views_of(lines, batch)]
    own, segments, widths = map(np.concatenate, zip(*found, strict=True))
    street = owner[places_in(rows, segments)]
    pairs, pair = np.unique(own * len(lines.keys) + street, return_inverse=True)
    own, street = np.divmod(pairs[np.bincount(pair, widths) >= LEAST_FRONTAGE], max(len(lines.keys), 1))
    return Pairs(own, lines.keys[street], lines.workspace.shapes(lines.keys[street], batch.frame))


def fronting(lots: Target, streets: Batch) -> Pairs:
    """Each street with each of the lots that front it."""
    keys, shapes = lots.near(streets, FRONTAGE_REACH)
    found = fronted(Target(lots.workspace, streets.keys), Batch(streets.frame, keys, shapes, np.arange(len(keys))))
    return Pairs(places_in(streets.keys, found.keys), keys[found.own], shapes[found.own])


def frontage_of(lots: Target, streets: Batch) -> Floats:
    """The lots' frontage on each line. Stacked lots have one outline between them."""
    lengths = np.zeros(len(streets.keys))
    pairs = lots.pairs(streets, FRONTAGE_REACH, dissolved=True)
    pairs = pairs.take(np.isin(pairs.keys, one_of_each_stack(lots.workspace, np.unique(pairs.keys))))
    for index in np.unique(pairs.own):
        beside = pairs.take(pairs.own == index)
        batch = Batch(streets.frame, beside.keys, beside.shapes, beside.own)
        around = surroundings(lots.workspace, batch, FRONTAGE_REACH, named=True)[1]
        lengths[index] = frontage(batch.shapes, streets.shapes[index : index + 1], around, FRONTAGE_REACH).width.sum()
    return lengths


def has_street_map(workspace: Workspace) -> bool:
    return any(layer.whole or len(layer.shaped_rows) for layer in workspace.with_role(LayerRole.STREETS))


def across_from(site: Target, batch: Batch) -> Mask:
    workspace = site.workspace
    found = [batch.keys[:0]]
    for centre in batches(workspace, site.keys):
        keys, around = surroundings(workspace, centre, STREET_WIDTHS[1])
        faced = opposite(centre.shapes, around, STREET_WIDTHS, has_street_map(workspace))
        # A ray meets only one of several parcels that are stacked.
        seen = Batch(centre.frame, keys[faced], around.parcels[faced], faced)
        found += [seen.keys, twins(Target(workspace, keys), seen).keys]
    owner, rows = workspace.split(batch.keys)
    return np.bincount(owner[np.isin(rows, np.concatenate(found))], minlength=len(batch.keys)) > 0
