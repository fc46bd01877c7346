"""Shapes that show on the map why an answer is what it is."""

from collections.abc import Iterator
from typing import Literal

import numpy as np
import shapely
from pydantic import BaseModel

from geovec.geometry.frame import Geometries, as_array
from geovec.geometry.outlines import outline
from geovec.query import schema as q
from geovec.query.evaluation import measures
from geovec.query.evaluation.conditions import fitted
from geovec.query.evaluation.spatial_joins import LONGEST_PLANAR, Batch, batches, unite
from geovec.query.evaluation.workspace import Keys
from geovec.query.results.table import table_measures
from geovec.query.results.wording.phrases import quantity
from geovec.query.results.wording.statements import Statements
from geovec.query.structure import leaves, own_conditions

Kind = Literal["gap", "arrow", "radius", "overlap", "net_area", "rectangle", "shared_boundary"]
MAX_LINES = 16
MAX_SHAPES = 500


class Evidence(BaseModel):
    """`wkt` is in WGS 84. An arrow points from its first vertex to its last."""

    kind: Kind
    label: str
    wkt: str


def evidence(say: Statements, query: q.Query, found: Keys) -> list[Evidence]:
    """For the first features of the subject, since thousands of shapes would hide the map."""
    asked = [leaf for condition in own_conditions(query) for leaf in leaves(condition)]
    drawn = [item for leaf in asked for item in _radius(say, leaf)]
    # Where a radius is drawn round a whole list, a line from each of its parcels would only add clutter.
    lines = len(found) <= (1 if drawn and not query.subject.rank else MAX_LINES)
    for batch in batches(say.workspace, found[:MAX_SHAPES]):
        for measure in table_measures(say, query):
            if (shown := _shapes(say, measure, batch, lines)) is not None:
                labels = [say.amounts.write(value, measure) for value in say.evaluator.measure(measure, batch.keys)]
                drawn += _items(*shown, labels, batch)
        for fits in (leaf for leaf in asked if isinstance(leaf, q.Fits)):
            labels = [f"{quantity(fits.width)} × {quantity(fits.length)}"] * len(batch.keys)
            drawn += _items("rectangle", fitted(say.evaluator, fits, batch), labels, batch)
    return drawn


def _items(kind: Kind, shapes: Geometries, labels: list[str], batch: Batch) -> list[Evidence]:
    visible = np.flatnonzero(shapely.length(shapes) > 0)
    texts = shapely.to_wkt(batch.frame.unproject(shapes[visible]), rounding_precision=8)
    return [Evidence(kind=kind, label=labels[index], wkt=wkt) for index, wkt in zip(visible, texts, strict=True)]


def _radius(say: Statements, condition: q.Condition) -> Iterator[Evidence]:
    match condition:
        case q.Compare(measure=q.Distance(to=to, between="edges"), value=q.Quantity() as radius):
            centres = say.evaluator.target(to).keys
            if len(centres) <= MAX_SHAPES and 0 < radius.si <= LONGEST_PLANAR:
                for batch in batches(say.workspace, centres):
                    ring = shapely.union_all(
                        shapely.buffer(shapely.simplify(batch.shapes, 0.1), radius.si, quad_segs=16)
                    )
                    yield from _items("radius", as_array(ring), [quantity(radius)], batch)


def _shapes(say: Statements, measure: q.Measure, batch: Batch, lines: bool) -> tuple[Kind, Geometries] | None:
    evaluator = say.evaluator
    match measure:
        case q.Distance() if lines:
            return "gap", measures.connecting_lines(evaluator, measure, batch)
        case q.Direction() if lines:
            return "arrow", shapely.reverse(measures.connecting_lines(evaluator, measure, batch))
        case q.Overlap():
            return "overlap", measures.land(evaluator, measure, batch)
        case q.NetArea():
            return "net_area", measures.land(evaluator, measure, batch)
        case q.SharedBoundary() if lines:
            tolerance = say.workspace.tolerance
            pairs = evaluator.target(measure.to).pairs(batch, tolerance)
            beside = shapely.buffer(unite(pairs.own, outline(pairs.shapes), len(batch.keys)), tolerance)
            return "shared_boundary", shapely.intersection(outline(batch.shapes), beside)
    return None
