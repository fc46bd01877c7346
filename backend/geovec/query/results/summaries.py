"""Counts, totals and averages, overall or by category."""

from collections import defaultdict
from typing import Any

import numpy as np
import shapely

from geovec.geometry.frame import Geometries
from geovec.query import schema as q
from geovec.query.askback import UnclearError
from geovec.query.evaluation.land import clipped, ground_area, sizes_counted_once
from geovec.query.evaluation.spatial_joins import Batch, Target
from geovec.query.evaluation.workspace import Keys
from geovec.query.nodes.operation import Note
from geovec.query.results.outputs import Result, how_many
from geovec.query.results.table import heading
from geovec.query.wording.amounts import is_known
from geovec.query.wording.statements import NAMED_IN_TEXT, Outcome, Statements
from geovec.query.wording.text import join, sentence
from geovec.rules.numbers import as_text

MAX_CATEGORIES = 2000
NONE = "(none)"
STATISTICS: dict[str, Any] = {
    "total": np.sum,
    "mean": np.mean,
    "median": np.median,
    "minimum": np.min,
    "maximum": np.max,
}


def count(say: Statements, subject: q.Features, output: q.Count, keys: Keys) -> Result:
    text = how_many(say, subject, len(keys))
    if output.by is None or not len(keys):
        return Result(sentence(text), keys, len(keys))
    counts = {name: len(members) for name, members in _categories(say, output.by, keys).items()}
    names = sorted(counts, key=lambda name: -counts[name])
    text += f"; by {output.by.noun(say)}: {_first_few([f'{name} ({counts[name]:,})' for name in names])}"
    breakdown: dict[str, list[Any]] = {_title(say, output.by): names, "count": [counts[name] for name in names]}
    return Result(sentence(text), keys, len(keys), breakdown=breakdown, notes=_straddling(say, output.by, keys))


def summary(outcome: Outcome, output: q.Summary) -> Result:
    say, keys, measure = outcome.say, outcome.found.keys, output.measure
    if not is_known(value := _statistic(say, output, keys)):
        raise UnclearError(f"None of them has a {measure.noun(say)}, so there is no {output.statistic}.")
    text = f"the {output.statistic} {measure.noun(say)} is {_written(say, output, value)}"
    blanks = int(np.isnan(say.evaluator.numbers(measure, keys)).sum()) if measure.per_row else 0
    text += f", for {say.counted(len(keys) - blanks, outcome.query.subject)}"
    if output.statistic == "total" and (beside := measure.beside(outcome)):
        text += f"; {beside}"
    if output.by is None:
        return Result(sentence(text), keys, value)
    split = _split_totals(say, output, keys)
    categories = {} if split else _categories(say, output.by, keys)
    found = split or {name: (len(members), _statistic(say, output, members)) for name, members in categories.items()}
    names = sorted(found, key=lambda name: -np.nan_to_num(found[name][1]))
    parts = [f"{name} ({_written(say, output, found[name][1])})" for name in names]
    breakdown: dict[str, list[Any]] = {
        _title(say, output.by): names,
        "count": [found[name][0] for name in names],
        f"{output.statistic} {heading(say, measure)}": say.amounts.cells(
            np.array([found[name][1] for name in names]), measure.dimension
        ),
    }
    text = sentence(f"{text}; by {output.by.noun(say)}: {_first_few(parts)}")
    return Result(text, keys, value, breakdown=breakdown, notes=[] if split else _straddling(say, output.by, keys))


def _written(say: Statements, output: q.Summary, value: float) -> str:
    """A mean has more digits than any of its values."""
    return say.write(
        float(f"{value:.{4 if abs(value) >= 1 else 8}f}") if output.statistic == "mean" else value, output.measure
    )


