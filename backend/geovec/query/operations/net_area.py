"""The land that is left after setbacks and exclusions."""

from collections.abc import Callable
from functools import partial
from typing import Literal

import numpy as np
import shapely

from geovec.geometry.frame import Floats, Geometries, Mask
from geovec.query.askback import UnclearError
from geovec.query.evaluation.evaluator import Evaluator
from geovec.query.evaluation.land import largest_pieces, net_land
from geovec.query.evaluation.spatial_joins import (
    Batch,
)
from geovec.query.evaluation.workspace import Keys
from geovec.query.nodes.features import Features
from geovec.query.nodes.node import Quantity
from geovec.query.nodes.operation import Drawn, Operation
from geovec.query.operations.ground import GroundMeasure
from geovec.query.operations.raster import Cells
from geovec.query.scope import Scope
from geovec.query.units import Dimension
from geovec.query.wording.phrases import Phrases
from geovec.query.wording.statements import Statements
from geovec.query.wording.text import join, quantity


class Region(Operation):
    """The ground that some features cover: "streams, with a 20 m buffer"."""

    features: Features
    buffer: Quantity | None = None

    def check(self, scope: Scope) -> None:
        scope.expect_offset(self.buffer, "buffer")
        if self.buffer is None:
            scope.require_area(self.features, "say how wide a buffer to leave")

    def reach(self) -> float:
        return self.buffer.si if self.buffer else 0.0

    def noun(self, say: Phrases) -> str:
        return say.target(self.features) + (f" with a {quantity(self.buffer)} buffer" if self.buffer else "")


class Exclusion(Region):
    """Land to leave out."""


class OnNetLand(Operation):
    """What net area and a rectangle's fit have in common."""

    less: tuple[Exclusion | Cells, ...] = ()
    setback: Quantity | None = None

    def check(self, scope: Scope) -> None:
        scope.expect_offset(self.setback, "setback")
        scope.require_area()

    def land(self, evaluator: Evaluator, batch: Batch) -> Geometries:
        exclusions = [(evaluator.target(one.features), one.reach()) for one in self.less if isinstance(one, Exclusion)]
        land = net_land(batch, exclusions, self.setback.si if self.setback else 0.0)
        for cells in (one for one in self.less if isinstance(one, Cells)):
            land = shapely.difference(land, cells.ground(evaluator, batch))
        return land

    def unknown(self, evaluator: Evaluator, keys: Keys) -> Mask:
        """Those that a raster says too little of."""
        rasters = [one for one in self.less if isinstance(one, Cells)]
        shares = [one.shares(evaluator, keys) for one in rasters]
        return np.isnan(sum(shares, np.zeros(len(keys))))

    def left_out(self, say: Phrases) -> str:
        parts = [f"a {quantity(self.setback)} setback"] if self.setback else []
        parts += [one.noun(say) for one in self.less]
        return f" (less {join(parts)})" if parts else ""


class NetArea(OnNetLand, GroundMeasure):
    """As in "usable land, less wetlands and 5 m in from each edge", in total or as its largest piece."""

    kind: Literal["net_area"] = "net_area"
    largest_piece: bool = False

    @property
    def dimension(self) -> Dimension:
        return "area"

    def land(self, evaluator: Evaluator, batch: Batch) -> Geometries:
        left = super().land(evaluator, batch)
        return largest_pieces(left) if self.largest_piece else left

    def of_batch(self, evaluator: Evaluator, batch: Batch) -> Floats:
        return np.where(self.unknown(evaluator, batch.keys), np.nan, shapely.area(self.land(evaluator, batch)))

    def extent(self, evaluator: Evaluator, keys: Keys) -> Callable[[Batch], Geometries]:
        if len(unknown := keys[self.unknown(evaluator, keys)]):
            first = evaluator.workspace.name(int(unknown[0]))
            raise UnclearError(f"The raster does not cover {len(unknown):,} of them, such as {first}; leave those out.")
        return partial(self.land, evaluator)

    def noun(self, say: Phrases) -> str:
        return f"{'largest piece' if self.largest_piece else 'net area'}{self.left_out(say)}"

    def evidence(self, say: Statements, batch: Batch, lines: bool) -> Drawn:
        return Drawn("net_area", self.land(say.evaluator, batch), batch.frame)
