"""The results table: one row for each feature, with the values that the question turns on."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from geovec.query import schema as q
from geovec.query.evaluation.measures import takes_from_elsewhere
from geovec.query.evaluation.workspace import Keys
from geovec.query.results.wording.statements import Statements
from geovec.query.structure import dimension, own_conditions
from geovec.query.units import UNITS

FINE_UNITS = ("m", "ft", "yd", "m2", "ft2", "yd2", "percent")


def heading(say: Statements, measure: q.Measure) -> str:
    unit = say.amounts.unit(dimension(measure))
    return say.noun(measure) + (f" ({UNITS[unit].label})" if unit else "")


def cells(say: Statements, measure: q.Measure, values: NDArray[Any]) -> list[Any]:
    if values.dtype == object:
        return [value or None for value in values.tolist()]
    unit = say.amounts.unit(dimension(measure))
    decimals = 2 if unit in FINE_UNITS else 4 if unit else 6
    numbers = values / (UNITS[unit].si if unit else 1.0)
    # Rounding scales a number up and down again, which would blur a large one.
    small = np.abs(numbers) < 1e9
    numbers[small] = numbers[small].round(decimals)
    shown = numbers.astype(object)
    shown[~np.isfinite(numbers)] = None
    if not unit:
        whole = np.isfinite(numbers) & (numbers == np.floor(numbers))
        shown[whole] = list(map(int, shown[whole]))
    return shown.tolist()


def table_measures(say: Statements, query: q.Query) -> list[q.Measure]:
    subject, output = query.subject, query.output
    measures: list[q.Measure] = list(output.measures) if isinstance(output, q.Values) else []
    if isinstance(output, q.Summary):
        measures.append(output.measure)
    if isinstance(output, q.Groups):
        measures.append(q.Shape(name="area"))
    if subject.rank:
        by = subject.rank.by
        measures += [by, *(criterion.measure for criterion in (by.criteria if isinstance(by, q.Score) else ()))]
    return list(dict.fromkeys([*measures, *say.shown_measures(own_conditions(query), subject)]))


def feature_table(say: Statements, query: q.Query, keys: Keys) -> dict[str, list[Any]]:
    """Columns by their headings. The first holds the ids."""
    columns: dict[str, list[Any]] = {"id": say.workspace.ids(keys)}
    others = any(layer is not say.workspace.parcels for layer, *_ in say.workspace.by_layer(keys))
    if others or query.subject.source == "selection":
        columns["name"] = [say.letters.get(key) or say.own_name(key) or None for key in keys.tolist()]
    for measure in table_measures(say, query):
        title = heading(say, measure)
        title = f"{title} (field)" if title.lower() in ("id", "name") else title
        if isinstance(measure, q.FieldValue) and takes_from_elsewhere(say.evaluator, measure, keys):
            columns[title] = say.split(measure, keys)
        else:
            columns[title] = cells(say, measure, say.evaluator.measure(measure, keys))
    return columns
