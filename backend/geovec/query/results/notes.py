"""What the user should know about an answer before relying on it."""

from collections.abc import Iterator

import numpy as np
import shapely

from geovec.geometry.crs import lies_outside_area_of_use
from geovec.query import schema as q
from geovec.query.askback import Choice
from geovec.query.evaluation.conditions import YES
from geovec.query.evaluation.evaluator import Found
from geovec.query.evaluation.spatial_joins import Batch, batches, gather
from geovec.query.evaluation.workspace import Keys
from geovec.query.results.wording.phrases import quantity, sentence
from geovec.query.results.wording.statements import Statements
from geovec.query.structure import FRONTAGE_REACH, STREET_WIDTHS, is_anchor, leaves, own_conditions

NEAR_TIE = 0.01
SECTOR_EDGE = 1.0
THIN_OVERLAP = 0.02


def notes(say: Statements, query: q.Query, found: Found, keys: Keys) -> list[str]:
    """`found` is the subject, and `keys` the features that are the answer."""
    named = [node for node in query.walk() if isinstance(node, q.Features) and node.source == "selection"]
    involved = np.unique(np.concatenate([keys, *(say.workspace.lettered(node.letters) for node in named)]))
    involved = involved[involved != say.workspace.point_key]
    found_notes = (
        *_picks(say, query),
        *_data(say, query, involved),
        *_stacked(say, involved),
        *_unjudged(say, query, found),
        *_past_the_edge(say, query),
        *_just_outside(say, query, found),
        *_ties(say, query, found),
        *_sector_edges(say, query, found.keys),
        *_streets(say, query),
        *_crossing_not_bordering(say, query, found),
    )
    return list(dict.fromkeys(map(sentence, found_notes)))


def _picks(say: Statements, query: q.Query) -> Iterator[str]:
    for node in query.walk():
        if isinstance(node, q.Features) and node.pick:
            yield f"the model picked {say.source(node)} from the picture (“{node.pick.question}”); check it on the map"


def _data(say: Statements, query: q.Query, keys: Keys) -> Iterator[str]:
    for layer, positions, rows in say.workspace.by_layer(keys):
        if (repaired := keys[positions[layer.repaired[rows]]]).size:
            yield f"invalid geometry was repaired before measuring: {say.names(repaired)}"
        if lies_outside_area_of_use(layer.crs, *layer.places[rows[0]]):
            yield f"the layer '{layer.name}' lies far from where its CRS, {layer.crs.name}, is used; check its CRS"
    searched = [
        node for node in query.walk() if isinstance(node, q.Features) and node.source == "layer" and not node.ids
    ]
    for layer in (say.workspace.layer(features.layer) for features in searched):
        if skipped := len(layer) - len(say.workspace.rows_of(layer)):
            yield f"'{layer.name}' has {skipped:,} {'row' if skipped == 1 else 'rows'} with no usable shape, left out"


def _stacked(say: Statements, keys: Keys) -> Iterator[str]:
    def twinned(batch: Batch) -> object:
        area = shapely.area(batch.shapes)
        outline = np.column_stack([area, shapely.bounds(batch.shapes)]).round(1)
        _, group, sizes = np.unique(outline, axis=0, return_inverse=True, return_counts=True)
        return (sizes[group] > 1) & (area > 0)

    if len(keys) > 1 and (stacked := keys[gather(say.workspace, keys, twinned, bool)]).size:
        yield f"these are stacked on another's outline, and a total counts their ground once: {say.names(stacked)}"


def _unjudged(say: Statements, query: q.Query, found: Found) -> Iterator[str]:
    for step in found.steps:
        if step.unknown:
            condition = say.condition(step.condition, query.subject)
            yield f"{step.unknown:,} were left out as they have no value to tell whether they {condition}"
    rank, output = query.subject.rank, query.output
    if rank and found.unranked:
        yield f"{found.unranked:,} were not ranked, as they have no {say.noun(rank.by)}"
    match output:
        case q.Summary(measure=q.FieldValue() as field):
            if blank := int(np.isnan(say.evaluator.numbers(field, found.keys)).sum()):
                yield f"{blank:,} have no {say.noun(field)}, and are not in the {output.statistic}"


def _past_the_edge(say: Statements, query: q.Query) -> Iterator[str]:
    workspace = say.workspace
    if query.subject.source != "layer" or workspace.layer(query.subject.layer) is not workspace.parcels:
        return
    for leaf in (leaf for condition in own_conditions(query) for leaf in leaves(condition)):
        match leaf:
            case q.Compare(measure=q.Distance(to=to), op="<" | "<=", value=q.Quantity() as radius):
                centres = say.evaluator.target(to).keys
                for batch in batches(workspace, centres) if is_anchor(to) or len(centres) == 1 else ():
                    box = workspace.parcels.extent
                    extent = batch.frame.project(box.segmentize(box.length / 64), workspace.parcels.crs)[0]
                    near = shapely.dwithin(batch.shapes, extent.exterior, radius.si)
                    if (near | ~shapely.intersects(batch.shapes, extent)).any():
                        yield f"the {quantity(radius)} radius passes the edge of the data, so parcels may be missing"


