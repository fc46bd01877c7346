"""What the user should know about an answer before relying on it."""

from collections.abc import Iterator

import numpy as np
import shapely

from geovec.geometry.crs import lies_outside_area_of_use
from geovec.query import schema as q
from geovec.query.evaluation.evaluator import Found
from geovec.query.evaluation.spatial_joins import Batch, gather
from geovec.query.evaluation.workspace import Keys
from geovec.query.nodes.operation import Note
from geovec.query.wording.statements import Outcome, Statements
from geovec.query.wording.text import sentence

NEAR_TIE = 0.01


def notes(outcome: Outcome, keys: Keys) -> list[Note]:
    """`keys` are the features that are the answer. Each operation adds notes of its own."""
    say, query, found = outcome.say, outcome.query, outcome.found
    named = [node for node in query.walk() if isinstance(node, q.Features) and node.source == "selection"]
    involved = np.unique(np.concatenate([keys, *(say.workspace.lettered(node.letters) for node in named)]))
    involved = involved[involved != say.workspace.point_key]
    operations = dict.fromkeys([*(node for node in query.walk() if isinstance(node, q.Operation)), *outcome.measures])
    every = (
        *_picks(say, query),
        *_data(say, query, involved),
        *_stacked(say, involved),
        *_unjudged(say, query, found),
        *_ties(say, query, found),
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


def _stacked(say: Statements, keys: Keys) -> Iterator[Note]:
    def twinned(batch: Batch) -> object:
        area = shapely.area(batch.shapes)
        outline = np.column_stack([area, shapely.bounds(batch.shapes)]).round(1)
        _, group, sizes = np.unique(outline, axis=0, return_inverse=True, return_counts=True)
        return (sizes[group] > 1) & (area > 0)

    if len(keys) > 1 and (stacked := keys[gather(say.workspace, keys, twinned, bool)]).size:
        yield Note(
            "stacked",
            f"these are stacked on another's outline, and a total counts their ground once: {say.names(stacked)}",
        )


def _unjudged(say: Statements, query: q.Query, found: Found) -> Iterator[Note]:
    for step in found.steps:
        if step.unknown:
            condition = say.condition(step.condition, query.subject)
            yield Note(
                "unknown", f"{step.unknown:,} were left out as they have no value to tell whether they {condition}"
            )
    rank, output = query.subject.rank, query.output
    if rank and found.unranked:
        yield Note("unknown", f"{found.unranked:,} were not ranked, as they have no {rank.by.noun(say)}")
    match output:
        case q.Summary(measure=q.FieldValue() as field):
            if blank := int(np.isnan(say.evaluator.numbers(field, found.keys)).sum()):
                yield Note("unknown", f"{blank:,} have no {field.noun(say)}, and are not in the {output.statistic}")


def _ties(say: Statements, query: q.Query, found: Found) -> Iterator[Note]:
    rank = query.subject.rank
    if not (rank and rank.limit and found.ranked):
        return
    (keys, values), end = found.ranked, rank.skip + len(found.keys)
    if len(found.keys) > rank.limit:
        yield Note("tie", f"there is a tie, so {len(found.keys):,} are listed in place of {rank.limit:,}")
    elif 0 < end < len(keys):
        # A latitude's size says nothing about a tie, so it is judged to about a metre.
        position = rank.by.dimension == "position"
        if abs(values[end] - values[end - 1]) <= (1e-5 if position else NEAR_TIE * abs(values[end])):
            yield Note(
                "near_tie", f"it is a near tie with {say.name(int(keys[end]))} ({say.write(values[end], rank.by)})"
            )
