"""A related table: its values for a parcel, and whether a parcel has such a row."""

from collections.abc import Iterable
from typing import Any, Literal, cast

import numpy as np
from numpy.typing import NDArray

from geovec.geometry.frame import Floats, Mask, Rows, as_array, places_in
from geovec.geometry.records import Records
from geovec.query.askback import UnclearError
from geovec.query.evaluation.evaluator import NO, YES, Evaluator, known_sum
from geovec.query.evaluation.workspace import Keys
from geovec.query.nodes.features import Features
from geovec.query.nodes.node import Quantity
from geovec.query.nodes.operation import AnyMeasure, Condition, Fetch, Labels, Measure
from geovec.query.operations.field_value import ADDITIVE, FieldValue
from geovec.query.scope import Scope
from geovec.query.units import Dimension
from geovec.query.wording.amounts import iso_date
from geovec.query.wording.phrases import Phrases
from geovec.query.wording.statements import Statements
from geovec.query.wording.text import Clause
from geovec.rules.joins import Join
from geovec.rules.numbers import as_text


class RecordValue(Measure):
    """As in "its owner, from the roll" or "its district's minimum lot size": `measure` is taken of a table's rows.

    A feature meets a comparison if any of its rows does. Values and areas on several rows add up.
    """

    kind: Literal["record"] = "record"
    table: str
    measure: AnyMeasure

    @property
    def dimension(self) -> Dimension:
        return self.measure.dimension

    @property
    def said_of(self) -> Features:
        return Features(layer=self.table)

    def fields(self, scope: Scope) -> Iterable[tuple[str, str]]:
        return join_fields(scope, self.table)

    def fetches(self, scope: Scope) -> Iterable[Fetch]:
        return [Fetch(self.table, Features()), Fetch(join_of(scope, self.table).layer, scope.owner)]

    def records(self, evaluator: Evaluator, keys: Keys) -> tuple[Rows, Keys, Measure]:
        return *related_rows(evaluator, self.table, keys), self.measure

    def evaluate(self, evaluator: Evaluator, keys: Keys) -> NDArray[Any]:
        """Where a feature's rows have several values, they are all given as text."""
        own, rows, _ = self.records(evaluator, keys)
        values = evaluator.measure(self.measure, rows)
        if values.dtype != object:
            numbers, differ = self._of_rows(evaluator, own, values, len(keys))
            if not differ.any():
                return numbers
        spell = iso_date if self.dimension == "date" else as_text
        texts: list[dict[str, None]] = [{} for _ in keys]
        for index, value in zip(own.tolist(), values.tolist(), strict=True):
            texts[index][spell(value) if as_text(value) else ""] = None
        return as_array(["; ".join(filter(None, each)) for each in texts])

    def numeric(self, evaluator: Evaluator, keys: Keys) -> Floats:
        own, rows, _ = self.records(evaluator, keys)
        numbers, differ = self._of_rows(evaluator, own, evaluator.numbers(self.measure, rows), len(keys))
        return np.where(differ, np.nan, numbers)

    def _of_rows(self, evaluator: Evaluator, own: Rows, values: Floats, count: int) -> tuple[Floats, Mask]:
        """Each feature's value, and whether its rows leave it with several. Of dates it has the latest."""
        workspace, (least, most) = evaluator.workspace, np.full((2, count), np.nan)
        np.fmin.at(least, own, values)
        np.fmax.at(most, own, values)
        if workspace.roles(workspace.layer(self.table)).of(getattr(self.measure, "field", "")) in ADDITIVE:
            return np.bincount(own, np.nan_to_num(values), count) + 0 * most, np.zeros(count, dtype=bool)
        return most, (least < most) & (self.dimension != "date")

    def labels(self, evaluator: Evaluator, keys: Keys) -> Labels:
        own, rows, _ = self.records(evaluator, keys)
        found, without = self.measure.labels(evaluator, rows), np.setdiff1d(np.arange(len(keys)), own)
        blank = np.full(len(without), "", dtype=object)
        return Labels(
            np.append(own[found.own], without), np.append(found.identity, blank), np.append(found.shown, blank)
        )

    @property
    def is_ordered(self) -> bool:
        return self.measure.is_ordered

    def total(self, evaluator: Evaluator, keys: Keys) -> float:
        return known_sum(evaluator.numbers(self.measure, np.unique(self.records(evaluator, keys)[1])))

    def comparable(self, evaluator: Evaluator, values: Floats, amount: Quantity) -> tuple[Floats, float]:
        return self.measure.comparable(evaluator, values, amount)

    def check_limit(self, amount: Quantity, scope: Scope) -> None:
        self.measure.check_limit(amount, Scope(scope.catalogue, self.said_of))

    def check_unit(self, scope: Scope, wanted: Dimension) -> None:
        self.measure.check_unit(Scope(scope.catalogue, self.said_of), wanted)

    def noun(self, say: Phrases) -> str:
        return f"{self.measure.noun(say)} in {self.table}"

    def comparison(self, say: Phrases, op: str, value: Quantity | Features) -> Clause:
        verb, rest = self.measure.comparison(say, op, value)
        return Clause(verb, f"{rest} in {self.table}")

    def written(self, say: Statements, value: float) -> str:
        return self.measure.written(say, value)

    def fact(self, say: Statements, key: int, amount: str) -> str:
        return f"in {self.table}, {say.name(key)} has {self.measure.noun(say)} {amount}"


