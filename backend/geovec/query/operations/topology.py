"""Whether a feature lies in, round, across or outside others."""

from typing import Literal

from geovec.geometry import predicates
from geovec.geometry.parts import unite
from geovec.query.evaluation.evaluator import Evaluator
from geovec.query.evaluation.relations import CONTACT_REACH
from geovec.query.evaluation.spatial_joins import Batch
from geovec.query.nodes.features import Features
from geovec.query.operations.ground import GroundMeasure
from geovec.query.units import Dimension
from geovec.query.wording.phrases import Phrases
from geovec.query.wording.statements import Statements

WORDS = {
    "inside": "is inside",
    "contains": "contains",
    "overlaps": "overlaps",
    "equals": "has the same outline as",
    "outside": "is outside",
}


class Topology(GroundMeasure):
    """As in "how does it sit against B", "in or out?": inside, contains, overlaps, equals or outside."""

    kind: Literal["topology"] = "topology"
    to: Features

    @property
    def dimension(self) -> Dimension:
        return "text"

    @property
    def tells_inside(self) -> bool:
        return True

    def reach(self) -> float:
        return CONTACT_REACH

    def of_batch(self, evaluator: Evaluator, batch: Batch) -> list[str]:
        pairs = evaluator.target(self.to).pairs(batch)
        others = unite(pairs.own, pairs.shapes, len(batch.keys))
        tolerance = evaluator.workspace.tolerance
        return [predicates.topology(own, other, tolerance) for own, other in zip(batch.shapes, others, strict=True)]

    def noun(self, say: Phrases) -> str:
        return f"relation to {say.target(self.to)}"

    def fact(self, say: Statements, key: int, amount: str) -> str:
        return f"{say.name(key)} {WORDS[amount]} {say.target(self.to)}"
