"""The base of the measures that come from shapes."""

from abc import abstractmethod
from typing import Any

from numpy.typing import NDArray

from geovec.query.evaluation.evaluator import Evaluator, known_sum
from geovec.query.evaluation.land import one_of_each_stack
from geovec.query.evaluation.spatial_joins import Batch, gather
from geovec.query.evaluation.workspace import Keys
from geovec.query.nodes.operation import Measure


class GroundMeasure(Measure):
    def evaluate(self, evaluator: Evaluator, keys: Keys) -> NDArray[Any]:
        dtype = object if self.dimension == "text" else float
        return gather(evaluator.workspace, keys, lambda batch: self.of_batch(evaluator, batch), dtype)

    def total(self, evaluator: Evaluator, keys: Keys) -> float | None:
        """Stacked parcels have one outline between them."""
        if self.dimension != "length":
            return None
        return known_sum(evaluator.numbers(self, one_of_each_stack(evaluator.workspace, keys)))

    @abstractmethod
    def of_batch(self, evaluator: Evaluator, batch: Batch) -> Any:
        """One value for each of `batch.shapes`, which are valid and in metres on the ground."""
