"""The widest of the usual rules for who abuts a site."""

from collections.abc import Iterable
from typing import Literal

from geovec.geometry.frame import Floats, Mask
from geovec.query.evaluation import relations
from geovec.query.evaluation.evaluator import Evaluator
from geovec.query.evaluation.spatial_joins import Batch, gather
from geovec.query.evaluation.streets import STREET_WIDTHS, in_view
from geovec.query.evaluation.workspace import Keys
from geovec.query.nodes.features import Features
from geovec.query.nodes.node import Quantity
from geovec.query.nodes.operation import Condition, Drawn, Fetch, Measure, Note
from geovec.query.operations.distance import Distance
from geovec.query.operations.radius import rings
from geovec.query.operations.related import Related
from geovec.query.scope import Scope
from geovec.query.wording.phrases import Phrases
from geovec.query.wording.statements import Outcome, Statements
from geovec.query.wording.text import Clause, quantity


class Abutter(Condition):
    """It borders the site, lies across the street from it, or borders a parcel that borders it and comes `within`."""

    kind: Literal["abutter"] = "abutter"
    to: Features
    within: Quantity

    def check(self, scope: Scope) -> None:
        scope.require_area()
        scope.require_area(self.to, "select the site's parcels")
        scope.expect_offset(self.within, "distance for abutters")

    def bound(self) -> tuple[Features, float]:
        return self.to, max(self.within.si * 1.001, STREET_WIDTHS[1])

    def fetches(self, scope: Scope) -> Iterable[Fetch]:
        return in_view(scope, self.to, self.bound()[1])

    def evaluate(self, evaluator: Evaluator, keys: Keys) -> Floats:
        site = evaluator.target(self.to)

        def abuts(batch: Batch) -> Mask:
            second = relations.holds("within_two_steps", site, batch) & site.within(batch, self.within.si * (1 + 1e-5))
            return second | relations.holds("borders", site, batch) | relations.holds("across_street", site, batch)

        return gather(evaluator.workspace, keys, abuts)

    def phrase(self, say: Phrases, owner: Features, plural: bool, negated: bool) -> str:
        rule = f"beside it, across the street, or beside an abutter and within {quantity(self.within)}"
        return Clause("abut", f"{say.target(self.to)} ({rule})").said(plural, negated)

    def behind(self, scope: Scope) -> Measure:
        return Distance(to=self.to)

    def notes(self, outcome: Outcome) -> Iterable[Note]:
        return Related(relation="across_street", to=self.to).notes(outcome)

    def surroundings(self, say: Statements) -> Iterable[Drawn]:
        return rings(say, self.to, self.within)
