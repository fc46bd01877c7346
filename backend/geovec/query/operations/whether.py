"""A condition as a value: a column of yes and no, a key to group by, or a share of each group."""

from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from geovec.query.askback import UnclearError
from geovec.query.evaluation.evaluator import MAYBE, NO, YES, Evaluator
from geovec.query.evaluation.workspace import Keys
from geovec.query.nodes.features import Features
from geovec.query.nodes.operation import AnyCondition, Measure
from geovec.query.units import Dimension
from geovec.query.wording.phrases import Phrases
from geovec.query.wording.statements import Statements


class Whether(Measure):
    """As in "and is it in the flood zone". As a `share` it is 1 or 0, so that its mean is the share that meet it."""

    kind: Literal["whether"] = "whether"
    condition: AnyCondition
    form: Literal["answer", "share"] = "answer"

    @property
    def dimension(self) -> Dimension:
        return "share" if self.form == "share" else "text"

    @property
    def per_row(self) -> bool:
        return self.condition.per_row

    @property
    def takes_tables(self) -> bool:
        return True

    def evaluate(self, evaluator: Evaluator, keys: Keys) -> NDArray[Any]:
        truth = evaluator.truth(self.condition, keys)
        if self.form == "share":
            return np.where(truth == MAYBE, np.nan, truth == YES)
        return np.select([truth == YES, truth == NO], ["yes", "no"], "").astype(object)

    def total(self, evaluator: Evaluator, keys: Keys) -> float:
        raise UnclearError("Yes and no have no total; ask how many meet the condition.")

    def noun(self, say: Phrases) -> str:
        if self.form == "share":
            return f"share that {self.condition.phrase(say, Features(), True, False)}"
        return f"answer to whether it {self.condition.phrase(say, Features(), False, False)}"

    def summarised(self, say: Phrases, statistic: str) -> str:
        return self.noun(say) if statistic == "mean" else super().summarised(say, statistic)

    def fact(self, say: Statements, key: int, amount: str) -> str:
        truth = say.evaluator.truth(self.condition, np.array([key]))[0]
        if truth == MAYBE:
            return super().fact(say, key, amount)
        return f"{say.name(key)} {self.condition.phrase(say, Features(), False, truth == NO)}"
