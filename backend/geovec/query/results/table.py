"""The results table: one row for each feature, with the values that the question turns on."""

from typing import Any

from geovec.query import schema as q
from geovec.query.evaluation.workspace import Keys
from geovec.query.wording.statements import Outcome, Statements


def heading(say: Statements, measure: q.Measure, statistic: str = "") -> str:
    unit = say.amounts.label(measure.dimension)
    return (measure.summarised(say, statistic) if statistic else measure.noun(say)) + (f" ({unit})" if unit else "")


def feature_table(outcome: Outcome, keys: Keys) -> dict[str, list[Any]]:
    """Columns by their headings. The first holds the ids."""
    say, query = outcome.say, outcome.query
    columns: dict[str, list[Any]] = {"id": say.workspace.ids(keys)}
    others = any(layer is not say.workspace.parcels for layer, *_ in say.workspace.by_layer(keys))
    if others or query.subject.source == "selection":
        columns["name"] = [say.letters.get(key) or say.workspace.own_name(key) or None for key in keys.tolist()]
    for measure in outcome.measures:
        title = heading(say, measure)
        title = f"{title} (field)" if title.lower() in ("id", "name") else title
        columns[title] = measure.cells(say, keys)
    return columns
