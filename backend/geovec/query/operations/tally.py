"""How many other features each one has, by a relation or within a distance."""

from collections.abc import Iterable
from typing import Any, Literal

import numpy as np

from geovec.query.evaluation import relations
from geovec.query.evaluation.evaluator import Evaluator
from geovec.query.evaluation.spatial_joins import Batch, Pairs, batches
from geovec.query.evaluation.workspace import Keys
from geovec.query.nodes.features import Features, Relation
from geovec.query.nodes.node import Quantity
from geovec.query.nodes.operation import Fetch
from geovec.query.operations.ground import GroundMeasure
from geovec.query.operations.related import RELATIONS, interchangeable
from geovec.query.operations.shared_boundary import SharedBoundary
from geovec.query.scope import Scope
from geovec.query.units import Dimension
from geovec.query.wording.phrases import Phrases
from geovec.query.wording.text import quantity


class Tally(GroundMeasure):
    """As in "number of barns on each": how many of `to` it has that relation with, or has within a distance.

    It is for comparing, ranking and tables. For a single feature, make the others the subject and use `Count`.
    """

    kind: Literal["tally"] = "tally"
    to: Features
    relation: Relation | Quantity

    @property
    def dimension(self) -> Dimension:
        return "count"

    def check(self, scope: Scope) -> None:
        if isinstance(self.relation, Quantity):
            scope.expect_offset(self.relation, "distance to count within")

    def fields(self, scope: Scope) -> Iterable[tuple[str, str]]:
        return scope.zone_names(self.to) if self.relation in ("borders", "fronts") else ()

    def fetches(self, scope: Scope) -> Iterable[Fetch]:
        return SharedBoundary(to=self.to).fetches(scope) if self.relation in ("borders", "fronts") else ()

    def reach(self) -> float | None:
        return self.relation.si if isinstance(self.relation, Quantity) else RELATIONS[self.relation].reach

    def of_batch(self, evaluator: Evaluator, batch: Batch) -> Any:
        return np.bincount(self._pairs(evaluator, batch).own, minlength=len(batch.keys))

    def total(self, evaluator: Evaluator, keys: Keys) -> float:
        """A barn that stands on two parcels is one barn."""
        found = [self._pairs(evaluator, batch).keys for batch in batches(evaluator.workspace, keys)]
        return float(len(np.unique(np.concatenate(found))))

    def _pairs(self, evaluator: Evaluator, batch: Batch) -> Pairs:
        target = evaluator.target(self.to)
        if isinstance(self.relation, Quantity):
            return target.pairs(batch, self.relation.si)
        return relations.related_pairs(self.relation, target, batch)

    def noun(self, say: Phrases) -> str:
        if isinstance(self.relation, Quantity):
            return f"number of {say.target(self.to)} within {quantity(self.relation)}"
        return f"number of {say.target(self.to)} that it {RELATIONS[self.relation].words.said(plural=False)}".strip()

    def alternatives(self) -> dict[str, dict[str, str]]:
        return {} if isinstance(self.relation, Quantity) else interchangeable(self.relation)
