"""How many corners an outline has."""

from typing import Literal

import numpy as np
import shapely

from geovec.geometry.frame import Floats
from geovec.query.evaluation.evaluator import Evaluator
from geovec.query.evaluation.spatial_joins import Batch
from geovec.query.operations.ground import GroundMeasure
from geovec.query.scope import Scope
from geovec.query.units import Dimension
from geovec.query.wording.phrases import Phrases

LEAST_TURN = np.radians(20)


class Corners(GroundMeasure):
    """As in "number of corners": where the outline turns by over 20°. A vertex on a side or a curve is none."""

    kind: Literal["corners"] = "corners"

    @property
    def dimension(self) -> Dimension:
        return "count"

    def check(self, scope: Scope) -> None:
        scope.require_area()

    def of_batch(self, evaluator: Evaluator, batch: Batch) -> Floats:
        # Simplifying merges vertices that were drawn twice, whose tiny sides point anywhere.
        outlines = shapely.boundary(shapely.simplify(batch.shapes, evaluator.workspace.tolerance / 10))
        rings, owner = shapely.get_parts(outlines, return_index=True)
        return np.bincount(owner, [_corners(ring) for ring in rings], minlength=len(batch.keys)).astype(float)

    def noun(self, say: Phrases) -> str:
        return "number of corners"


def _corners(ring: shapely.LineString) -> int:
    sides = np.diff(shapely.get_coordinates(ring), axis=0) @ np.array([1, 1j])
    return int((np.abs(np.angle(sides / np.roll(sides, 1))) > LEAST_TURN).sum())
