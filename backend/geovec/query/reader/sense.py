"""Refuses a query that nobody would ask, since it can only come from a misreading."""

from collections.abc import Iterator
from itertools import combinations

from geovec.query import schema as q
from geovec.query.catalogue import Catalogue
from geovec.rules.roles import FieldRole

LAST_YEAR = 9999
ABOVE, BELOW = (">", ">="), ("<", "<=")


def nonsense(query: q.Query, catalogue: Catalogue) -> str | None:
    return next((fault for one in query.each() for fault in _faults(one, catalogue)), None)


def _faults(query: q.Query, catalogue: Catalogue) -> Iterator[str]:
    subject = query.subject
    is_one = subject.single or len(subject.letters) == 1
    if is_one and subject.rank and not subject.layer:
        yield "it ranks a single parcel"
    targets = [getattr(node, "to", None) for node in query.output.walk()]
    if is_one and subject in targets:
        yield "it measures a parcel against itself"
    for node in query.walk():
        if isinstance(node, q.Compare) and node.measure == node.value:
            yield "it compares a measure with itself"
        if isinstance(node, q.Compare) and _sets_a_year_against_a_day(node, catalogue):
            yield "it sets a year against a date; give the year alone"
        if isinstance(node, q.Features):
            for first, second in combinations(node.where, 2):
                if _exclude(first, second, node, catalogue) or _exclude(second, first, node, catalogue):
                    yield "two of its conditions exclude each other"


def _sets_a_year_against_a_day(compare: q.Compare, catalogue: Catalogue) -> bool:
    field = catalogue.field(None, getattr(compare.measure, "field", ""))
    is_year = field is not None and field.role is FieldRole.YEAR_BUILT and field.kind == "number"
    return is_year and isinstance(compare.value, q.Quantity) and compare.value.value > LAST_YEAR


def _exclude(one: q.Condition, other: q.Condition, owner: q.Features, catalogue: Catalogue) -> bool:
    if isinstance(one, q.Not):
        return one.condition == other
    if isinstance(one, q.FieldIs) and isinstance(other, q.FieldIs) and one.field == other.field:
        field = catalogue.field(owner.layer, one.field)
        holds_several = field and any("," in value or ";" in value for value in field.values)
        return not (one.like or other.like or holds_several) and set(one.values).isdisjoint(other.values)
    if isinstance(one, q.Compare) and isinstance(other, q.Compare) and one.measure == other.measure:
        low, high = one.value, other.value
        if isinstance(low, q.Quantity) and isinstance(high, q.Quantity) and bool(low.unit) == bool(high.unit):
            return one.op in ABOVE and other.op in BELOW and low.si > high.si
    return False
