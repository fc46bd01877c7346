"""Whether a rectangle fits on a feature."""

from typing import Literal

import numpy as np

from geovec.geometry.frame import Floats, Geometries
from geovec.geometry.rectangles import fit_rectangle
from geovec.query.evaluation.evaluator import MAYBE, Evaluator
from geovec.query.evaluation.spatial_joins import Batch, gather
from geovec.query.evaluation.workspace import Keys
from geovec.query.nodes.features import Features
from geovec.query.nodes.node import Quantity
from geovec.query.nodes.operation import Condition, Drawn
from geovec.query.operations.net_area import OnNetLand
from geovec.query.scope import Scope
from geovec.query.wording.phrases import Phrases
from geovec.query.wording.statements import Statements
from geovec.query.wording.text import Clause, quantity


class Fits(OnNetLand, Condition):
    """As in "room for a 20 by 35 m shed, 4 m in from the edges", turned any way."""

    kind: Literal["fits"] = "fits"
    width: Quantity
    length: Quantity

    def check(self, scope: Scope) -> None:
        scope.expect_offset(self.width, "width")
        scope.expect_offset(self.length, "length")
        super().check(scope)

    def evaluate(self, evaluator: Evaluator, keys: Keys) -> Floats:
        fits = gather(evaluator.workspace, keys, lambda batch: self._placed(evaluator, batch).astype(bool))
        return np.where(self.unknown(evaluator, keys), MAYBE, fits)

    def _placed(self, evaluator: Evaluator, batch: Batch) -> Geometries:
        """The rectangle as placed in each feature, or None."""
        placed = [fit_rectangle(land, self.width.si, self.length.si) for land in self.land(evaluator, batch)]
        return np.array(placed, dtype=object)

    def phrase(self, say: Phrases, owner: Features, plural: bool, negated: bool) -> str:
        sides = f"{quantity(self.width)} by {quantity(self.length)}"
        return Clause("have", f"room for a rectangle of {sides}{self.left_out(say)}").said(plural, negated)

    def eased(self, share: float) -> Condition:
        return self.model_copy(update={"width": self.width.grown(-share), "length": self.length.grown(-share)})

    def evidence(self, say: Statements, batch: Batch, lines: bool) -> Drawn:
        labels = [f"{quantity(self.width)} × {quantity(self.length)}"] * len(batch.keys)
        return Drawn("rectangle", self._placed(say.evaluator, batch), batch.frame, labels)
