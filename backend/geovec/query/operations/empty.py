"""Whether a value is unknown."""

from typing import Literal

import numpy as np

from geovec.geometry.frame import Floats
from geovec.query.evaluation.evaluator import Evaluator
from geovec.query.evaluation.workspace import Keys
from geovec.query.nodes.features import Features
from geovec.query.nodes.operation import AnyMeasure, Condition, Measure
from geovec.query.scope import Scope
from geovec.query.wording.phrases import Phrases
from geovec.query.wording.text import Clause


class Empty(Condition):
    """As in "with no owner", "whose year built is missing": blank, or filled with what stands for none."""

    kind: Literal["empty"] = "empty"
    measure: AnyMeasure

    @property
    def takes_tables(self) -> bool:
        return True

    def evaluate(self, evaluator: Evaluator, keys: Keys) -> Floats:
        labels = self.measure.labels(evaluator, keys)
        return (np.bincount(labels.own[labels.identity != ""], minlength=len(keys)) == 0).astype(float)

    def phrase(self, say: Phrases, owner: Features, plural: bool, negated: bool) -> str:
        return Clause("have", f"{'a known' if negated else 'no'} {self.measure.noun(say)}").said(plural)

    def behind(self, scope: Scope) -> Measure:
        return self.measure
