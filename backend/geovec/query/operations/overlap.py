"""How much of a feature lies in others."""

from collections.abc import Callable
from functools import partial
from typing import Literal

import shapely

from geovec.geometry.frame import Floats, Geometries
from geovec.query.evaluation import relations
from geovec.query.evaluation.evaluator import Evaluator
from geovec.query.evaluation.land import like
from geovec.query.evaluation.relations import CONTACT_REACH
from geovec.query.evaluation.spatial_joins import Batch
from geovec.query.evaluation.workspace import Keys
from geovec.query.nodes.features import Features
from geovec.query.nodes.operation import Drawn
from geovec.query.operations.ground import GroundMeasure
from geovec.query.scope import Scope
from geovec.query.units import Dimension
from geovec.query.wording.phrases import Phrases
from geovec.query.wording.statements import Statements


class Overlap(GroundMeasure):
    """As in "how much is wetland": the area or the share of the feature that lies in `to`, or outside it."""

    kind: Literal["overlap"] = "overlap"
    to: Features
    form: Literal["area", "share"] = "area"
    outside: bool = False

    @property
    def dimension(self) -> Dimension:
        return self.form

    def check(self, scope: Scope) -> None:
        scope.require_area(self.to)
        if self.form == "area":
            scope.require_area()

    def reach(self) -> float:
        return CONTACT_REACH

    def of_batch(self, evaluator: Evaluator, batch: Batch) -> Floats:
        if self.form == "area":
            return shapely.area(self._land(evaluator, batch))
        inside = relations.shares(evaluator.target(self.to), batch)
        return 1 - inside if self.outside else inside

    def extent(self, evaluator: Evaluator, keys: Keys) -> Callable[[Batch], Geometries] | None:
        return None if 0 in evaluator.workspace.dimensions(keys) else partial(self._land, evaluator)

    def total(self, evaluator: Evaluator, keys: Keys) -> float:
        """Points have no extent, so their share is by number."""
        return float(evaluator.numbers(self, keys).mean())

    def _land(self, evaluator: Evaluator, batch: Batch) -> Geometries:
        inside = like(batch.shapes, evaluator.target(self.to).common(batch))
        return shapely.difference(batch.shapes, inside) if self.outside else inside

    def noun(self, say: Phrases) -> str:
        return f"{self.form} {self._place(say)}"

    def fact(self, say: Statements, key: int, amount: str) -> str:
        return f"{amount} of {say.name(key)} is {self._place(say)}"

    def evidence(self, say: Statements, batch: Batch, lines: bool) -> Drawn:
        return Drawn("overlap", self._land(say.evaluator, batch), batch.frame)

    def _place(self, say: Phrases) -> str:
        return f"{'outside' if self.outside else 'in'} {say.target(self.to)}"
