"""Whether a lot fronts two streets."""

from collections.abc import Iterable
from typing import Literal

import numpy as np

from geovec.geometry.frame import Floats, Mask
from geovec.query.askback import UnclearError
from geovec.query.evaluation.evaluator import Evaluator
from geovec.query.evaluation.spatial_joins import Batch, gather
from geovec.query.evaluation.streets import FRONTAGE_REACH, fronted
from geovec.query.evaluation.workspace import Keys
from geovec.query.nodes.features import Features
from geovec.query.nodes.operation import Condition, Fetch
from geovec.query.operations.shared_boundary import SharedBoundary
from geovec.query.scope import Scope
from geovec.query.structure import name_field
from geovec.query.wording.phrases import Phrases
from geovec.query.wording.text import Clause
from geovec.rules.parts import NO_NAME
from geovec.rules.words import plain_words


class CornerLot(Condition):
    """As in "corner lots": it fronts two or more of `streets` that have different names."""

    kind: Literal["corner_lot"] = "corner_lot"
    streets: Features

    def check(self, scope: Scope) -> None:
        scope.require_area()
        layers = [scope.catalogue.layer(name) for name in scope.layers(self.streets)]
        if scope.kinds(self.streets) != {"line"} or not all(map(name_field, layers)):
            raise UnclearError(
                "A corner lot needs lines of streets with their names; add them, or mark the name's field."
            )

    def reach(self) -> float:
        return FRONTAGE_REACH

    def fetches(self, scope: Scope) -> Iterable[Fetch]:
        return SharedBoundary(to=self.streets).fetches(scope)

    def evaluate(self, evaluator: Evaluator, keys: Keys) -> Floats:
        workspace, streets = evaluator.workspace, evaluator.target(self.streets)

        def on_two(batch: Batch) -> Mask:
            pairs = fronted(streets, batch)
            found, index = np.unique(pairs.keys, return_inverse=True)
            names = ["".join(plain_words(workspace.own_name(key))) for key in found.tolist()]
            named = np.array([bool(name) and name not in NO_NAME for name in names], dtype=bool)
            return np.bincount(pairs.own[named[index]], minlength=len(batch.keys)) >= 2

        return gather(workspace, keys, on_two)

    def phrase(self, say: Phrases, owner: Features, plural: bool, negated: bool) -> str:
        return Clause("front", "on two or more streets").said(plural, negated)
