"""How far a parcel's buildings stand from its outline."""

from typing import Literal

import numpy as np
import shapely

from geovec.geometry.frame import Floats, Geometries
from geovec.geometry.outlines import outline
from geovec.geometry.parts import unite
from geovec.query.askback import UnclearError
from geovec.query.evaluation.evaluator import Evaluator
from geovec.query.evaluation.spatial_joins import Batch
from geovec.query.nodes.features import Features
from geovec.query.nodes.operation import Drawn
from geovec.query.operations.ground import GroundMeasure
from geovec.query.scope import Scope
from geovec.query.units import Dimension
from geovec.query.wording.phrases import Phrases
from geovec.query.wording.statements import Statements


class BuildingSetback(GroundMeasure):
    """As in "how close the house is to the lot line": the least gap from the `buildings` on it to its outline.

    A building is on a parcel if a tenth of it is, so that a neighbour's eave that is drawn over the line is not.
    """

    kind: Literal["building_setback"] = "building_setback"
    buildings: Features

    @property
    def dimension(self) -> Dimension:
        return "length"

    def check(self, scope: Scope) -> None:
        scope.require_area()
        scope.require_area(self.buildings, "add the buildings' outlines")
        if scope.layers() == scope.layers(self.buildings):
            raise UnclearError("A setback is measured for each lot, from its buildings; ask about the lots.")

    def reach(self) -> float:
        return 0.0

    def of_batch(self, evaluator: Evaluator, batch: Batch) -> Floats:
        return shapely.length(self._gaps(evaluator, batch))

    def _gaps(self, evaluator: Evaluator, batch: Batch) -> Geometries:
        pairs = evaluator.target(self.buildings).pairs(batch)
        lots = batch.shapes[pairs.own]
        smaller = np.minimum(shapely.area(pairs.shapes), shapely.area(lots))
        pairs = pairs.take(shapely.area(shapely.intersection(lots, pairs.shapes)) >= smaller / 10)
        return shapely.shortest_line(unite(pairs.own, pairs.shapes, len(batch.keys)), outline(batch.shapes))

    def noun(self, say: Phrases) -> str:
        return "building setback"

    def evidence(self, say: Statements, batch: Batch, lines: bool) -> Drawn:
        return Drawn("gap", self._gaps(say.evaluator, batch), batch.frame)
