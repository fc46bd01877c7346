"""A spatial relation with other features: bordering, lying in, fronting, lying north of."""

from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple

import numpy as np

from geovec.geometry import predicates
from geovec.geometry.frame import Floats
from geovec.query.askback import Choice
from geovec.query.evaluation import relations
from geovec.query.evaluation.evaluator import Evaluator
from geovec.query.evaluation.relations import CONTACT_REACH
from geovec.query.evaluation.spatial_joins import gather
from geovec.query.evaluation.streets import FRONTAGE_REACH, STREET_WIDTHS, has_street_map, in_view
from geovec.query.evaluation.workspace import Keys
from geovec.query.nodes.features import Compass, Features, Relation
from geovec.query.nodes.node import Quantity
from geovec.query.nodes.operation import Condition, Fetch, Measure, Note
from geovec.query.operations.compare import Compare
from geovec.query.operations.direction import Direction
from geovec.query.operations.distance import Distance
from geovec.query.operations.logic import AnyOf, Not
from geovec.query.operations.overlap import Overlap
from geovec.query.operations.shared_boundary import SharedBoundary
from geovec.query.scope import Scope
from geovec.query.wording.phrases import Phrases
from geovec.query.wording.statements import Outcome
from geovec.query.wording.text import Clause

THIN_OVERLAP = 0.02
NEARLY_TOUCHING_METRES = 1.0


class Meaning(NamedTuple):
    """`reach` is the distance beyond which the relation cannot hold."""

    words: Clause
    reach: float | None = CONTACT_REACH


RELATIONS = {
    "borders": Meaning(Clause("border", ""), FRONTAGE_REACH),
    "touches": Meaning(Clause("touch", "")),
    "overlaps": Meaning(Clause("overlap", "")),
    "mostly_in": Meaning(Clause("be", "mostly in")),
    "centre_in": Meaning(Clause("be", "centred in"), None),  # A bent shape's centroid can lie far outside it.
    "inside": Meaning(Clause("be", "inside")),
    "contains": Meaning(Clause("contain", "")),
    "equals": Meaning(Clause("have", "the same outline as")),
    "within_two_steps": Meaning(Clause("be", "a neighbour, or a neighbour's neighbour, of"), None),
    "fronts": Meaning(Clause("front", "on"), FRONTAGE_REACH),
    "across_street": Meaning(Clause("be", "across the street from"), STREET_WIDTHS[1]),
} | {sector: Meaning(Clause("be", f"{sector} of"), None) for sector in predicates.SECTORS}


def interchangeable(relation: str) -> dict[str, dict[str, str]]:
    """The relations that an editor may put in this one's place."""
    families = (
        {"overlaps": "partly in", "mostly_in": "mostly in", "centre_in": "centre in", "inside": "entirely in"},
        {"borders": "shares a side", "touches": "side or corner"},
    )
    return next(({"relation": family} for family in families if relation in family), {})


