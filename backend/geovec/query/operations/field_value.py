"""A field's value: the feature's own, or that of what it overlaps in another layer."""

from collections.abc import Iterable
from typing import Any, Literal

import numpy as np
import shapely
from numpy.typing import NDArray

from geovec.geometry import predicates
from geovec.geometry.frame import Geometries, Rows, as_array
from geovec.query.askback import UnclearError
from geovec.query.evaluation import relations
from geovec.query.evaluation.evaluator import Evaluator
from geovec.query.evaluation.spatial_joins import Batch, batches, unite
from geovec.query.evaluation.workspace import Keys
from geovec.query.nodes.features import Features
from geovec.query.nodes.node import Quantity
from geovec.query.nodes.operation import Fetch, Measure
from geovec.query.scope import Scope
from geovec.query.units import Dimension
from geovec.query.wording.phrases import Phrases
from geovec.query.wording.statements import Statements
from geovec.query.wording.text import COMPARISONS, Clause, join, quantity
from geovec.rules.numbers import as_text


class FieldValue(Measure):
    """As in "its assessed value"; with `layer`, the value of what it overlaps there: "which ward is it in"."""

    kind: Literal["field"] = "field"
    field: str
    layer: str | None = None

    @property
    def dimension(self) -> Dimension:
        """It may turn out to hold text."""
        return "number"

    def fields(self, scope: Scope) -> Iterable[tuple[str, str]]:
        return [(layer, self.field) for layer in ([self.layer] if self.layer else scope.layers())]

    def fetches(self, scope: Scope) -> Iterable[Fetch]:
        return [Fetch(self.layer, scope.owner)] if self.layer else ()

    def evaluate(self, evaluator: Evaluator, keys: Keys) -> NDArray[Any]:
        workspace = evaluator.workspace
        if self.is_looked_up(evaluator, keys):
            largest = as_array([next(iter(shares), "") for shares in self.shares(evaluator, keys)])
            if workspace.column(workspace.layer(self.layer), self.field).numbers is None:
                return largest
            return np.array([float(text or "nan") for text in largest])
        parts = [(workspace.column(layer, self.field), at, rows) for layer, at, rows in workspace.by_layer(keys)]
        numeric = all(values.numbers is not None for values, *_ in parts)
        found = np.empty(len(keys), dtype=float if numeric else object)
        for values, positions, rows in parts:
            found[positions] = values.numbers[rows] if numeric and values.numbers is not None else values.texts[rows]
        return found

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
        pairs = evaluator.target(Features(layer=self.layer)).pairs(batch)
        texts = workspace.column(layer, self.field).texts[workspace.rows(pairs.keys)]
        pairs, texts = pairs.take(texts != ""), texts[texts != ""]
        values, value = np.unique(texts, return_inverse=True)
        found, group = np.unique(pairs.own * len(values) + value, return_inverse=True)
        own, value = np.divmod(found, max(len(values), 1))
        others = unite(group, pairs.shapes, len(found))
        real = predicates.overlapping(batch.shapes[own], others, workspace.tolerance)
        pieces = shapely.intersection(batch.shapes[own[real]], others[real])
        return own[real], values[value[real]].tolist(), pieces

    def total(self, evaluator: Evaluator, keys: Keys) -> float | None:
        """Each feature of another layer counts once, however many of these lie on it."""
        if not self.is_looked_up(evaluator, keys):
            return None
        return float(np.nansum(evaluator.numbers(FieldValue(field=self.field), self.sources(evaluator, keys))))

    def sources(self, evaluator: Evaluator, keys: Keys) -> Keys:
        """The features of the other layer that these overlap."""
        target = evaluator.target(Features(layer=self.layer))
        found = [relations.related_pairs("overlaps", target, one).keys for one in batches(evaluator.workspace, keys)]
        return np.unique(np.concatenate([keys[:0], *found]))

    def limit(self, amount: Quantity) -> float:
        """A field's unit is not known, so its values are compared with the number as it was typed."""
        return amount.value

    def check_limit(self, amount: Quantity, scope: Scope) -> None:
        unit = amount.unit
        if unit and unit != "percent" and unit.rstrip("2") not in self.field.lower().replace("feet", "ft"):
            raise UnclearError(f"GeoVec does not know the unit of the field {self.field}; give the number alone.")

    def noun(self, say: Phrases) -> str:
        return f"{self.field} in {self.layer}" if self.layer else self.field

    def comparison(self, say: Phrases, op: str, value: Quantity | Features) -> Clause:
        limit = quantity(value, grouped=False) if isinstance(value, Quantity) else f"that of {say.target(value)}"
        return Clause("have", f"{self.noun(say)} {COMPARISONS[op]} {limit}")

    def written(self, say: Statements, value: float) -> str:
        return as_text(round(value, 4))

    def fact(self, say: Statements, key: int, amount: str) -> str:
        keys = np.array([key])
        if self.is_looked_up(say.evaluator, keys):
            return f"in {self.layer}, {say.name(key)} has {self.field} {self.cells(say, keys)[0]}"
        return f"{say.name(key)} has {self.field} {amount}"

    def cells(self, say: Statements, keys: Keys) -> list[Any]:
        """Values from another layer come with their shares, where the feature lies under several or under part."""
        if not self.is_looked_up(say.evaluator, keys):
            return super().cells(say, keys)

        def worded(shares: dict[str, float]) -> list[str]:
            whole = len(shares) == 1 and max(shares.values()) > 0.995
            return [
                text if whole else f"{text} ({say.amounts.of_kind(part, 'share')})" for text, part in shares.items()
            ]

        return [join(worded(shares)) for shares in self.shares(say.evaluator, keys)]
