"""What the user should know about an answer before relying on it."""

from collections.abc import Iterator

import numpy as np
import shapely

from geovec.geometry.crs import lies_outside_area_of_use
from geovec.geometry.parts import unite
from geovec.query import schema as q
from geovec.query.evaluation.evaluator import YES, Found
from geovec.query.evaluation.land import twins
from geovec.query.evaluation.spatial_joins import Batch, Target, batches, gather
from geovec.query.evaluation.workspace import Keys
from geovec.query.nodes.operation import Note
from geovec.query.wording.statements import NAMED_IN_TEXT, Outcome, Statements
from geovec.query.wording.text import sentence

NEAR_TIE = 0.01


def notes(outcome: Outcome, keys: Keys, others: list[Note]) -> list[Note]:
    """`keys` are the features that are the answer. `others` are notes on the output; operations add their own."""
    say, query, found = outcome.say, outcome.query, outcome.found
    named = [node for node in query.walk() if isinstance(node, q.Features) and node.source == "selection"]
    selected = [say.workspace.lettered(node.letters) for node in named]
    involved = np.unique(np.concatenate([keys, *selected]))
    involved = say.workspace.with_shapes(involved[involved != say.workspace.point_key])
    operations = dict.fromkeys([*(node for node in query.walk() if isinstance(node, q.Operation)), *outcome.measures])
    every = (
        *_picks(say, query),
        *_data(say, query, involved),
        *_stacked(say, involved, np.unique(np.concatenate([keys[:0], *selected]))),
        *_rights_of_way(say, query, found),
        *_several_rows(say, involved),
        *_on_the_line(say, query, found.keys),
        *_unjudged(say, query, found),
        *_ties(say, query, found),
        *others,
        *(note for operation in operations for note in operation.notes(outcome)),
    )
    return [note._replace(text=sentence(note.text)) for note in dict.fromkeys(every)]


def _picks(say: Statements, query: q.Query) -> Iterator[Note]:
    for node in query.walk():
        if isinstance(node, q.Features) and node.pick:
            yield Note(
                "picked",
                f"the model picked {say.source(node)} from the picture (“{node.pick.question}”); check it on the map",
            )


def _data(say: Statements, query: q.Query, keys: Keys) -> Iterator[Note]:
    for layer, positions, rows in say.workspace.by_layer(keys):
        if (repaired := keys[positions[layer.repaired[rows]]]).size:
            yield Note("repaired", f"invalid geometry was repaired before measuring: {say.names(repaired)}")
        if lies_outside_area_of_use(layer.crs, *layer.places[rows[0]]):
            yield Note(
                "wrong_crs",
                f"the layer '{layer.name}' lies far from where its CRS, {layer.crs.name}, is used; check its CRS",
            )
    searched = [
        node for node in query.walk() if isinstance(node, q.Features) and node.source == "layer" and not node.ids
    ]
    for layer in (say.workspace.layer(features.layer) for features in searched):
        if skipped := len(layer) - len(say.workspace.rows_of(layer)):
            yield Note(
                "rows_left_out",
                f"'{layer.name}' has {skipped:,} {'row' if skipped == 1 else 'rows'} with no usable shape, left out",
            )


def _stacked(say: Statements, keys: Keys, selected: Keys) -> Iterator[Note]:
    workspace = say.workspace
    among = Target(workspace, keys)

    def twinned(batch: Batch) -> object:
        return np.bincount(twins(among, batch).own, minlength=len(batch.keys)) > 0

    if len(keys) > 1 and (stacked := keys[gather(workspace, keys, twinned, bool)]).size:
        yield Note(
            "stacked",
            f"these are stacked on another's outline, and a total counts their ground once: {say.names(stacked)}",
        )
    for batch in batches(workspace, selected[:NAMED_IN_TEXT]):
        near = workspace.whole(workspace.keys_near(workspace.parcels, batch.shapes, batch.frame, 0.0))
        pairs = twins(Target(workspace, near[~np.isin(near, keys)]), batch)
        for own in np.unique(pairs.own):
            others, name = say.names(np.sort(pairs.keys[pairs.own == own])), say.name(int(batch.keys[own]))
            yield Note("stacked", f"stacked on {name}, with the same outline: {others}")


