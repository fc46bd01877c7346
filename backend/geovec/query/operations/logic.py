"""Not, or and and, in three-valued logic."""

from collections.abc import Iterator
from typing import Literal

import numpy as np
from pydantic import Field

from geovec.geometry.frame import Floats
from geovec.query.evaluation.evaluator import YES, Evaluator
from geovec.query.evaluation.workspace import Keys
from geovec.query.nodes.features import Features
from geovec.query.nodes.operation import AnyCondition, Condition
from geovec.query.wording.phrases import Phrases


class Not(Condition):
    """As in "clear of the wetland", "other than orchards". A `Compare` is negated by its own `op`."""

    kind: Literal["not"] = "not"
    condition: AnyCondition

    def evaluate(self, evaluator: Evaluator, keys: Keys) -> Floats:
        return YES - evaluator.truth(self.condition, keys)

    def phrase(self, say: Phrases, owner: Features, plural: bool, negated: bool) -> str:
        return self.condition.phrase(say, owner, plural, not negated)

    def leaves(self) -> Iterator[Condition]:
        return self.condition.leaves()

    @property
    def per_row(self) -> bool:
        return self.condition.per_row

    @property
    def takes_tables(self) -> bool:
        return True

    def eased(self, share: float) -> Condition:
        return Not(condition=self.condition.eased(-share))


class Junction(Condition):
    conditions: tuple[AnyCondition, ...] = Field(min_length=2)

    def phrase(self, say: Phrases, owner: Features, plural: bool, negated: bool) -> str:
        parts = [part.phrase(say, owner, plural, negated) for part in self.conditions]
        either = isinstance(self, AnyOf) != negated  # De Morgan
        return f"either {' or '.join(parts)}" if either else f"both {' and '.join(parts)}"

    def leaves(self) -> Iterator[Condition]:
        return (leaf for part in self.conditions for leaf in part.leaves())

    @property
    def per_row(self) -> bool:
        return all(part.per_row for part in self.conditions)

    @property
    def takes_tables(self) -> bool:
        return True

    def eased(self, share: float) -> Condition:
        return self.model_copy(update={"conditions": tuple(part.eased(share) for part in self.conditions)})


class AnyOf(Junction):
    """As in "either … or …"."""

    kind: Literal["any_of"] = "any_of"

    def evaluate(self, evaluator: Evaluator, keys: Keys) -> Floats:
        return np.max([evaluator.truth(part, keys) for part in self.conditions], axis=0)


class AllOf(Junction):
    """As in "both … and …", needed only inside `AnyOf` or `Not`."""

    kind: Literal["all_of"] = "all_of"

    def evaluate(self, evaluator: Evaluator, keys: Keys) -> Floats:
        return np.min([evaluator.truth(part, keys) for part in self.conditions], axis=0)