class Related(Condition):
    """As in "adjoins B", "in the wetland", "lies south of the canal": the relation holds with some feature of `to`."""

    kind: Literal["related"] = "related"
    relation: Relation | Compass
    to: Features

    def check(self, scope: Scope) -> None:
        if self.relation in ("mostly_in", "centre_in"):
            scope.require_area(self.to)

    def reach(self) -> float | None:
        return RELATIONS[self.relation].reach

    def bound(self) -> tuple[Features, float] | None:
        return None if (reach := self.reach()) is None else (self.to, reach)

    @property
    def tells_inside(self) -> bool:
        return self.relation in ("overlaps", "mostly_in", "inside", "contains")

    def region(self) -> tuple[Features, float] | None:
        return (self.to, 0.0) if self.relation == "overlaps" else None

    def fields(self, scope: Scope) -> Iterable[tuple[str, str]]:
        return scope.zone_names(self.to) if self.relation in ("borders", "fronts", *predicates.SECTORS) else ()

    def fetches(self, scope: Scope) -> Iterator[Fetch]:
        if self.relation in ("borders", "fronts"):
            yield from SharedBoundary(to=self.to).fetches(scope)
        if self.relation == "across_street":
            yield from in_view(scope, self.to, STREET_WIDTHS[1])

    def evaluate(self, evaluator: Evaluator, keys: Keys) -> Floats:
        if self.relation in predicates.SECTORS:
            # North holds in the northwest, north and northeast sectors; northeast only in its own.
            sectors = evaluator.measure(Direction(to=self.to), keys)
            return np.array([self.relation in sector for sector in sectors], dtype=float)
        target = evaluator.target(self.to)
        return gather(evaluator.workspace, keys, lambda batch: relations.holds(self.relation, target, batch))

    def phrase(self, say: Phrases, owner: Features, plural: bool, negated: bool) -> str:
        verb, rest = RELATIONS[self.relation].words
        mutual = self.to == owner.model_copy(update={"where": (), "rank": None}) and say.is_plural(owner)
        others = "another of them" if mutual else say.target(self.to)
        return Clause(verb, f"{rest} {others}".strip()).said(plural, negated)

    def behind(self, scope: Scope) -> Measure | None:
        match self.relation:
            case "overlaps" | "mostly_in" | "inside" if scope.kinds() == scope.kinds(self.to) == {"polygon"}:
                return Overlap(to=self.to, form="share")
            case "borders" | "fronts":
                return SharedBoundary(to=self.to)
            case "touches":
                return Distance(to=self.to)
        return Direction(to=self.to) if self.relation in predicates.SECTORS else None

    def eased(self, share: float) -> Condition:
        def covering(least: float) -> Compare:
            return Compare(measure=Overlap(to=self.to, form="share"), op=">=", value=Quantity(value=least))

        match self.relation:
            case "overlaps" if share < 0:
                return covering(-share)
            case "mostly_in":
                return covering(0.5 * (1 - share))
            case "inside" if share > 0:
                return covering(1 - share)
            case "borders" | "touches" if share > 0:
                gap = Quantity(value=NEARLY_TOUCHING_METRES, unit="m")
                return AnyOf(conditions=(self, Compare(measure=Distance(to=self.to), op="<=", value=gap)))
        return self

    def alternatives(self) -> dict[str, dict[str, str]]:
        return interchangeable(self.relation)

    def notes(self, outcome: Outcome) -> Iterator[Note]:
        on_line = outcome.say.is_line(self.to)
        match self.relation:
            case "across_street" if not has_street_map(outcome.say.workspace):
                strip = "a strip of no parcel, {:g} to {:g} m wide,".format(*STREET_WIDTHS)
                yield Note("across_street", f"there is no layer of streets, so {strip} is also taken for one")
            case "borders" | "fronts" if on_line:
                yield from SharedBoundary(to=self.to).notes(outcome)
            case "touches" if on_line:
                yield Note(
                    "centre_line", "a street's centre line seldom touches its parcels; for those, ask which front on it"
                )
            case "borders" if self.to.layer:
                yield from self._meeting_without_a_side(outcome)
            case "overlaps":
                yield from self._thin_overlaps(outcome)

    def _meeting_without_a_side(self, outcome: Outcome) -> Iterator[Note]:
        """Layers that were drawn apart seldom share sides exactly, so "borders the park" may miss what is meant."""
        say = outcome.say
        if meeting := int(say.evaluator.truth(Related(relation="touches", to=self.to), outcome.dropped_by(self)).sum()):
            yield Note(
                "touching", f"{meeting:,} more meet {say.target(self.to)} without sharing a side; ask which touch it"
            )

    def _thin_overlaps(self, outcome: Outcome) -> Iterator[Note]:
        """A match or an exclusion that rests on a small corner of a parcel, with the same query for "mostly in"."""
        say, query = outcome.say, outcome.query
        share = self.behind(Scope(say.catalogue, query.subject))
        if share is None or query.output.kind in ("explain", "near_misses"):
            return
        for condition in (one for one in query.own_conditions() if self in one.leaves()):
            excluding = isinstance(condition, Not) and condition in query.subject.where
            keys = outcome.dropped_by(condition) if excluding else outcome.found.keys
            shares = say.evaluator.numbers(share, keys)
            # A house on a large field is a small share of it, but no accident of drawing.
            holds_none = Not(condition=Related(relation="contains", to=self.to))
            keys = outcome.otherwise_meeting(keys[(shares > 0) & (shares < THIN_OVERLAP)], condition, self, holds_none)
            if len(keys):
                lead, zone = "left out for" if excluding else "resting on", say.target(self.to)
                text = f"{lead} an overlap with {zone} of under {THIN_OVERLAP:.0%}: {say.names(keys)}"
                mostly = query.replacing(self, Related(relation="mostly_in", to=self.to))
                choice = Choice(label=f"Use “mostly in” {zone}", query=mostly)
                yield Note("thin_overlap", f"{text}; “mostly in” would ignore it", choice)
