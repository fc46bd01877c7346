"""The gap between a feature and others."""

from collections.abc import Iterable
from typing import Literal

import numpy as np
import shapely

from geovec.geometry.frame import Floats, Geometries
from geovec.query.evaluation.evaluator import Evaluator
from geovec.query.evaluation.spatial_joins import Batch, gather, ground_lengths
from geovec.query.evaluation.workspace import Keys
from geovec.query.nodes.features import Features
from geovec.query.nodes.node import Quantity
from geovec.query.nodes.operation import Drawn
from geovec.query.operations.ground import GroundMeasure
from geovec.query.operations.radius import rings
from geovec.query.scope import Scope
from geovec.query.units import Dimension
from geovec.query.wording.phrases import Phrases
from geovec.query.wording.statements import Statements
from geovec.query.wording.text import Clause, quantity

BETWEEN = {"edges": "", "centres": ", centre to centre", "boundary": ", to the boundary"}
LIMITS = {
    "<": "less than {} from",
    "<=": "within {} of",
    "=": "about {} from",
    ">=": "at least {} from",
    ">": "more than {} from",
}


class Distance(GroundMeasure):
    """As in "how far to a clinic": to the nearest of `to`. `boundary` counts from inside too."""

    kind: Literal["distance"] = "distance"
    to: Features
    between: Literal["edges", "centres", "boundary"] = "edges"

    @property
    def dimension(self) -> Dimension:
        return "length"

    @property
    def nearest_to(self) -> Features:
        return self.to

    def fields(self, scope: Scope) -> Iterable[tuple[str, str]]:
        return scope.zone_names(self.to) if self.between != "edges" else ()

    def of_batch(self, evaluator: Evaluator, batch: Batch) -> Floats:
        return ground_lengths(self.lines(evaluator, batch), batch.frame)

    def lines(self, evaluator: Evaluator, batch: Batch) -> Geometries:
        """The line from each feature along which its distance is taken, or None."""
        target = evaluator.target(self.to)
        one_site = self.to.source == "selection" and len(target.keys) and not np.isin(batch.keys, target.keys).any()
        if self.between == "centres" and one_site:
            site = shapely.union_all(evaluator.workspace.shapes(target.keys, batch.frame))
            return shapely.shortest_line(shapely.centroid(batch.shapes), site.centroid)
        return target.nearest(batch, self.between)[1]

    def at_most(self, evaluator: Evaluator, keys: Keys, limit: float) -> Floats | None:
        if self.between != "edges":
            return None
        target = evaluator.target(self.to)
        return gather(evaluator.workspace, keys, lambda batch: limit >= 0 and target.within(batch, limit))

    def noun(self, say: Phrases) -> str:
        return f"distance to {self._place(say)}"

    def extremes(self, say: Phrases) -> tuple[str, str]:
        return f"farthest from {self._place(say)}", f"nearest to {self._place(say)}"

    def comparison(self, say: Phrases, op: str, value: Quantity | Features) -> Clause:
        if isinstance(value, Quantity):
            return Clause("be", f"{LIMITS[op].format(quantity(value))} {self._place(say)}")
        if op not in ("<", ">"):
            return super().comparison(say, op, value)
        side = "closer to" if op == "<" else "farther from"
        return Clause("be", f"{side} {say.target(self.to)} than {say.target(value)}{BETWEEN[self.between]}")

    def fact(self, say: Statements, key: int, amount: str) -> str:
        return f"{say.name(key)} is {amount} from {say.nearest(self.to, key, self.between)}{BETWEEN[self.between]}"

    def evidence(self, say: Statements, batch: Batch, lines: bool) -> Drawn | None:
        return Drawn("gap", self.lines(say.evaluator, batch), batch.frame) if lines else None

    def within(self, say: Statements, limit: Quantity) -> Iterable[Drawn]:
        return rings(say, self.to, limit) if self.between == "edges" else ()

    def alternatives(self) -> dict[str, dict[str, str]]:
        return {"between": {"edges": "edge to edge", "centres": "centre to centre", "boundary": "to boundary"}}

    def _place(self, say: Phrases) -> str:
        return say.target(self.to) + BETWEEN[self.between]
