"""A field's value: the feature's own, or that of what it overlaps in another layer."""

from collections.abc import Iterable
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from geovec.geometry import predicates
from geovec.geometry.frame import Floats, Geometries, Rows
from geovec.geometry.layer import Layer
from geovec.geometry.parts import unite
from geovec.query.askback import Kept, Swap, UnclearError
from geovec.query.evaluation import relations
from geovec.query.evaluation.evaluator import Evaluator, known_sum
from geovec.query.evaluation.land import clipped, one_of_each_stack
from geovec.query.evaluation.spatial_joins import Batch, Target, batches, gather
from geovec.query.evaluation.workspace import Keys, Workspace
from geovec.query.nodes.features import Features
from geovec.query.nodes.node import Quantity
from geovec.query.nodes.operation import Fetch, Labels, Measure
from geovec.query.scope import USUAL_UNITS, Scope
from geovec.query.units import UNITS, Dimension, Unit, write_number
from geovec.query.wording.phrases import Phrases
from geovec.query.wording.statements import Outcome, Statements
from geovec.query.wording.text import COMPARISONS, Clause, join, quantity
from geovec.rules.numbers import YEARS, as_text
from geovec.rules.roles import YEAR, FieldRole

# Where the pieces of a parcel have different values of these, the parcel has their sum.
ADDITIVE = {
    *(FieldRole.LAND_VALUE, FieldRole.BUILDING_VALUE, FieldRole.TOTAL_VALUE),
    *(FieldRole.RECORDED_AREA, FieldRole.BUILDING_AREA, FieldRole.UNITS),
}
ALL = slice(None)

MONEY_ROLES = (FieldRole.SALE_PRICE, FieldRole.LAND_VALUE, FieldRole.BUILDING_VALUE, FieldRole.TOTAL_VALUE)


