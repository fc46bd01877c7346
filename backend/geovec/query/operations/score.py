"""Several measures weighed into one."""

from typing import Literal

import numpy as np
from pydantic import Field

from geovec.geometry.frame import Floats
from geovec.query.evaluation.evaluator import Evaluator
from geovec.query.evaluation.workspace import Keys
from geovec.query.nodes.node import Node
from geovec.query.nodes.operation import AnyMeasure, Measure
from geovec.query.units import Dimension
from geovec.query.wording.phrases import Phrases

# A spread no larger than this is rounding, which scaling would blow up into a ranking.
GROUND_NOISE, NOISE = 0.01, 1e-9


class Criterion(Node):
    measure: AnyMeasure
    prefer: Literal["high", "low"]
    weight: float = Field(default=1.0, gt=0)


class Score(Measure):
    """As in "70% on size and 30% on closeness to a clinic": each is scaled from 0 to 1 (best), then averaged."""

    kind: Literal["score"] = "score"
    criteria: tuple[Criterion, ...] = Field(min_length=1)

    @property
    def dimension(self) -> Dimension:
        return "number"

    def evaluate(self, evaluator: Evaluator, keys: Keys) -> Floats:
        total = np.zeros(len(keys))
        for criterion in self.criteria:
            values = evaluator.numbers(criterion.measure, keys)
            known = values[np.isfinite(values)]
            # The first set to be scored is all the candidates, and it fixes the scale for the winners' table.
            spread = (known.min(), known.max()) if len(known) else (0.0, 0.0)
            low, high = evaluator.remembered.setdefault(criterion, spread)
            noise = GROUND_NOISE if criterion.measure.dimension in ("length", "area") else NOISE
            better = values - low if criterion.prefer == "high" else high - values
            total += criterion.weight * (better / (high - low) if high - low > noise else better * 0 + 1)
        return total / sum(criterion.weight for criterion in self.criteria)

    def noun(self, say: Phrases) -> str:
        parts = [f"{one.weight:g} × {one.prefer} {one.measure.noun(say)}" for one in self.criteria]
        return f"score ({' + '.join(parts)})"

    def shown(self) -> tuple[Measure, ...]:
        return self, *(criterion.measure for criterion in self.criteria)
