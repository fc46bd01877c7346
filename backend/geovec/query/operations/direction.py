"""Which way a feature lies from others."""

from collections.abc import Iterable, Iterator
from typing import Any, Literal

import numpy as np
import shapely
from numpy.typing import NDArray

from geovec.geometry import predicates
from geovec.geometry.frame import Geometries
from geovec.query.evaluation.evaluator import Evaluator
from geovec.query.evaluation.spatial_joins import Batch, geodesics
from geovec.query.nodes.features import Features
from geovec.query.nodes.operation import Drawn, Note
from geovec.query.operations.distance import Distance
from geovec.query.operations.ground import GroundMeasure
from geovec.query.scope import Scope
from geovec.query.units import Dimension
from geovec.query.wording.phrases import Phrases
from geovec.query.wording.statements import Outcome, Statements

SECTOR_EDGE = 1.0


class Direction(GroundMeasure):
    """Where the feature lies as seen from `to`: a compass word, a bearing, or one of the two words on offer."""

    kind: Literal["direction"] = "direction"
    to: Features
    form: Literal["compass", "degrees", "north_or_south", "east_or_west"] = "compass"

    @property
    def dimension(self) -> Dimension:
        return "angle" if self.form == "degrees" else "text"

    def fields(self, scope: Scope) -> Iterable[tuple[str, str]]:
        return scope.zone_names(self.to)

    def of_batch(self, evaluator: Evaluator, batch: Batch) -> NDArray[Any]:
        lines = self._lines(evaluator, batch)
        degrees = np.full(len(lines), np.nan)
        apart = shapely.length(lines) > 1e-3
        degrees[apart] = geodesics(lines[apart], batch.frame)[0]
        words = np.full(len(lines), "", dtype=object)
        match self.form:
            case "degrees":
                return degrees
            case "north_or_south":
                words[apart] = np.where(np.cos(np.radians(degrees[apart])) > 0, "north", "south")
            case "east_or_west":
                words[apart] = np.where(degrees[apart] < 180, "east", "west")
            case "compass":
                words[apart] = [predicates.sector(one) for one in degrees[apart]]
        return words

    def _lines(self, evaluator: Evaluator, batch: Batch) -> Geometries:
        target = evaluator.target(self.to)
        if target.dimensions == {1}:  # A street's centroid says nothing about its sides.
            return target.nearest(batch._replace(shapes=shapely.centroid(batch.shapes)))[1]
        return Distance(to=self.to, between="centres").lines(evaluator, batch)

    def noun(self, say: Phrases) -> str:
        return f"{'bearing' if self.form == 'degrees' else 'direction'} from {say.target(self.to)}"

    def fact(self, say: Statements, key: int, amount: str) -> str:
        other = say.nearest(self.to, key, "edges" if say.evaluator.target(self.to).dimensions == {1} else "centres")
        lies = f"lies at a bearing of {amount} from" if self.form == "degrees" else f"is {amount} of"
        return f"{say.name(key)} {lies} {other}"

    def notes(self, outcome: Outcome) -> Iterator[Note]:
        keys = outcome.found.keys
        if self.form == "compass" and len(keys) == 1 and self in outcome.measures:
            degrees = outcome.say.evaluator.numbers(Direction(to=self.to, form="degrees"), keys)[0]
            if abs(degrees % 45 - 22.5) < SECTOR_EDGE:
                yield Note("near_tie", f"the bearing is {degrees:.1f}°, close to the edge of its sector")

    def evidence(self, say: Statements, batch: Batch, lines: bool) -> Drawn | None:
        return Drawn("arrow", shapely.reverse(self._lines(say.evaluator, batch)), batch.frame) if lines else None
