"""A raster's values or its slope on a feature, and the ground where they pass a limit."""

from collections.abc import Iterable
from functools import partial
from typing import Any, Literal

import numpy as np
import shapely

from geovec.geometry import zonal
from geovec.geometry.datum import convert
from geovec.geometry.frame import Floats, Geometries
from geovec.geometry.parts import unite
from geovec.geometry.raster import Raster, Window
from geovec.query.askback import Kept, Swap, UnclearError
from geovec.query.evaluation.evaluator import Evaluator, known_sum
from geovec.query.evaluation.land import polygons_only, sizes_counted_once
from geovec.query.evaluation.spatial_joins import Batch, gather
from geovec.query.evaluation.workspace import Keys, Workspace
from geovec.query.nodes.node import Quantity
from geovec.query.nodes.operation import Drawn, Fetch, Measure, Operation
from geovec.query.scope import USUAL_UNITS, Scope
from geovec.query.units import UNITS, Dimension
from geovec.query.wording.phrases import Phrases
from geovec.query.wording.statements import Statements
from geovec.query.wording.text import COMPARISONS, SIGNS, quantity
from geovec.rules.roles import LayerRole

STATISTICS = {
    "mean": ["mean"],
    "minimum": ["min"],
    "maximum": ["max"],
    "range": ["max", "min"],
    "majority": ["majority"],
}
WORDS = {"mean": "mean", "minimum": "lowest", "maximum": "highest", "range": "range of", "majority": "commonest"}
TESTS: dict[str, np.ufunc] = {"<": np.less, "<=": np.less_equal, "=": np.equal, ">=": np.greater_equal, ">": np.greater}


class Surface(Operation):
    """A raster's values, which are in `unit`. With `slope`, they are heights, and it is their Horn slope."""

    raster: str
    unit: Literal["m", "ft", "percent", "degree"] | None = None
    slope: bool = False

    @property
    def dimension(self) -> Dimension:
        return "slope" if self.slope or self.unit in ("percent", "degree") else "length" if self.unit else "number"

    def check(self, scope: Scope) -> None:
        layer = scope.catalogue.layer(self.raster)
        if layer is None or layer.kind != "raster":
            raise UnclearError(f"There is no raster '{self.raster}'; add it.")
        if self.slope and self.unit not in ("m", "ft"):
            raise self.which_unit("length")
        if layer.role is LayerRole.SLOPE and not self.unit:
            raise self.which_unit("slope")

    def which_unit(self, wanted: Dimension) -> UnclearError:
        swaps = [
            Swap(
                {"degree": "degrees"}.get(unit, unit),
                self,
                self.model_copy(update={"unit": unit}),
                Kept(layer=self.raster, unit=unit),
            )
            for unit in sorted(USUAL_UNITS[wanted], key=lambda unit: unit not in ("m", "percent"))
        ]
        return UnclearError(f"The raster '{self.raster}' does not name its unit. Which is it?", *swaps, code="no_unit")

    def check_limit(self, amount: Quantity, scope: Scope) -> None:
        if self.dimension != "number":  # A height may be below the sea.
            scope.expect(amount.model_copy(update={"value": abs(amount.value)}), self.dimension, self.noun())
        elif amount.unit and UNITS[amount.unit].dimension == "length":
            raise self.which_unit("length")

    def limit(self, amount: Quantity) -> float:
        if self.dimension == "number":
            return amount.value
        return float(np.tan(np.radians(amount.value))) if amount.unit == "degree" else amount.si

    def fetches(self, scope: Scope) -> Iterable[Fetch]:
        return [Fetch(self.raster, scope.owner)]

    def read(self, raster: Raster, window: Window) -> Floats:
        """In metres, or as rise over run."""
        values = raster.slopes(window) if self.slope else raster.values(window)
        return (
            np.tan(np.radians(values)) if self.unit == "degree" else values * (UNITS[self.unit].si if self.unit else 1)
        )

    def noun(self) -> str:
        return f"slope of {self.raster}" if self.slope else self.raster


class RasterValue(Measure):
    """As in "mean elevation", "steepest slope". With under half the feature covered it is unknown."""

    kind: Literal["raster"] = "raster"
    surface: Surface
    statistic: Literal["mean", "minimum", "maximum", "range", "majority"] = "mean"

    @property
    def dimension(self) -> Dimension:
        return self.surface.dimension

    def evaluate(self, evaluator: Evaluator, keys: Keys) -> Floats:
        raster = evaluator.workspace.rasters[self.surface.raster]

        def measure(wanted: Keys) -> Floats:
            shapes = in_cells(evaluator.workspace, wanted, raster)
            found = zonal.statistics(shapes, partial(self.surface.read, raster), STATISTICS[self.statistic])
            return found[0] - found[1:].sum(axis=0)

        return evaluator.once(self, keys, measure)

    def comparable(self, evaluator: Evaluator, values: Floats, amount: Quantity) -> tuple[Floats, float]:
        return values, self.surface.limit(amount)

    def check_limit(self, amount: Quantity, scope: Scope) -> None:
        self.surface.check_limit(amount, scope)

    def noun(self, say: Phrases) -> str:
        return f"{WORDS[self.statistic]} {self.surface.noun()}"

    def extremes(self, say: Phrases) -> tuple[str, str]:
        is_mean_slope = self.dimension == "slope" and self.statistic == "mean"
        return ("steepest on average", "flattest on average") if is_mean_slope else super().extremes(say)

    def alternatives(self) -> dict[str, dict[str, str]]:
        return {"statistic": {name: word.removesuffix(" of") for name, word in WORDS.items()}}


