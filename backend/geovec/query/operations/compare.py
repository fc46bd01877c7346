"""A measure against an amount, or against the same measure of other features."""

from collections.abc import Iterable, Iterator
from typing import Any, Literal

import numpy as np

from geovec.geometry.frame import Floats
from geovec.query.askback import UnclearError
from geovec.query.evaluation.evaluator import MAYBE, YES, Evaluator, any_of
from geovec.query.evaluation.workspace import Keys
from geovec.query.nodes.features import Features
from geovec.query.nodes.node import Quantity
from geovec.query.nodes.operation import AnyMeasure, Condition, Drawn, Measure, Note, Operation
from geovec.query.operations import radius
from geovec.query.operations.arithmetic import check_alike
from geovec.query.operations.distance import Distance
from geovec.query.scope import Scope
from geovec.query.wording.phrases import Phrases
from geovec.query.wording.statements import Outcome, Statements
from geovec.query.wording.text import COMPARISONS, SIGNS, Clause
from geovec.rules.numbers import YEARS

# A ground measure this close to a limit, relatively, is at the limit: projection moves it by about as much.
AT_LIMIT = 1e-5
ABOUT = 0.01


class Compare(Condition):
    """As in "under 2 ha", "within 80 m of a clinic" (Distance <=), "longer than B". A range is two of these.

    Features as `value` stand for the same measure taken of them. A measure as `value` is taken of each feature.
    """

    kind: Literal["compare"] = "compare"
    measure: AnyMeasure
    op: Literal["<", "<=", "=", ">=", ">"]
    value: Quantity | Features | AnyMeasure

    def check(self, scope: Scope) -> None:
        if isinstance(self.value, Quantity):
            self.measure.check_limit(self.value, scope)
        elif isinstance(self.value, Measure):
            check_alike(self.measure, self.value, scope)

    def applied_elsewhere(self) -> Iterable[tuple[Features, Operation]]:
        return [(self.value, self.measure)] if isinstance(self.value, Features) else ()

    def bound(self) -> tuple[Features, float] | None:
        if "<" in self.op and isinstance(self.value, Quantity) and (centres := self.measure.nearest_to):
            return centres, self.value.si * 1.001
        return None

    def region(self) -> tuple[Features, float] | None:
        is_gap = isinstance(self.measure, Distance) and self.measure.between == "edges"
        bound = self.bound() if is_gap else None
        return (bound[0], self.value.si) if bound and isinstance(self.value, Quantity) else None

    @property
    def per_row(self) -> bool:
        return self.measure.per_row and getattr(self.value, "per_row", isinstance(self.value, Quantity))

    @property
    def takes_tables(self) -> bool:
        return True

    def evaluate(self, evaluator: Evaluator, keys: Keys) -> Floats:
        if isinstance(self.value, Quantity) and (records := self.measure.records(evaluator, keys)):
            own, rows, measure = records
            return any_of(own, self.model_copy(update={"measure": measure}).evaluate(evaluator, rows), len(keys))
        truth = self._compared(evaluator, keys)
        # Rows that disagree leave their feature with no one value.
        if self.per_row and (mixed := (truth == MAYBE) & evaluator.workspace.is_joined(keys)).any():
            truth[mixed] = evaluator.on_any_row(keys[mixed], lambda rows: self._compared(evaluator, rows))
        return truth

    def _compared(self, evaluator: Evaluator, keys: Keys) -> Floats:
        op, measure, value = self.op, self.measure, self.value
        on_ground = measure.dimension in ("length", "area", "share")
        if isinstance(value, Quantity) and op != "=":
            slack = _slack(op, value.si) * on_ground
            below = measure.at_most(evaluator, keys, value.si + slack if op in ("<=", ">") else value.si - slack)
            if below is not None:
                return below if "<" in op else YES - below
        values = evaluator.numbers(measure, keys)
        if isinstance(value, Quantity):
            return compared(op, *measure.comparable(evaluator, values, value), on_ground)
        limit = evaluator.numbers(value, keys) if isinstance(value, Measure) else self._of_others(evaluator, value)
        return compared(op, values, limit, on_ground)

    def _of_others(self, evaluator: Evaluator, features: Features) -> float:
        others = evaluator.numbers(self.measure, evaluator.target(features).keys)
        if not len(others) or (self.op == "=" and len(others) > 1):
            raise UnclearError("There is no one feature to compare with; select it, and name it by its letter.")
        return float(others.min() if "<" in self.op else others.max())

    def phrase(self, say: Phrases, owner: Features, plural: bool, negated: bool) -> str:
        if isinstance(self.value, Measure):
            than = f"{COMPARISONS[self.op]} {'their' if plural else 'its'} {self.value.noun(say)}"
            return Clause("have", f"{self.measure.noun(say)} {than}").said(plural, negated)
        return self.measure.comparison(say, self.op, self.value).said(plural, negated)

    def columns(self, scope: Scope) -> Iterable[Measure]:
        return [*self.measure.shown(), *(self.value.shown()[-1:] if isinstance(self.value, Measure) else ())]

    def behind(self, scope: Scope) -> Measure:
        return self.measure

    def eased(self, share: float) -> Condition:
        if self.op == "=" or not isinstance(self.value, Quantity):
            return self
        is_year = not self.value.unit and YEARS[0] < self.value.value < YEARS[1]
        if is_year or self.measure.dimension == "date":  # A date has no tenth.
            return self
        return self.model_copy(update={"value": self.value.grown(share if "<" in self.op else -share)})

    def notes(self, outcome: Outcome) -> Iterator[Note]:
        if isinstance(self.value, Quantity) and (bound := self.bound()) and self in outcome.leaves:
            yield from radius.past_the_edge(outcome, bound[0], self.value)
            wider = Quantity(value=self.value.si + outcome.say.workspace.tolerance, unit="m")
            if bound[0].is_anchor:
                yield from radius.just_outside(outcome, self, self.model_copy(update={"value": wider}), self.value)

    def surroundings(self, say: Statements) -> Iterable[Drawn]:
        return self.measure.within(say, self.value) if isinstance(self.value, Quantity) else ()

    def alternatives(self) -> dict[str, dict[str, str]]:
        return {"op": SIGNS}


def compared(op: str, values: Floats, limit: Floats | float, on_ground: bool) -> Floats:
    """YES, NO, or MAYBE where either side is unknown."""
    slack = _slack(op, limit) if on_ground else np.abs(limit) * 1e-14
    if op == "=":
        holds = np.abs(values - limit) <= slack
    else:
        excess = limit - values if "<" in op else values - limit
        holds = excess >= -slack if "=" in op else excess > slack
    return np.where(np.isnan(values - limit), MAYBE, holds)


def _slack(op: str, limit: Any) -> Any:
    return np.abs(limit) * (ABOUT if op == "=" else AT_LIMIT) + 1e-6
