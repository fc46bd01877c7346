"""What a feature's own shape measures."""

from collections.abc import Callable
from typing import Any, Literal, NamedTuple

import numpy as np
import shapely

from geovec.geometry.frame import Floats, Geometries
from geovec.geometry.rectangles import width_and_length
from geovec.query.evaluation.evaluator import Evaluator
from geovec.query.evaluation.spatial_joins import Batch
from geovec.query.evaluation.workspace import Keys
from geovec.query.nodes.features import Features
from geovec.query.nodes.node import Quantity
from geovec.query.operations.ground import GroundMeasure
from geovec.query.scope import Scope
from geovec.query.units import Dimension
from geovec.query.wording.phrases import Phrases
from geovec.query.wording.statements import Statements
from geovec.query.wording.text import Clause, quantity

# Against an amount, and against another feature.
SIZES = {
    "<": ("under {}", "smaller than {}"),
    "<=": ("at most {}", "no larger than {}"),
    "=": ("about {}", "about as large as {}"),
    ">=": ("at least {}", "at least as large as {}"),
    ">": ("over {}", "larger than {}"),
}


def _compactness(batch: Batch) -> Floats:
    """Polsby-Popper: 1 for a circle, 0.785 for a square."""
    return 4 * np.pi * shapely.area(batch.shapes) / np.maximum(shapely.length(batch.shapes), 1e-9) ** 2


def _length(batch: Batch) -> Floats:
    lengths = shapely.length(batch.shapes)
    others = shapely.get_dimensions(batch.shapes) != 1
    lengths[others] = [width_and_length(shape)[1] for shape in batch.shapes[others]]
    return lengths


def _holes(batch: Batch) -> Floats:
    parts, owner = shapely.get_parts(batch.shapes, return_index=True)
    return np.bincount(owner, shapely.get_num_interior_rings(parts), minlength=len(batch.shapes)).astype(float)


def _centres(batch: Batch) -> Floats:
    return batch.frame.unproject_coordinates(shapely.get_coordinates(shapely.centroid(batch.shapes)))


class Property(NamedTuple):
    noun: str
    dimension: Dimension
    measure: Callable[[Batch], Any]
    extremes: tuple[str, str] | None = None
    needs_area: bool = False


PROPERTIES = {
    "area": Property("area", "area", lambda batch: shapely.area(batch.shapes), ("largest", "smallest"), True),
    "perimeter": Property("perimeter", "length", lambda batch: shapely.length(batch.shapes), None, True),
    "compactness": Property("compactness", "number", _compactness, ("most compact", "least compact"), True),
    "width": Property(
        "width",
        "length",
        lambda batch: [width_and_length(one)[0] for one in batch.shapes],
        ("widest", "narrowest"),
        True,
    ),
    "length": Property("length", "length", _length, ("longest", "shortest")),
    "holes": Property("number of holes", "count", _holes),
    "parts": Property("number of parts", "count", lambda batch: shapely.get_num_geometries(batch.shapes)),
    "northing": Property(
        "latitude", "position", lambda batch: _centres(batch)[:, 1], ("farthest north", "farthest south")
    ),
    "easting": Property(
        "longitude", "position", lambda batch: _centres(batch)[:, 0], ("farthest east", "farthest west")
    ),
}


class Shape(GroundMeasure):
    """As in "size", "how far round", "how narrow". The "most northerly" feature has the highest `northing`."""

    kind: Literal["shape"] = "shape"
    name: Literal["area", "perimeter", "compactness", "width", "length", "holes", "parts", "northing", "easting"]

    @property
    def dimension(self) -> Dimension:
        return PROPERTIES[self.name].dimension

    def check(self, scope: Scope) -> None:
        if PROPERTIES[self.name].needs_area:
            scope.require_area()

    def of_batch(self, evaluator: Evaluator, batch: Batch) -> Any:
        return PROPERTIES[self.name].measure(batch)

    def extent(self, evaluator: Evaluator, keys: Keys) -> Callable[[Batch], Geometries] | None:
        of_lines = self.name == "length" and evaluator.workspace.dimensions(keys) == {1}
        return (lambda batch: batch.shapes) if self.name == "area" or of_lines else None

    def noun(self, say: Phrases) -> str:
        return PROPERTIES[self.name].noun

    def extremes(self, say: Phrases) -> tuple[str, str]:
        return PROPERTIES[self.name].extremes or super().extremes(say)

    def comparison(self, say: Phrases, op: str, value: Quantity | Features) -> Clause:
        if self.name != "area":
            return super().comparison(say, op, value)
        size = quantity(value) if isinstance(value, Quantity) else say.target(value)
        return Clause("be", SIZES[op][isinstance(value, Features)].format(size))

    def fact(self, say: Statements, key: int, amount: str) -> str:
        return f"the {self.noun(say)} of {say.name(key)} is {amount}"
