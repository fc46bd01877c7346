"""The outline that a feature has in common with others, or turns towards a street."""

from collections.abc import Iterable, Iterator
from typing import Literal

import shapely

from geovec.geometry.frame import Floats
from geovec.geometry.outlines import outline
from geovec.geometry.parts import unite
from geovec.query.askback import UnclearError
from geovec.query.evaluation import relations
from geovec.query.evaluation.evaluator import Evaluator
from geovec.query.evaluation.spatial_joins import Batch
from geovec.query.evaluation.streets import FRONTAGE_REACH, in_view
from geovec.query.nodes.features import Features
from geovec.query.nodes.operation import Drawn, Fetch, Note
from geovec.query.operations.ground import GroundMeasure
from geovec.query.scope import Scope
from geovec.query.units import Dimension
from geovec.query.wording.phrases import Phrases
from geovec.query.wording.statements import Outcome, Statements


class SharedBoundary(GroundMeasure):
    """As in "length of the common fence line with B". Against streets it is the frontage."""

    kind: Literal["shared_boundary"] = "shared_boundary"
    to: Features

    @property
    def dimension(self) -> Dimension:
        return "length"

    def check(self, scope: Scope) -> None:
        if "polygon" not in scope.kinds() | scope.kinds(self.to):
            raise UnclearError("Only parcels and other areas have a frontage or a boundary; say whose you mean.")

    def reach(self) -> float:
        return FRONTAGE_REACH

    def fetches(self, scope: Scope) -> Iterator[Fetch]:
        """Frontage depends on what may stand in between."""
        for lots, streets in ((scope.owner, self.to), (self.to, scope.owner)):
            if "line" in scope.kinds(streets):
                yield from in_view(scope, lots, FRONTAGE_REACH)

    def fields(self, scope: Scope) -> Iterable[tuple[str, str]]:
        return scope.zone_names(self.to)

    def of_batch(self, evaluator: Evaluator, batch: Batch) -> Floats:
        return relations.shared_lengths(evaluator.target(self.to), batch)

    def noun(self, say: Phrases) -> str:
        return f"{'frontage on' if say.is_line(self.to) else 'boundary shared with'} {say.target(self.to)}"

    def fact(self, say: Statements, key: int, amount: str) -> str:
        return f"{say.name(key)} has {amount} of {self.noun(say)}"

    def notes(self, outcome: Outcome) -> Iterator[Note]:
        if outcome.say.is_line(self.to):
            yield Note(
                "frontage",
                f"frontage is outline that faces the line within {FRONTAGE_REACH:g} m, with nothing in between",
            )

    def evidence(self, say: Statements, batch: Batch, lines: bool) -> Drawn | None:
        if not lines:
            return None
        tolerance = say.workspace.tolerance
        pairs = say.evaluator.target(self.to).pairs(batch, tolerance, dissolved=True)
        beside = shapely.buffer(unite(pairs.own, outline(pairs.shapes), len(batch.keys)), tolerance)
        return Drawn("shared_boundary", shapely.intersection(outline(batch.shapes), beside), batch.frame)
