"""For a table's row, something about the parcel that it belongs to."""

from collections.abc import Iterable
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from geovec.geometry.frame import Floats, Rows
from geovec.query.askback import UnclearError
from geovec.query.evaluation.evaluator import Evaluator
from geovec.query.evaluation.workspace import Keys
from geovec.query.nodes.features import Features
from geovec.query.nodes.node import Quantity
from geovec.query.nodes.operation import AnyMeasure, Fetch, Measure
from geovec.query.operations.records import Linked, linked_pairs
from geovec.query.scope import Scope
from geovec.query.units import Dimension
from geovec.query.wording.phrases import Phrases


class ParcelValue(Measure):
    """As in "permits, with their addresses", "permits by ward". A row that belongs to several parcels has none."""

    kind: Literal["of_parcel"] = "of_parcel"
    measure: AnyMeasure

    @property
    def dimension(self) -> Dimension:
        return self.measure.dimension

    @property
    def said_of(self) -> Features:
        return Features()

    @property
    def takes_tables(self) -> bool:
        return True

    @property
    def is_ordered(self) -> bool:
        return self.measure.is_ordered

    def check(self, scope: Scope) -> None:
        if scope.kinds() != {"table"}:
            raise UnclearError("Only a table's rows belong to a parcel; ask about the parcels themselves.")

    def fields(self, scope: Scope) -> Iterable[tuple[str, str]]:
        return Linked(to=Features()).fields(scope)

    def fetches(self, scope: Scope) -> Iterable[Fetch]:
        return Linked(to=Features()).fetches(scope)

    def _pairs(self, evaluator: Evaluator, keys: Keys) -> tuple[Rows, Keys]:
        own, parcels = linked_pairs(evaluator, Features(), keys)
        has_one = np.bincount(own, minlength=len(keys))[own] == 1
        return own[has_one], parcels[has_one]

    def evaluate(self, evaluator: Evaluator, keys: Keys) -> NDArray[Any]:
        own, parcels = self._pairs(evaluator, keys)
        distinct, parcel = np.unique(parcels, return_inverse=True)
        values = evaluator.measure(self.measure, distinct)
        found = np.full(len(keys), "" if values.dtype == object else np.nan, dtype=values.dtype)
        found[own] = values[parcel]
        return found

    def total(self, evaluator: Evaluator, keys: Keys) -> float:
        raise UnclearError("A parcel would count once for each of its rows; ask about the parcels that have such rows.")

    def comparable(self, evaluator: Evaluator, values: Floats, amount: Quantity) -> tuple[Floats, float]:
        return self.measure.comparable(evaluator, values, amount)

    def check_limit(self, amount: Quantity, scope: Scope) -> None:
        self.measure.check_limit(amount, Scope(scope.catalogue, self.said_of))

    def noun(self, say: Phrases) -> str:
        return f"parcel's {self.measure.noun(say)}"