class Linked(Condition):
    """As in "with a demolition permit"; or, said of a table's rows, "of A"."""

    kind: Literal["linked"] = "linked"
    to: Features

    @property
    def takes_tables(self) -> bool:
        return True

    def fields(self, scope: Scope) -> Iterable[tuple[str, str]]:
        return join_fields(scope, table_between(scope, self.to))

    def fetches(self, scope: Scope) -> Iterable[Fetch]:
        around = self.to if "table" in scope.kinds() else scope.owner
        return [Fetch(join_of(scope, table_between(scope, self.to)).layer, around)]

    def evaluate(self, evaluator: Evaluator, keys: Keys) -> Floats:
        table = evaluator.workspace.layer(self.to.layer)
        if self.to != Features(layer=table.name, where=self.to.where) or table.kind != "table":
            return (np.bincount(linked_pairs(evaluator, self.to, keys)[0], minlength=len(keys)) > 0).astype(float)
        own, rows = related_rows(evaluator, table.name, keys)
        of_rows = np.min([np.full(len(rows), YES), *(evaluator.truth(one, rows) for one in self.to.where)], axis=0)
        truth = np.full(len(keys), NO)
        np.maximum.at(truth, own, of_rows)
        return truth

    def phrase(self, say: Phrases, owner: Features, plural: bool, negated: bool) -> str:
        if "table" in Scope(say.catalogue, owner).kinds():
            return Clause("belong", f"to {say.target(self.to)}").said(plural, negated)
        return Clause("have", f"a row in {say.target(self.to)}").said(plural, negated)


def table_between(scope: Scope, to: Features) -> str:
    tables = [scope.layers(one)[0] for one in (scope.owner, to) if "table" in scope.kinds(one)]
    if len(tables) != 1:
        raise UnclearError("Only a table's rows are linked to features; name one table, and the parcels.")
    return tables[0]


def join_of(scope: Scope, table: str) -> Join:
    layer = scope.catalogue.layer(table)
    if layer is None or layer.kind != "table":
        raise UnclearError(f"There is no table '{table}'; add it.")
    if layer.join is None:
        remedy = f"give --join {table}:FIELD=PARCEL_FIELD, or add a relation to the QGIS project"
        raise UnclearError(f"GeoVec cannot tell how '{table}' relates to the parcels; {remedy}.", code="no_join")
    return layer.join


def join_fields(scope: Scope, table: str) -> list[tuple[str, str]]:
    found = join_of(scope, table)
    return [(table, found.field), (found.layer, found.to_field)]


def related_rows(evaluator: Evaluator, table: str, keys: Keys) -> tuple[Rows, Keys]:
    """Pairs of a feature's index and a row of the table. Rules for zones go by the zone that covers most of it."""
    workspace = evaluator.workspace
    records = cast(Records, workspace.layer(table))
    _, layer, field = cast(Join, records.join)
    column, key = workspace.column(workspace.layer(layer), field), FieldValue(field=field, layer=layer)
    if key.is_looked_up(evaluator, keys):
        key_of = dict(zip(column.shown.tolist(), column.keys.tolist(), strict=True))
        own = np.arange(len(keys))
        texts = [key_of.get(next(iter(shares), ""), "") for shares in key.shares(evaluator, keys)]
    else:
        own, parts = workspace.split(keys)
        texts = column.keys[workspace.rows(parts)].tolist()
    found, size = [records.rows_by_key.get(text, ()) for text in texts], max(len(records), 1)
    rows = np.array([row for each in found for row in each], dtype=np.int64)
    own, rows = np.divmod(np.unique(np.repeat(own, list(map(len, found))) * size + rows), size)
    return own, workspace.keys_of(records, rows)


def linked_pairs(evaluator: Evaluator, to: Features, keys: Keys) -> tuple[Rows, Keys]:
    """Pairs of an index in `keys` and one of `to`, whichever of the two are a table's rows."""
    workspace, others = evaluator.workspace, evaluator.target(to).keys
    if not (len(keys) and len(others)):
        return np.arange(0), others[:0]
    layer = workspace.locate(int(keys[0]))[0]
    if layer.kind != "table":
        own, rows = related_rows(evaluator, workspace.locate(int(others[0]))[0].name, keys)
        return own[np.isin(rows, others)], rows[np.isin(rows, others)]
    other, rows = related_rows(evaluator, layer.name, others)
    wanted = np.isin(rows, keys)
    return places_in(keys, rows[wanted]), others[other[wanted]]