def _rights_of_way(say: Statements, query: q.Query, found: Found) -> Iterator[Note]:
    """Counts those that would have met the subject's conditions."""
    subject = query.subject
    while subject.of:
        subject = subject.of
    keys = say.evaluator.rights_of_way.get(subject, found.keys[:0])
    for condition in subject.where:
        keys = keys[say.evaluator.truth(condition, keys) == YES] if len(keys) else keys
    if len(keys):
        rows = "1 row is" if len(keys) == 1 else f"{len(keys):,} rows are"
        yield Note("rights_of_way", f"{rows} marked as street, rail or water, and left out as no parcel")


def _several_rows(say: Statements, keys: Keys) -> Iterator[Note]:
    workspace = say.workspace
    for layer, positions, _ in workspace.by_layer(joined := keys[workspace.is_joined(keys)]):
        if layer is workspace.parcels:
            text = f"rows with the same parcel id are taken as one parcel: {say.names(joined[positions])}"
        else:
            text = f"in '{layer.name}', the segments of one name are taken as one feature"
        yield Note("several_rows", text)


def _on_the_line(say: Statements, query: q.Query, keys: Keys) -> Iterator[Note]:
    """Points that the question sets against polygons, and that lie within the tolerance of their outline."""
    workspace, evaluator = say.workspace, say.evaluator
    against = [node.against for node in query.walk() if isinstance(node, q.Operation) and node.tells_inside]
    for other in (evaluator.target(one) for one in dict.fromkeys(against) if one):
        points, polygons = (Target(workspace, keys), other)[:: -1 if other.dimensions == {0} else 1]
        if points.dimensions == {0} and polygons.dimensions == {2}:
            for batch in batches(workspace, points.keys):
                pairs = polygons.pairs(batch)
                # A line between two parts of one zone is no edge of it, but one between two parcels is.
                united = unite(pairs.own, pairs.shapes, len(batch.keys))[pairs.own]
                outlines = shapely.boundary(united if polygons is other else pairs.shapes)
                near = shapely.dwithin(batch.shapes[pairs.own], outlines, workspace.tolerance)
                on_line = np.bincount(pairs.own[near], minlength=len(batch.keys)) > 0
                if on_line.any():
                    names = f"{say.names(batch.keys[on_line])} {'is' if on_line.sum() == 1 else 'are'}"
                    yield Note(
                        "on_the_line", f"{names} on the line, within {workspace.tolerance:g} m, which counts as inside"
                    )


def _unjudged(say: Statements, query: q.Query, found: Found) -> Iterator[Note]:
    for step in found.steps:
        if step.unknown:
            condition = say.condition(step.condition, query.subject)
            yield Note(
                "unknown", f"{step.unknown:,} were left out as they have no value to tell whether they {condition}"
            )
    rank = query.subject.rank
    if rank and found.unranked:
        yield Note("unknown", f"{found.unranked:,} were not ranked, as they have no {rank.by.noun(say)}")


def _ties(say: Statements, query: q.Query, found: Found) -> Iterator[Note]:
    rank = query.subject.rank
    if not (rank and rank.limit and found.ranked):
        return
    (keys, values), end = found.ranked, found.skipped + len(found.keys)
    if len(found.keys) > rank.limit:
        yield Note("tie", f"there is a tie, so {len(found.keys):,} are listed in place of {rank.limit:,}")
    elif 0 < end < len(keys):
        # A latitude's size says nothing about a tie, so it is judged to about a metre.
        position = rank.by.dimension == "position"
        if abs(values[end] - values[end - 1]) <= (1e-5 if position else NEAR_TIE * abs(values[end])):
            yield Note(
                "near_tie", f"it is a near tie with {say.name(int(keys[end]))} ({say.write(values[end], rank.by)})"
            )
