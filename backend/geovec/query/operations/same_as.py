"""Whether a feature has the same value as others, such as their owner."""

from collections.abc import Iterable
from typing import Literal

import numpy as np

from geovec.geometry.frame import Floats
from geovec.query.evaluation.evaluator import MAYBE, NO, YES, Evaluator, any_of
from geovec.query.evaluation.workspace import Keys
from geovec.query.nodes.features import Features
from geovec.query.nodes.operation import AnyMeasure, Condition, Measure, Operation
from geovec.query.scope import Scope
from geovec.query.wording.phrases import Phrases
from geovec.query.wording.text import Clause


class SameAs(Condition):
    """As in "what else the owner of A has". Names are the same in any case, punctuation and order of words."""

    kind: Literal["same_as"] = "same_as"
    measure: AnyMeasure
    to: Features

    @property
    def takes_tables(self) -> bool:
        return True

    def applied_elsewhere(self) -> Iterable[tuple[Features, Operation]]:
        return [(self.to, self.measure)]

    def evaluate(self, evaluator: Evaluator, keys: Keys) -> Floats:
        wanted = set(self.measure.labels(evaluator, evaluator.target(self.to).keys).identity.tolist()) - {""}
        labels = self.measure.labels(evaluator, keys)
        truth = [YES if one in wanted else NO if one else MAYBE for one in labels.identity.tolist()]
        return any_of(labels.own, np.array(truth), len(keys)) if wanted else np.full(len(keys), MAYBE)

    def phrase(self, say: Phrases, owner: Features, plural: bool, negated: bool) -> str:
        return Clause("have", f"the same {self.measure.noun(say)} as {say.target(self.to)}").said(plural, negated)

    def behind(self, scope: Scope) -> Measure:
        return self.measure