class Cells(Operation):
    """The ground where a raster passes a limit: "slopes over 15%", "below 3 m", "of class 41"."""

    surface: Surface
    op: Literal["<", "<=", "=", ">=", ">"]
    value: Quantity

    def check(self, scope: Scope) -> None:
        self.surface.check_limit(self.value, scope)

    def marked(self, raster: Raster, window: Window) -> Floats:
        """1, 0, or NaN for no data."""
        values = self.surface.read(raster, window)
        return TESTS[self.op](values, self.surface.limit(self.value)) + 0 * values

    def shares(self, evaluator: Evaluator, keys: Keys) -> Floats:
        """Of the part of each feature that has data."""
        raster = evaluator.workspace.rasters[self.surface.raster]

        def measure(wanted: Keys) -> Floats:
            shapes = in_cells(evaluator.workspace, wanted, raster)
            return zonal.statistics(shapes, partial(self.marked, raster), ["mean"])[0]

        return evaluator.once(self, keys, measure)

    def ground(self, evaluator: Evaluator, batch: Batch) -> Geometries:
        """The cells that each feature meets, as one shape."""
        raster = evaluator.workspace.rasters[self.surface.raster]
        cells = zonal.cells_where(in_cells(evaluator.workspace, batch.keys, raster), partial(self.marked, raster))

        def placed(xy: Floats) -> Floats:
            return batch.frame.project_coordinates(np.column_stack(raster.transform @ tuple(xy.T)), raster.crs)

        cells = shapely.make_valid(shapely.transform(shapely.segmentize(cells, 1), placed), method="structure")
        cell, own = shapely.STRtree(batch.shapes).query(cells, "intersects")
        return unite(own, polygons_only(shapely.intersection(batch.shapes[own], cells[cell])), len(batch.keys))

    def noun(self, say: Phrases) -> str:
        return f"{self.surface.noun()} {COMPARISONS[self.op]} {quantity(self.value)}"

    def alternatives(self) -> dict[str, dict[str, str]]:
        return {"op": SIGNS}


class RasterCover(Measure):
    """As in "how much of it is steeper than 15%". Where the raster has no data, the rest stands for the whole."""

    kind: Literal["raster_cover"] = "raster_cover"
    where: Cells
    form: Literal["share", "area"] = "share"

    @property
    def dimension(self) -> Dimension:
        return self.form

    def check(self, scope: Scope) -> None:
        scope.require_area()

    def evaluate(self, evaluator: Evaluator, keys: Keys) -> Floats:
        shares = self.where.shares(evaluator, keys)
        return shares if self.form == "share" else shares * self._areas(evaluator, keys)

    def _areas(self, evaluator: Evaluator, keys: Keys) -> Floats:
        return gather(evaluator.workspace, keys, lambda batch: shapely.area(batch.shapes))

    def total(self, evaluator: Evaluator, keys: Keys) -> float:
        shares = self.where.shares(evaluator, keys)
        areas = sizes_counted_once(evaluator.workspace, keys, lambda batch: batch.shapes) + 0 * shares
        return known_sum(shares * areas) / (known_sum(areas) if self.form == "share" else 1)

    def noun(self, say: Phrases) -> str:
        return f"{self.form} with {self.where.noun(say)}"

    def evidence(self, say: Statements, batch: Batch, lines: bool) -> Drawn | None:
        return Drawn("overlap", self.where.ground(say.evaluator, batch), batch.frame) if lines else None


def in_cells(workspace: Workspace, keys: Keys, raster: Raster) -> Geometries:
    """The features' shapes, with the raster's columns and rows for coordinates."""
    own, rows = workspace.split(keys)
    shapes = np.empty(len(rows), dtype=object)
    for layer, positions, at in workspace.by_layer(rows):

        def placed(xy: Floats, source: Any = layer.crs) -> Floats:
            return np.column_stack(~raster.transform @ tuple(convert(xy, source, raster.crs).T))

        shapes[positions] = shapely.transform(layer.native(at), placed)
    return unite(own, shapes, len(keys)) if len(rows) > len(keys) else shapes