def _split_totals(say: Statements, output: q.Summary, keys: Keys) -> dict[str, tuple[int, float]]:
    """For a size by another layer's zones: how many features reach into each, and the size of their parts."""
    by, evaluator, workspace = output.by, say.evaluator, say.workspace
    extent = output.measure.extent(evaluator, keys)
    if not (extent and output.statistic == "total" and output.measure.dimension != "share"):
        return {}
    if not (isinstance(by, q.FieldValue) and by.is_looked_up(evaluator, keys)):
        return {}
    zones = evaluator.target(q.Features(layer=by.layer))
    if zones.dimensions != {2}:
        return {}
    rows = zones.in_rows.keys
    texts = workspace.column(workspace.layer(by.layer), by.field).texts[workspace.rows(rows)]
    members: dict[str, list[int]] = defaultdict(list)
    for key, shares in zip(keys.tolist(), by.shares(evaluator, keys), strict=True):
        for name in [*shares, *[NONE] * (sum(shares.values()) < 1 - 1e-6)]:
            members[name].append(key)
    _check_number(say, by, len(members))

    def total(name: str) -> float:
        zone = Target(workspace, rows[texts != ""] if name == NONE else rows[texts == name])

        def land(batch: Batch) -> Geometries:
            whole = extent(batch)
            inside = clipped(batch._replace(shapes=whole), [(zone, 0.0)])
            return shapely.difference(whole, inside) if name == NONE else inside

        return float(sizes_counted_once(workspace, np.array(members[name]), land).sum())

    return {name: (len(found), size) for name, found in members.items() if (size := total(name)) > 0.01}


def _straddling(say: Statements, by: q.Measure, keys: Keys) -> list[Note]:
    if not (isinstance(by, q.FieldValue) and by.is_looked_up(say.evaluator, keys)):
        return []
    several = keys[[len(shares) > 1 for shares in by.shares(say.evaluator, keys)]]
    text = (
        f"these lie under several values of {by.field}, and count under the one that covers most: {say.names(several)}"
    )
    return [Note("straddling", text)] * bool(len(several))


def with_overall(say: Statements, subject: q.Features, output: q.Values, result: Result) -> Result:
    """Several selected parcels may be meant as one site, so their area in all, or their shortest gap, is added."""
    measure, *others = output.measures
    gap = isinstance(measure, q.Distance) and measure.between != "centres"
    if others or subject.source != "selection" or len(result.keys) < 2:
        return result
    if gap or measure.dimension in ("area", "share"):
        value = _statistic(say, q.Summary(statistic="minimum" if gap else "total", measure=measure), result.keys)
        if is_known(value):
            result.value = value
            result.text += f" {'The shortest is' if gap else 'Taken together, it is'} {say.write(value, measure)}."
    return result


def _statistic(say: Statements, output: q.Summary, keys: Keys) -> float:
    measure, workspace = output.measure, say.workspace
    if output.statistic == "total":
        if extent := measure.extent(say.evaluator, keys):
            size = sizes_counted_once(workspace, keys, extent).sum()
            return float(size / np.float64(ground_area(workspace, keys)) if measure.dimension == "share" else size)
        if (total := measure.total(say.evaluator, keys)) is not None:
            return total
    values = say.evaluator.numbers(measure, keys)
    known = values[np.isfinite(values)]
    return float(STATISTICS[output.statistic](known)) if len(known) else np.nan


def _categories(say: Statements, by: q.Measure, keys: Keys) -> dict[str, Keys]:
    """A street whose segments differ in the field is in each of their categories, with those segments."""
    workspace = say.workspace
    by_segment = by.per_row and workspace.is_joined(keys).any() and workspace.dimensions(keys) == {1}
    keys = workspace.split(keys)[1] if by_segment else keys
    texts = [as_text(value) or NONE for value in say.evaluator.measure(by, keys).tolist()]
    names, category = np.unique(texts, return_inverse=True)
    _check_number(say, by, len(names))
    members = {name: keys[category == index] for index, name in enumerate(names.tolist())}
    return {name: workspace.joined(rows) for name, rows in members.items()} if by_segment else members


def _check_number(say: Statements, by: q.Measure, categories: int) -> None:
    if categories > MAX_CATEGORIES:
        raise UnclearError(
            f"{by.noun(say)} has {categories:,} values; group by a field with at most {MAX_CATEGORIES:,}."
        )


def _title(say: Statements, by: q.Measure) -> str:
    """A first column called `id` would pass for the features' ids."""
    title = by.field if isinstance(by, q.FieldValue) else by.noun(say)
    return f"{title} (field)" if title.lower() in ("id", "count") else title


def _first_few(parts: list[str]) -> str:
    return join(parts[:NAMED_IN_TEXT] + [f"{len(parts) - NAMED_IN_TEXT:,} more"] * (len(parts) > NAMED_IN_TEXT))
