"""From a typed query to the measured answer."""

from functools import reduce
from typing import assert_never

import numpy as np
from shapely.errors import GEOSException

from geovec.answer.collector import collector_paused
from geovec.answer.reply import Answer, Category, Step, Table
from geovec.answer.two_answers import both
from geovec.errors import GeoVecError
from geovec.query import schema as q
from geovec.query.askback import UnclearError
from geovec.query.catalogue import Catalogue
from geovec.query.checking import NO_PICTURE, check
from geovec.query.evaluation.evaluator import Evaluator
from geovec.query.evaluation.workspace import Workspace
from geovec.query.results import breakdowns, outputs, siting, summaries
from geovec.query.results.description import describe
from geovec.query.results.editor import editor_rows
from geovec.query.results.evidence import evidence, left_undrawn
from geovec.query.results.notes import notes
from geovec.query.results.table import feature_table
from geovec.query.scope import fields_used
from geovec.query.wording.statements import Outcome, Statements
from geovec.query.wording.text import join, sentence


@collector_paused()
def measure(query: q.Query, workspace: Workspace) -> Answer:
    """Needs neither the reader nor the model. What cannot be answered comes back as a status, not as an exception."""
    catalogue = workspace.catalogue()
    if ask_back := check(query, catalogue):
        return Answer.asking(ask_back)
    if isinstance(query.output, q.Picture):
        asked = q.Query(output=query.output)
        return Answer(
            status="unsupported", code="no_picture", text=NO_PICTURE, query=asked, reading=describe(query, catalogue)
        )
    categories = _categories(query, workspace, catalogue)
    try:
        evaluator = Evaluator(workspace)
        answer = reduce(both, (_answered(Statements(one, evaluator, catalogue), one) for one in query.each()))
    except UnclearError as unclear:
        answer = Answer.asking(unclear.about(query))
    except GeoVecError as error:
        answer = Answer.failed(str(error), error.code)
    except GEOSException as error:
        answer = Answer.failed(f"GeoVec cannot measure these shapes ({error}); run Fix Geometries on them in QGIS.")
    for category in categories:
        if absent := [f"“{value}”" for value, count in category.values.items() if not count]:
            answer = answer.noting(
                "absent_value", f"No feature of '{category.layer}' has {category.field} {join(absent, 'or')}."
            )
    reading = {"query": query, "reading": describe(query, catalogue), "categories": categories}
    return answer.model_copy(update=reading | {"editor": editor_rows(query, catalogue) * (answer.status == "answered")})


def _categories(query: q.Query, workspace: Workspace, catalogue: Catalogue) -> list[Category]:
    """Also enters their counts in the catalogue, for the reading. Of a layer's part, only what it holds is counted."""
    categories = []
    for name, _, use in dict.fromkeys(fields_used(query, catalogue)):
        if isinstance(use, q.FieldIs):
            layer = workspace.layer(name)
            column = layer.columns[use.field]
            held = {value: sum(column.counts[text] for text in use.matches(value, column)) for value in use.values}
            counts = {value: count for value, count in held.items() if count or not layer.whole}
            categories.append(Category(layer=name, field=use.field, term=use.term, values=counts))
            if (field := catalogue.field(name, use.field)) and not layer.whole:
                field.values.update(counts)
    return categories


def _answered(say: Statements, query: q.Query) -> Answer:
    found = say.evaluator.find(query.subject, query.output)
    outcome = Outcome(say, query, found, _measures(query.output))
    result = _result(outcome)
    keys = result.keys[result.keys != say.workspace.point_key]
    shown = result.keys
    # Among a few chosen features, the table and the evidence also show those that lost or failed, and so why.
    if isinstance(query.output, q.Check) and query.subject.source != "layer":
        shown = found.keys
    elif isinstance(query.output, q.Listing) and query.subject.source == "selection" and found.ranked:
        shown = found.ranked[0]
    if len(shown) > max(len(result.keys), 1):
        result.extra["in the answer"] = np.isin(shown, result.keys).tolist()
    drawn = evidence(outcome, shown)
    remarks = notes(outcome, keys, result.notes + left_undrawn(shown, drawn))
    joined = shown[say.workspace.is_joined(shown)]
    return Answer(
        status="answered",
        text=" ".join(
            [result.text, *(note.text for note in remarks if note.code == "on_the_line" and len(found.keys) == 1)]
        ),
        value=result.value,
        features=say.workspace.all_ids(keys),
        parts=[say.workspace.all_ids(key) for key in joined.reshape(-1, 1)],
        notes=[note.text for note in remarks],
        note_codes=[note.code for note in remarks],
        choices=[note.choice for note in remarks if note.choice],
        table=Table.of(result.breakdown or feature_table(outcome, shown) | result.extra),
        steps=[
            Step(condition=sentence(say.condition(step.condition, query.subject))[:-1], remaining=step.remaining)
            for step in found.steps
        ],
        evidence=drawn,
    )


def _measures(output: q.Output) -> list[q.Measure]:
    if isinstance(output, q.Groups):
        return [q.Shape(name="area")]
    return (
        list(output.measures)
        if isinstance(output, q.Values)
        else [output.measure]
        if isinstance(output, q.Summary)
        else []
    )


def _result(outcome: Outcome) -> outputs.Result:
    say, found = outcome.say, outcome.found
    subject, output, keys = outcome.query.subject, outcome.query.output, found.keys
    match output:
        case q.Listing():
            return outputs.listing(say, subject, found)
        case q.Count():
            return summaries.count(say, subject, output, keys)
        case q.Explain():
            return siting.explain(say, subject, output, found)
        case q.NearMisses():
            return siting.near_misses(say, subject)
        case q.Changes():
            return siting.changes(say, subject, output, keys)
        case q.Distinct():
            return breakdowns.distinct(say, subject, output, keys)
        case q.Groups():
            return siting.groups(say, output, keys)
        case _ if not len(keys):
            result = outputs.nothing(say, subject, found)
            if isinstance(output, q.Check):
                result.value = False
            elif isinstance(output, q.Summary) and output.statistic == "total":
                result.value = 0.0
            return result
        case q.Values():
            return summaries.with_overall(say, subject, output, outputs.values(say, output, keys))
        case q.Summary():
            return summaries.summary(outcome, output)
        case q.Proportion():
            return outputs.proportion(say, subject, output, keys)
        case q.Check():
            return outputs.check(say, subject, output, keys)
        case q.Contiguous():
            return outputs.contiguous(say, keys)
        case q.Picture():
            raise UnclearError(NO_PICTURE, code="no_picture")
    assert_never(output)
