"""How many other features each one has, or what they add up to: by a relation, a distance or a table's join."""

from collections.abc import Iterable, Iterator
from typing import Literal

import numpy as np

from geovec.geometry.frame import Floats, Rows
from geovec.query.askback import UnclearError
from geovec.query.evaluation import relations
from geovec.query.evaluation.evaluator import Evaluator
from geovec.query.evaluation.spatial_joins import batches
from geovec.query.evaluation.workspace import Keys
from geovec.query.nodes.features import Features, Relation
from geovec.query.nodes.node import Quantity
from geovec.query.nodes.operation import AnyMeasure, Fetch, Measure, Note
from geovec.query.operations.records import Linked, linked_pairs
from geovec.query.operations.related import RELATIONS, interchangeable
from geovec.query.operations.shared_boundary import SharedBoundary
from geovec.query.scope import Scope
from geovec.query.units import Dimension
from geovec.query.wording.phrases import Phrases
from geovec.query.wording.statements import Outcome
from geovec.query.wording.text import COMPARISONS, Clause, quantity


class OfOthers(Measure):
    """What a count and a total of each feature's others have in common."""

    to: Features
    relation: Relation | Literal["linked"] | Quantity

    @property
    def takes_tables(self) -> bool:
        return self.relation == "linked"

    def check(self, scope: Scope) -> None:
        if isinstance(self.relation, Quantity):
            scope.expect_offset(self.relation, "distance to count within")

    def fields(self, scope: Scope) -> Iterable[tuple[str, str]]:
        if self.relation == "linked":
            return Linked(to=self.to).fields(scope)
        return scope.zone_names(self.to) if self.relation in ("borders", "fronts") else ()

    def fetches(self, scope: Scope) -> Iterable[Fetch]:
        if self.relation == "linked":
            return Linked(to=self.to).fetches(scope)
        return SharedBoundary(to=self.to).fetches(scope) if self.relation in ("borders", "fronts") else ()

    def reach(self) -> float | None:
        if isinstance(self.relation, Quantity):
            return self.relation.si
        return None if self.relation == "linked" else RELATIONS[self.relation].reach

    def pairs(self, evaluator: Evaluator, keys: Keys) -> tuple[Rows, Keys]:
        """Each feature's index with each of its others."""
        if self.relation == "linked":
            return linked_pairs(evaluator, self.to, keys)
        workspace, target, own, others = evaluator.workspace, evaluator.target(self.to), [np.arange(0)], [keys[:0]]
        for batch in batches(workspace, keys):
            if isinstance(self.relation, Quantity):
                pairs = target.pairs(batch, self.relation.si)
            else:
                pairs = relations.related_pairs(self.relation, target, batch)
            own.append(batch.positions[pairs.own])
            others.append(pairs.keys)
        return np.concatenate(own), np.concatenate(others)

    def others(self, say: Phrases) -> str:
        if isinstance(self.relation, Quantity):
            return f"{say.target(self.to)} within {quantity(self.relation)}"
        if self.relation == "linked":
            return say.target(self.to)
        if self.relation == "fronts" and not say.is_line(self.to):
            return f"{say.target(self.to)} that front on it"
        return f"{say.target(self.to)} that it {RELATIONS[self.relation].words.said(plural=False)}".strip()

    def alternatives(self) -> dict[str, dict[str, str]]:
        return {} if isinstance(self.relation, Quantity) else interchangeable(self.relation)


class Tally(OfOthers):
    """As in "number of barns on each": how many of `to` it has that relation with, or has within a distance.

    It is for comparing, ranking and tables. For a single feature, make the others the subject and use `Count`.
    """

    kind: Literal["tally"] = "tally"

    @property
    def dimension(self) -> Dimension:
        return "count"

    def evaluate(self, evaluator: Evaluator, keys: Keys) -> Floats:
        return np.bincount(self.pairs(evaluator, keys)[0], minlength=len(keys)).astype(float)

    def total(self, evaluator: Evaluator, keys: Keys) -> float:
        """A barn that stands on two parcels is one barn."""
        return float(len(np.unique(self.pairs(evaluator, keys)[1])))

    def noun(self, say: Phrases) -> str:
        return f"number of {self.others(say)}"

    def comparison(self, say: Phrases, op: str, value: Quantity | Features) -> Clause:
        if isinstance(value, Features):
            return super().comparison(say, op, value)
        than = {"<": "fewer than", ">": "more than"}.get(op, COMPARISONS[op])
        return Clause("have", f"{than} {quantity(value)} of {self.others(say)}")


class Aggregate(OfOthers):
    """As in "the population within 200 m of each": `measure` is taken of the others, and each counts once, whole."""

    kind: Literal["aggregate"] = "aggregate"
    measure: AnyMeasure
    statistic: Literal["total", "mean", "minimum", "maximum"] = "total"

    @property
    def dimension(self) -> Dimension:
        return self.measure.dimension

    @property
    def said_of(self) -> Features:
        return self.to

    def check(self, scope: Scope) -> None:
        super().check(scope)
        if self.statistic == "total" and self.dimension in ("date", "slope", "share", "text"):
            raise UnclearError(f"The {self.measure.noun(scope.say)} has no total; ask for its mean, least or most.")

    def evaluate(self, evaluator: Evaluator, keys: Keys) -> Floats:
        own, others = self.pairs(evaluator, keys)
        distinct, other = np.unique(others, return_inverse=True)
        values, extreme = evaluator.numbers(self.measure, distinct)[other], np.full(len(keys), np.nan)
        (np.fmin if self.statistic == "minimum" else np.fmax).at(extreme, own, values)
        if self.statistic in ("minimum", "maximum"):
            return extreme
        sums = np.bincount(own, np.nan_to_num(values), len(keys)) + 0 * extreme
        if self.statistic == "mean":
            return sums / np.maximum(np.bincount(own, np.isfinite(values), len(keys)), 1)
        return np.where(np.bincount(own, minlength=len(keys)) > 0, sums, 0.0)

    def total(self, evaluator: Evaluator, keys: Keys) -> float | None:
        others = np.unique(self.pairs(evaluator, keys)[1])
        return float(np.nansum(evaluator.numbers(self.measure, others))) if self.statistic == "total" else None

    def comparable(self, evaluator: Evaluator, values: Floats, amount: Quantity) -> tuple[Floats, float]:
        return self.measure.comparable(evaluator, values, amount)

    def check_limit(self, amount: Quantity, scope: Scope) -> None:
        self.measure.check_limit(amount, Scope(scope.catalogue, self.to))

    def noun(self, say: Phrases) -> str:
        return f"{self.statistic} {self.measure.noun(say)} of {self.others(say)}"

    def notes(self, outcome: Outcome) -> Iterator[Note]:
        if self.statistic == "total" and Scope(outcome.say.catalogue, self.to).kinds() == {"polygon"}:
            yield Note(
                "counted_whole", f"each of {outcome.say.target(self.to)} counts whole, even if only a part is in reach"
            )