def _just_outside(say: Statements, query: q.Query, found: Found) -> Iterator[str]:
    """A notice list should not lose a parcel by less than the data's own accuracy without saying so."""
    tolerance = say.workspace.tolerance
    for step in found.steps:
        match step.condition:
            case q.Compare(measure=q.Distance(to=to), op="<" | "<=", value=q.Quantity() as radius) if is_anchor(to):
                wider = step.condition.model_copy(update={"value": q.Quantity(value=radius.si + tolerance, unit="m")})
                keys = step.dropped
                for required in (wider, *(one for one in query.subject.where if one != step.condition)):
                    keys = keys[say.evaluator.truth(required, keys) == YES]
                if len(keys):
                    yield f"outside the {quantity(radius)} by no more than {tolerance:g} m: {say.names(keys)}"


def _ties(say: Statements, query: q.Query, found: Found) -> Iterator[str]:
    rank = query.subject.rank
    if not (rank and rank.limit and found.ranked):
        return
    (keys, values), end = found.ranked, rank.skip + len(found.keys)
    if len(found.keys) > rank.limit:
        yield f"there is a tie, so {len(found.keys):,} are listed in place of {rank.limit:,}"
    elif 0 < end < len(keys):
        # A latitude's size says nothing about a tie, so it is judged to about a metre.
        position = isinstance(rank.by, q.Shape) and rank.by.name in ("northing", "easting")
        if abs(values[end] - values[end - 1]) <= (1e-5 if position else NEAR_TIE * abs(values[end])):
            yield f"it is a near tie with {say.name(int(keys[end]))} ({say.amounts.write(values[end], rank.by)})"


def _sector_edges(say: Statements, query: q.Query, keys: Keys) -> Iterator[str]:
    asked = query.output.measures if isinstance(query.output, q.Values) else ()
    for measure in (*asked, *say.shown_measures(own_conditions(query), query.subject)) if len(keys) == 1 else ():
        if isinstance(measure, q.Direction) and measure.form == "compass":
            degrees = say.evaluator.numbers(q.Direction(to=measure.to, form="degrees"), keys)[0]
            if abs(degrees % 45 - 22.5) < SECTOR_EDGE:
                yield f"the bearing is {degrees:.1f}°, close to the edge of its sector"


def _streets(say: Statements, query: q.Query) -> Iterator[str]:
    for node in query.walk():
        match node:
            case q.Related(relation="across_street"):
                yield "across the street means facing it over {:g} to {:g} m of no parcel".format(*STREET_WIDTHS)
            case q.Related(relation="borders" | "fronts") | q.SharedBoundary() if say.is_line(node.to):
                yield f"frontage is outline that faces the line within {FRONTAGE_REACH:g} m, with no parcel in between"
            case q.Related(relation="touches") if say.is_line(node.to):
                yield "a street's centre line seldom touches its parcels; for those, ask which front on it"


def _crossing_not_bordering(say: Statements, query: q.Query, found: Found) -> Iterator[str]:
    """Layers that were drawn apart seldom share sides exactly, so "borders the park" may miss what is meant."""
    for step in found.steps:
        match step.condition:
            case q.Related(relation="borders", to=q.Features(source="layer", layer=str()) as to) if not say.is_line(to):
                if crossing := int((say.evaluator.truth(q.Related(relation="touches", to=to), step.dropped)).sum()):
                    yield f"{crossing:,} more meet {say.target(to)} without sharing a side; ask which touch it"


def thin_overlaps(say: Statements, query: q.Query, found: Found) -> Iterator[tuple[str, Choice]]:
    """A match or an exclusion that rests on a small corner of a parcel, with the same query for "mostly in"."""
    evaluator, conditions = say.evaluator, own_conditions(query)
    for condition in () if isinstance(query.output, q.Explain | q.NearMisses) else conditions:
        for leaf in leaves(condition):
            if not (isinstance(leaf, q.Related) and leaf.relation == "overlaps"):
                continue
            if not (shown := say.shown_measures([leaf], query.subject)):
                continue
            excluding = isinstance(condition, q.Not) and condition in query.subject.where
            keys = (
                next(step.dropped for step in found.steps if step.condition == condition) if excluding else found.keys
            )
            share = evaluator.numbers(shown[0], keys)
            keys = keys[(share > 0) & (share < THIN_OVERLAP)]
            # A house on a large field is a small share of it, but no accident of drawing.
            holds_one = q.Related(relation="contains", to=leaf.to)
            for required in (
                leaf,
                q.Not(condition=holds_one),
                *(one for one in query.subject.where if one != condition),
            ):
                keys = keys[evaluator.truth(required, keys) == YES]
            if len(keys):
                lead = "left out for" if excluding else "resting on"
                note = f"{lead} an overlap with {say.target(leaf.to)} of under {THIN_OVERLAP:.0%}: {say.names(keys)}"
                mostly = query.replacing(leaf, q.Related(relation="mostly_in", to=leaf.to))
                choice = Choice(label=f"Use “mostly in” {say.target(leaf.to)}", query=mostly)
                yield sentence(f"{note}; “mostly in” would ignore it"), choice
