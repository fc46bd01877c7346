"""Counts, totals and averages, overall or by category."""

from typing import Any

import numpy as np

from geovec.query import schema as q
from geovec.query.askback import UnclearError
from geovec.query.evaluation.land import areas_counted_once, ground_area
from geovec.query.evaluation.workspace import Keys
from geovec.query.results.outputs import Result, how_many
from geovec.query.results.table import heading
from geovec.query.wording.amounts import is_known
from geovec.query.wording.statements import NAMED_IN_TEXT, Statements
from geovec.query.wording.text import join, sentence
from geovec.rules.numbers import as_text

MAX_CATEGORIES = 2000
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
    return Result(sentence(text), keys, len(keys), breakdown=breakdown)


def summary(say: Statements, subject: q.Features, output: q.Summary, keys: Keys) -> Result:
    measure, value = output.measure, _statistic(say, output, keys)
    if not is_known(value):
        raise UnclearError(f"None of them has a {measure.noun(say)}, so there is no {output.statistic}.")
    text = f"the {output.statistic} {measure.noun(say)} is {say.write(value, measure)}"
    text += f", for {say.counted(len(keys), subject)}"
    if output.by is None:
        return Result(sentence(text), keys, value)
    categories = _categories(say, output.by, keys)
    found = {name: _statistic(say, output, members) for name, members in categories.items()}
    names = sorted(found, key=lambda name: -np.nan_to_num(found[name]))
    parts = [f"{name} ({say.write(found[name], measure)})" for name in names]
    breakdown: dict[str, list[Any]] = {
        _title(say, output.by): names,
        "count": [len(categories[name]) for name in names],
        f"{output.statistic} {heading(say, measure)}": say.amounts.cells(
            np.array([found[name] for name in names]), measure.dimension
        ),
    }
    return Result(sentence(f"{text}; by {output.by.noun(say)}: {_first_few(parts)}"), keys, value, breakdown=breakdown)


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
    if output.statistic == "total" and (extent := measure.extent(say.evaluator, keys)):
        area = areas_counted_once(workspace, keys, extent).sum()
        return float(area if measure.dimension == "area" else area / np.float64(ground_area(workspace, keys)))
    values = say.evaluator.numbers(measure, keys)
    known = values[np.isfinite(values)]
    return float(STATISTICS[output.statistic](known)) if len(known) else np.nan


def _categories(say: Statements, by: q.Measure, keys: Keys) -> dict[str, Keys]:
    texts = [as_text(value) or "(none)" for value in say.evaluator.measure(by, keys).tolist()]
    names, category = np.unique(texts, return_inverse=True)
    if len(names) > MAX_CATEGORIES:
        raise UnclearError(
            f"{by.noun(say)} has {len(names):,} values; group by a field with at most {MAX_CATEGORIES:,}."
        )
    return {name: keys[category == index] for index, name in enumerate(names.tolist())}


def _title(say: Statements, by: q.Measure) -> str:
    """A first column called `id` would pass for the features' ids."""
    title = by.field if isinstance(by, q.FieldValue) else by.noun(say)
    return f"{title} (field)" if title.lower() in ("id", "count") else title


def _first_few(parts: list[str]) -> str:
    return join(parts[:NAMED_IN_TEXT] + [f"{len(parts) - NAMED_IN_TEXT:,} more"] * (len(parts) > NAMED_IN_TEXT))
