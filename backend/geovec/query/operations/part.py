"""The size of only that part of a feature which lies in other features."""

from collections.abc import Callable
from functools import partial
from typing import Literal

import shapely
from pydantic import Field

from geovec.geometry.frame import Floats, Geometries
from geovec.query.askback import UnclearError
from geovec.query.evaluation.evaluator import Evaluator
from geovec.query.evaluation.land import clipped, ground_area
from geovec.query.evaluation.spatial_joins import Batch
from geovec.query.evaluation.workspace import Keys
from geovec.query.nodes.operation import Drawn
from geovec.query.operations.ground import GroundMeasure
from geovec.query.operations.net_area import Region
from geovec.query.scope import Scope
from geovec.query.units import Dimension
from geovec.query.wording.phrases import Phrases
from geovec.query.wording.statements import Outcome, Statements
from geovec.query.wording.text import join


class Part(GroundMeasure):
    """As in "the length of the roads in the flood zone": the size of what lies in every one of `inside`."""

    kind: Literal["part"] = "part"
    name: Literal["area", "length", "share"]
    inside: tuple[Region, ...] = Field(min_length=1)

    @property
    def dimension(self) -> Dimension:
        return self.name

    def check(self, scope: Scope) -> None:
        if self.name != "length":
            scope.require_area()
        elif scope.kinds() != {"line"}:
            raise UnclearError("Only lines have a length that lies in something; ask for the area.")

    def of_batch(self, evaluator: Evaluator, batch: Batch) -> Floats:
        if self.name == "length":
            return shapely.length(self._parts(evaluator, batch))
        areas = shapely.area(self._parts(evaluator, batch))
        return areas if self.name == "area" else areas / shapely.area(batch.shapes)

    def extent(self, evaluator: Evaluator, keys: Keys) -> Callable[[Batch], Geometries]:
        return partial(self._parts, evaluator)

    def _parts(self, evaluator: Evaluator, batch: Batch) -> Geometries:
        return clipped(batch, [(evaluator.target(one.features), one.reach()) for one in self.inside])

    def noun(self, say: Phrases) -> str:
        return f"{self.name} in {join([one.noun(say) for one in self.inside])}"

    def beside(self, outcome: Outcome) -> str:
        say = outcome.say
        whole = say.amounts.of_kind(
            ground_area(say.workspace, outcome.found.keys), "length" if self.name == "length" else "area"
        )
        return f"taken whole, they measure {whole}"

    def evidence(self, say: Statements, batch: Batch, lines: bool) -> Drawn:
        return Drawn(
            "shared_boundary" if self.name == "length" else "overlap", self._parts(say.evaluator, batch), batch.frame
        )
