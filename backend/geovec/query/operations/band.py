"""Which band a measure falls in."""

from typing import Any, Literal, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import model_validator

from geovec.geometry.frame import as_array
from geovec.query.evaluation.evaluator import Evaluator
from geovec.query.evaluation.workspace import Keys
from geovec.query.nodes.node import Quantity
from geovec.query.nodes.operation import AnyMeasure, Labels, Measure
from geovec.query.scope import Scope
from geovec.query.units import Dimension
from geovec.query.wording.phrases import Phrases
from geovec.query.wording.text import quantity


class Band(Measure):
    """As in "by decade" (a `step` of 10), "under 1 acre, 1 to 5, and over 5" (`edges`). A band holds its lower edge."""

    kind: Literal["band"] = "band"
    measure: AnyMeasure
    edges: tuple[Quantity, ...] = ()
    step: Quantity | None = None

    @model_validator(mode="after")
    def _has_one_rule(self) -> Self:
        if bool(self.edges) == bool(self.step) or (self.step and self.step.value <= 0):
            raise ValueError("give `edges`, or a `step` above 0")
        return self

    @property
    def dimension(self) -> Dimension:
        return "text"

    @property
    def is_ordered(self) -> bool:
        return True

    @property
    def takes_tables(self) -> bool:
        return True

    def check(self, scope: Scope) -> None:
        for amount in self.edges or () if self.measure.dimension == "date" else filter(None, (*self.edges, self.step)):
            self.measure.check_limit(amount, scope)

    def evaluate(self, evaluator: Evaluator, keys: Keys) -> NDArray[Any]:
        return self.labels(evaluator, keys).shown

    def labels(self, evaluator: Evaluator, keys: Keys) -> Labels:
        values = evaluator.numbers(self.measure, keys)
        edges = sorted(self.edges, key=lambda edge: edge.si)
        if step := self.step:
            is_date = self.measure.dimension == "date"
            values, size = self.measure.comparable(evaluator, values, Quantity(value=2000) if is_date else step)
            numbers = np.floor(values / (step.value if is_date else size) + 1e-9)
        else:
            reached = [np.greater_equal(*self.measure.comparable(evaluator, values, edge)) for edge in edges]
            numbers = np.sum(reached, axis=0) + 0 * values

        def name(number: int) -> str:
            if step:
                low, high = (step.model_copy(update={"value": step.value * n}) for n in (number, number + 1))
            elif number in (0, len(edges)):
                return f"{_plain(edges[-1])} and over" if number else f"under {_plain(edges[0])}"
            else:
                low, high = edges[number - 1 : number + 1]
            return f"{_plain(low)} to under {_plain(high)}"

        bands, band = np.unique(numbers, return_inverse=True)
        identities = as_array([f"{at:09}" if np.isfinite(one) else "" for at, one in enumerate(bands.tolist())])
        names = as_array([name(int(one)) if np.isfinite(one) else "" for one in bands.tolist()])
        return Labels(np.arange(len(keys)), identities[band], names[band])

    def noun(self, say: Phrases) -> str:
        return f"band of {self.measure.noun(say)}"


def _plain(amount: Quantity) -> str:
    return quantity(amount, grouped=amount.value > 9999 or bool(amount.unit))