class FieldValue(Measure):
    """As in "its assessed value"; with `layer`, the value of what it overlaps there: "which ward is it in".

    With `unit`, its numbers are amounts of that, and can meet what is measured on the ground.
    """

    kind: Literal["field"] = "field"
    field: str
    layer: str | None = None
    unit: Unit | None = None

    @property
    def dimension(self) -> Dimension:
        """It may turn out to hold text."""
        return UNITS[self.unit].dimension if self.unit else "number"

    def fields(self, scope: Scope) -> Iterable[tuple[str, str]]:
        return [(layer, self.field) for layer in ([self.layer] if self.layer else scope.layers())]

    def fetches(self, scope: Scope) -> Iterable[Fetch]:
        return [Fetch(self.layer, scope.owner)] if self.layer else ()

    def evaluate(self, evaluator: Evaluator, keys: Keys) -> NDArray[Any]:
        return self._values(evaluator, keys, labelled=self.unit is None)

    def numeric(self, evaluator: Evaluator, keys: Keys) -> NDArray[Any]:
        return self._values(evaluator, keys, labelled=False)

    def _values(self, evaluator: Evaluator, keys: Keys, labelled: bool) -> NDArray[Any]:
        workspace = evaluator.workspace
        if self.is_looked_up(evaluator, keys):
            layer = workspace.layer(self.layer)
            stored = self._stored(workspace, layer, labelled)
            by_text = dict(zip(workspace.column(layer, self.field).shown.tolist(), stored.tolist(), strict=True))
            blank = "" if stored.dtype == object else np.nan
            return np.array(
                [by_text.get(next(iter(one), ""), blank) for one in self.shares(evaluator, keys)], stored.dtype
            )
        owner, rows = workspace.split(keys)
        values = self._of_rows(evaluator, rows, labelled)
        if len(rows) == len(keys):
            return values
        starts = np.searchsorted(owner, np.arange(len(keys) + 1))
        found = values[starts[:-1]]
        for index in np.flatnonzero(workspace.is_joined(keys)):
            layer = workspace.locate(int(keys[index]))[0]
            adds_up = workspace.roles(layer).of(self.field) in ADDITIVE
            found[index] = _of_feature(values[starts[index] : starts[index + 1]], adds_up)
        return found

    def labels(self, evaluator: Evaluator, keys: Keys) -> Labels:
        workspace = evaluator.workspace
        if self.is_looked_up(evaluator, keys):
            return super().labels(evaluator, keys)
        own, rows = workspace.split(keys)
        identity, shown = np.empty((2, len(rows)), dtype=object)
        for layer, positions, at in workspace.by_layer(rows):
            column, stored = workspace.column(layer, self.field), self._stored(workspace, layer, True)[at]
            shown[positions] = stored if stored.dtype == object else np.where(np.isnan(stored), "", column.shown[at])
            is_name = workspace.roles(layer).of(self.field) is FieldRole.OWNER
            identity[positions] = column.names[at] if is_name else shown[positions]
        return Labels(own, identity, shown)

    @property
    def per_row(self) -> bool:
        return self.layer is None

    def _of_rows(self, evaluator: Evaluator, keys: Keys, labelled: bool) -> NDArray[Any]:
        workspace = evaluator.workspace
        layers = list(workspace.by_layer(keys))
        parts = [self._stored(workspace, layer, labelled, rows) for layer, _, rows in layers]
        numeric = all(values.dtype != object for values in parts)
        found = np.empty(len(keys), dtype=float if numeric else object)
        for values, (layer, positions, rows) in zip(parts, layers, strict=True):
            is_own = numeric or values.dtype == object
            found[positions] = values if is_own else workspace.column(layer, self.field).shown[rows]
        return found

    def _stored(self, workspace: Workspace, layer: Layer, labelled: bool, rows: Rows | slice = ALL) -> NDArray[Any]:
        """Numbers, or else texts. With `labelled`, codes are their labels."""
        column, roles = workspace.column(layer, self.field), workspace.roles(layer)
        if column.numbers is None or (labelled and column.labels):
            return column.shown[rows]
        numbers = column.numbers[rows]
        if roles.units.get(self.field) == YEAR:
            return np.where((numbers >= YEARS[0]) & (numbers <= YEARS[1]), numbers, np.nan)
        return numbers * UNITS[self.unit].si if self.unit else numbers

    def is_looked_up(self, evaluator: Evaluator, keys: Keys) -> bool:
        """Whether the values come from another layer than the features' own."""
        return bool(self.layer) and any(layer.name != self.layer for layer, *_ in evaluator.workspace.by_layer(keys))

    def shares(self, evaluator: Evaluator, keys: Keys) -> list[dict[str, float]]:
        """For each feature, the values that it overlaps in the other layer and its share under each, largest first."""
        shares: list[dict[str, float]] = [{} for _ in keys]
        for batch in batches(evaluator.workspace, keys):
            own, texts, pieces = self.pieces(evaluator, batch)
            parts = relations.fractions(pieces, batch.shapes[own])
            for position, text, part in zip(batch.positions[own], texts, parts.tolist(), strict=True):
                shares[position][text] = part
        return [dict(sorted(found.items(), key=lambda item: (-round(item[1], 9), item[0]))) for found in shares]

    def pieces(self, evaluator: Evaluator, batch: Batch) -> tuple[Rows, list[str], Geometries]:
        """The batch's shapes cut by the other layer's values: each piece's index in the batch, value and shape.

        The features of one value count together, so that one which is drawn twice adds nothing, and a zone that is
        stored in strips is no sliver.
        """
        workspace = evaluator.workspace
        layer = workspace.layer(self.layer)
        pairs = evaluator.target(Features(layer=self.layer)).in_rows.pairs(batch)
        texts = workspace.column(layer, self.field).shown[workspace.rows(pairs.keys)]
        pairs, texts = pairs.take(texts != ""), texts[texts != ""]
        values, value = np.unique(texts, return_inverse=True)
        found, group = np.unique(pairs.own * len(values) + value, return_inverse=True)
        own, value = np.divmod(found, max(len(values), 1))
        others = unite(group, pairs.shapes, len(found))
        real = predicates.overlapping(batch.shapes[own], others, workspace.tolerance)
        pieces = predicates.intersection(batch.shapes[own[real]], others[real], workspace.tolerance)
        return own[real], values[value[real]].tolist(), pieces

    def total(self, evaluator: Evaluator, keys: Keys) -> float:
        """Each feature counts once, however many rows repeat it, and however many of these lie on it."""
        workspace = evaluator.workspace
        if self.is_looked_up(evaluator, keys):
            return self._own().total(evaluator, self.sources(evaluator, keys))
        roles = {workspace.roles(layer).of(self.field) for layer, *_ in workspace.by_layer(keys)}
        if roles == {FieldRole.RECORDED_AREA}:
            return self._recorded_area(evaluator, keys)
        owner, rows = workspace.split(keys)
        values = evaluator.numbers(self._own(), rows)
        if workspace.dimensions(keys) == {1}:  # Segments of one length are not repeats.
            return known_sum(values)
        starts = np.searchsorted(owner, np.arange(len(keys) + 1))
        found = values[starts[:-1]]
        for index in np.flatnonzero(workspace.is_joined(keys)):
            found[index] = _of_feature(values[starts[index] : starts[index + 1]], adds_up=True)
        return known_sum(found)

    def _recorded_area(self, evaluator: Evaluator, keys: Keys) -> float:
        """Stacked parcels that each bear the whole lot's area have it once. Shares of it add up."""
        values = evaluator.numbers(self, keys)
        _, group, sizes = np.unique(values, return_inverse=True, return_counts=True)
        repeated = (sizes[group] > 1) & np.isfinite(values)
        kept = one_of_each_stack(evaluator.workspace, keys[repeated], values[repeated])
        return known_sum(values[~repeated | np.isin(keys, kept)])

    def beside(self, outcome: Outcome) -> str | None:
        """A census block that is only partly in the place still counts whole, so its share by area is given too."""
        say, subject, keys = outcome.say, outcome.query.subject, outcome.found.keys
        evaluator, workspace = say.evaluator, say.workspace
        if self.is_looked_up(evaluator, keys):
            regions, keys = [(Target(workspace, keys), 0.0)], self.sources(evaluator, keys)
        elif workspace.layer(subject.layer) is not workspace.parcels:
            found = filter(None, (condition.region() for condition in subject.where))
            regions = [(evaluator.target(features), buffer) for features, buffer in found]
        else:
            return None
        regions = [(target, buffer) for target, buffer in regions if buffer or target.dimensions == {2}]
        if not regions or workspace.dimensions(keys) != {2}:
            return None
        shares = gather(workspace, keys, lambda batch: relations.fractions(clipped(batch, regions), batch.shapes))
        shared = known_sum(shares * evaluator.numbers(self._own(), keys))
        each = f"each feature of {self.layer} that they overlap" if self.layer else "each"
        return f"{each} counts once, whole; shared out by area it is {write_number(shared)}"

    def _own(self) -> "FieldValue":
        return self.model_copy(update={"layer": None})

    def sources(self, evaluator: Evaluator, keys: Keys) -> Keys:
        """The features of the other layer that these overlap."""
        target = evaluator.target(Features(layer=self.layer))
        found = [relations.related_pairs("overlaps", target, one).keys for one in batches(evaluator.workspace, keys)]
        return np.unique(np.concatenate([keys[:0], *found]))

    def comparable(self, evaluator: Evaluator, values: Floats, amount: Quantity) -> tuple[Floats, float]:
        if self.unit:
            return values, amount.si
        workspace = evaluator.workspace
        known = {workspace.roles(layer).units.get(self.field) for layer in workspace.layers.values()}
        own = next((UNITS[unit] for unit in UNITS if unit in known), None) if amount.unit else None
        return values, amount.si / own.si if own else amount.value

    def check_limit(self, amount: Quantity, scope: Scope) -> None:
        if self.unit or amount.per:
            return super().check_limit(amount, scope)
        if amount.unit and amount.unit not in ("percent", "degree", "minute"):
            field = scope.catalogue.field(self._layer(scope), self.field)
            wanted = UNITS[amount.unit].dimension
            if not (field and field.unit in UNITS and UNITS[field.unit].dimension == wanted):
                raise self._which_unit(scope, wanted)
        return None

    def is_area(self, scope: Scope) -> bool:
        field = scope.catalogue.field(self._layer(scope), self.field)
        return bool(field and field.role in (FieldRole.RECORDED_AREA, FieldRole.BUILDING_AREA))

    def check_unit(self, scope: Scope, wanted: Dimension) -> None:
        if not self.unit and wanted in USUAL_UNITS:
            raise self._which_unit(scope, wanted)

    def _layer(self, scope: Scope) -> str:
        return self.layer or next(iter(scope.layers()), scope.catalogue.parcels)

    def _which_unit(self, scope: Scope, wanted: Dimension) -> UnclearError:
        swaps = [
            Swap(
                UNITS[unit].label,
                self,
                self.model_copy(update={"unit": unit}),
                Kept(layer=self._layer(scope), field=self.field, unit=unit),
            )
            for unit in USUAL_UNITS[wanted]
        ]
        return UnclearError(
            f"GeoVec does not know the unit of the field {self.field}. Which is it?", *swaps, code="no_unit"
        )

    def noun(self, say: Phrases) -> str:
        return f"{self.field} in {self.layer}" if self.layer else self.field

    def comparison(self, say: Phrases, op: str, value: Quantity | Features) -> Clause:
        limit = quantity(value, grouped=False) if isinstance(value, Quantity) else f"that of {say.target(value)}"
        return Clause("have", f"{self.noun(say)} {COMPARISONS[op]} {limit}")

    def written(self, say: Statements, value: float) -> str:
        if self.unit:
            return super().written(say, value)
        roles = [field.role for layer in say.catalogue.layers for field in layer.fields if field.name == self.field]
        # Any other number may be a year or an id, which takes no commas.
        return f"{value:,.15g}" if roles and roles[0] in MONEY_ROLES else as_text(float(f"{value:.15g}"))

    def fact(self, say: Statements, key: int, amount: str) -> str:
        keys = np.array([key])
        if self.is_looked_up(say.evaluator, keys):
            return f"in {self.layer}, {say.name(key)} has {self.field} {self.cells(say, keys)[0]}"
        return f"{say.name(key)} has {self.field} {amount}"

    def cells(self, say: Statements, keys: Keys) -> list[Any]:
        """Values from another layer come with their shares, where the feature lies under several or under part."""
        if not self.is_looked_up(say.evaluator, keys):
            return say.amounts.cells(say.evaluator.measure(self, keys), self.dimension, rounded=bool(self.unit))

        def worded(shares: dict[str, float]) -> list[str]:
            whole = len(shares) == 1 and max(shares.values()) > 0.995
            return [
                text if whole else f"{text} ({say.amounts.of_kind(part, 'share')})" for text, part in shares.items()
            ]

        return [join(worded(shares)) for shares in self.shares(say.evaluator, keys)]


def _of_feature(values: NDArray[Any], adds_up: bool) -> Any:
    """The value of a feature from those of its rows. Numbers that differ, and cannot be added, give none."""
    if values.dtype == object:
        return "; ".join(dict.fromkeys(filter(None, values.tolist())))
    known = values[np.isfinite(values)]
    if len(np.unique(known)) == 1:
        return known[0]
    return known_sum(known) if adds_up else np.nan
