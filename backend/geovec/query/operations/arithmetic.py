"""Sums, differences, products and ratios of measures."""

from typing import Literal

import numpy as np

from geovec.geometry.frame import Floats
from geovec.query.askback import UnclearError
from geovec.query.evaluation.evaluator import Evaluator
from geovec.query.evaluation.workspace import Keys
from geovec.query.nodes.node import Quantity
from geovec.query.nodes.operation import AnyMeasure, Measure
from geovec.query.scope import Scope
from geovec.query.units import UNITS, Dimension
from geovec.query.wording.phrases import Phrases
from geovec.query.wording.text import quantity

SIGNS = {"plus": "+", "minus": "−", "times": "×", "over": "÷"}
FUNCTIONS: dict[str, np.ufunc] = {"plus": np.add, "minus": np.subtract, "times": np.multiply, "over": np.divide}
PLAIN = ("number", "count", "share")
ON_GROUND = ("length", "area", "share", "slope")
RATIOS: dict[tuple[str, str], Dimension] = {
    **{(plain, "area"): "per_area" for plain in PLAIN},
    **{(plain, "length"): "per_length" for plain in PLAIN},
    ("area", "length"): "length",
}


class Arithmetic(Measure):
    """As in "land value per acre", "twice its frontage". A ratio with nothing below is unknown."""

    kind: Literal["arithmetic"] = "arithmetic"
    op: Literal["plus", "minus", "times", "over"]
    left: AnyMeasure | Quantity
    right: AnyMeasure | Quantity

    @property
    def dimension(self) -> Dimension:
        return self._dimension() or "number"

    def _dimension(self) -> Dimension | None:
        left, right = _dimension_of(self.left), _dimension_of(self.right)
        if {left, right} & {"text", "date", "time"}:
            return "number" if (left, self.op, right) == ("date", "minus", "date") else None  # Days.
        if self.op in ("plus", "minus"):
            return left if left == right else "number" if {left, right} == {"number", "count"} else None
        if right in PLAIN:
            return "number" if left == "count" or (left == "share" and right != "share") else left
        if self.op == "times":
            return right if left in PLAIN else "area" if left == right == "length" else None
        return "number" if left == right else RATIOS.get((left, right))

    def check(self, scope: Scope) -> None:
        sides = [side for side in (self.left, self.right) if isinstance(side, Measure)]
        if len(sides) == 2 and self.op in ("plus", "minus"):
            check_alike(sides[0], sides[1], scope)
        if sides and self.dimension == "per_area" and sides[0].is_area(scope):
            sides[0].check_unit(scope, "area")
        if not sides or self._dimension() is None:
            raise UnclearError(f"{self.noun(scope.say)} is no amount that GeoVec knows; check each side's unit.")

    @property
    def per_row(self) -> bool:
        return all(side.per_row for side in (self.left, self.right) if isinstance(side, Measure))

    def evaluate(self, evaluator: Evaluator, keys: Keys) -> Floats:
        sides = [
            side.si if isinstance(side, Quantity) else evaluator.numbers(side, keys) for side in (self.left, self.right)
        ]
        with np.errstate(all="ignore"):
            values = FUNCTIONS[self.op](*sides)
        return np.where(np.isfinite(values), values, np.nan)

    def total(self, evaluator: Evaluator, keys: Keys) -> float | None:
        if self.op == "over" and isinstance(self.right, Measure):
            raise UnclearError("Ratios do not add up; ask for their mean, or for each side's total.")
        return None

    def check_limit(self, amount: Quantity, scope: Scope) -> None:
        self.check(scope)  # A side's unit is asked for first, since the limit's kind depends on it.
        if not (self.dimension == "number" and amount.unit == "percent"):
            super().check_limit(amount, scope)

    def noun(self, say: Phrases) -> str:
        def side(one: Measure | Quantity) -> str:
            text = quantity(one) if isinstance(one, Quantity) else one.noun(say)
            return f"({text})" if isinstance(one, Arithmetic) else text

        return f"{side(self.left)} {SIGNS[self.op]} {side(self.right)}"

    def shown(self) -> tuple[Measure, ...]:
        return self, *(side for side in (self.left, self.right) if isinstance(side, Measure))


def _dimension_of(side: Measure | Quantity) -> Dimension:
    if isinstance(side, Measure):
        return side.dimension
    return UNITS[side.unit].dimension if side.unit and side.unit != "percent" else "number"


def check_alike(first: Measure, second: Measure, scope: Scope) -> None:
    """Asks back unless two measures can be compared or added."""
    kinds = {first.dimension, second.dimension}
    if len(kinds) == 1 or kinds == {"number", "count"}:
        return
    for plain, other in ((first, second), (second, first)):
        if plain.dimension == "number" and other.dimension in ON_GROUND:
            plain.check_unit(scope, other.dimension)
    nouns = f"The {first.noun(scope.say)} and the {second.noun(scope.say)}"
    raise UnclearError(f"{nouns} are different kinds of amount; set each against a number.")
