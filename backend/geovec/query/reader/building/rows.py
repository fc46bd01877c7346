"""A table's rows: which tests are of one row, and which are of the parcel that a row belongs to."""

from geovec.query import schema as q
from geovec.query.catalogue import LayerInfo
from geovec.query.reader.building.relations import TOWARDS
from geovec.query.reader.building.resolver import Resolver
from geovec.query.reader.mentions.names import identifier_stems
from geovec.query.reader.mentions.words import name_stems
from geovec.query.reader.network.grammar import COMPARISONS, RELATIONS, SHAPES, Tree
from geovec.rules.roles import FieldRole

ON_THE_GROUND = {*TOWARDS, *SHAPES.split(), "walk", "coverage", "slope", "elevation"}


def _table_of(subject: q.Features, names: Resolver) -> LayerInfo | None:
    table = names.catalogue.layer(subject.layer)
    return table if table and table.join and table.join.layer == names.catalogue.parcels else None


def measures_its_parcel(measure: Tree, subject: q.Features, names: Resolver) -> bool:
    """A permit has no address, ward or size, though its parcel has."""
    if not (table := _table_of(subject, names)):
        return False
    if mention := (measure.children[0] if measure.symbol == "lookup" else measure).mention:
        return bool(mention.referents) and names.referent(mention, table.name).layer != table.name
    return measure.symbol in ON_THE_GROUND or (measure.symbol == "owner" and not table.named(FieldRole.OWNER))


def tests_its_parcel(condition: Tree, subject: q.Features, names: Resolver) -> bool:
    """A permit is within a distance, or in a zone, if its parcel is."""
    if not (table := _table_of(subject, names)):
        return False
    if condition.symbol in (*COMPARISONS.split(), "between"):
        return measures_its_parcel(condition.children[0], subject, names)
    if condition.symbol not in RELATIONS.split():
        return False
    target = condition.children[0].mention
    layer = names.referent(target, table.name).layer if target and target.referents else None
    is_of_parcels = layer in (None, names.catalogue.parcels)
    return condition.symbol not in ("in", "overlaps") if is_of_parcels else layer != table.name


def on_the_same_row(conditions: list[q.Condition], question: str) -> list[q.Condition]:
    """As in "a pool permit that is open", unless the rows are named twice: "a pool permit and an open permit"."""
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
