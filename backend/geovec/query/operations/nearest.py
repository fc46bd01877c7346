"""Which other feature is the nearest."""

from typing import Any, Literal

import numpy as np

from geovec.geometry.frame import as_array
from geovec.query.evaluation.evaluator import Evaluator
from geovec.query.evaluation.spatial_joins import Batch
from geovec.query.nodes.features import Features
from geovec.query.operations.ground import GroundMeasure
from geovec.query.units import Dimension
from geovec.query.wording.phrases import Phrases


class Nearest(GroundMeasure):
    """As in "each with its nearest school": that one's name, or else its id."""

    kind: Literal["nearest"] = "nearest"
    to: Features

    @property
    def dimension(self) -> Dimension:
        return "text"

    def of_batch(self, evaluator: Evaluator, batch: Batch) -> Any:
        found, index = np.unique(evaluator.target(self.to).nearest(batch)[0], return_inverse=True)
        return as_array([evaluator.workspace.name(key) if key >= 0 else "" for key in found.tolist()])[index]

    def noun(self, say: Phrases) -> str:
        return f"nearest of {say.target(self.to)}"
