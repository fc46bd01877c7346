"""In "a pool permit that is open", both tests are of one row."""

from geovec.query import schema as q
from geovec.query.reader.mentions.names import identifier_stems
from geovec.query.reader.mentions.words import name_stems


def on_the_same_row(conditions: list[q.Condition], question: str) -> list[q.Condition]:
    """Unless the rows are named twice, as in "a pool permit and an open permit"."""
    joined: list[q.Condition] = []
    for condition in conditions:
        before, rows = _rows(joined[-1]) if joined else None, _rows(condition)
        if before and rows and _can_be_one(before, rows) and _is_named_once(rows.layer or "", question):
            joined[-1] = q.Linked(to=before.model_copy(update={"where": (*before.where, *rows.where)}))
        else:
            joined.append(condition)
    return joined


def _rows(condition: q.Condition) -> q.Features | None:
    if isinstance(condition, q.Linked) and not condition.to.rank:
        return condition.to
    if isinstance(condition, q.Compare) and isinstance(condition.measure, q.RecordValue):
        of_row = condition.model_copy(update={"measure": condition.measure.measure})
        return (
            q.Features(layer=condition.measure.table, where=(of_row,))
            if isinstance(condition.value, q.Quantity)
            else None
        )
    return None


def _can_be_one(first: q.Features, second: q.Features) -> bool:
    """No row has two values in one field."""
    fields = [one.field for one in (*first.where, *second.where) if isinstance(one, q.FieldIs)]
    return first.layer == second.layer and len(set(fields)) == len(fields)


def _is_named_once(table: str, question: str) -> bool:
    return name_stems(question).count(("", *identifier_stems(table))[-1]) <= 1
