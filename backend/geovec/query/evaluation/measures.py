"""One value for each feature."""

from collections import defaultdict
from typing import TYPE_CHECKING, Any

import numpy as np
import shapely
from numpy.typing import NDArray

from geovec.geometry import predicates
from geovec.geometry.column import Column
from geovec.geometry.frame import Floats, Geometries, as_array
from geovec.geometry.layer import Layer
from geovec.geometry.rectangles import width_and_length
from geovec.query import schema as q
from geovec.query.askback import UnclearError
from geovec.query.evaluation import relations
from geovec.query.evaluation.land import largest_pieces, net_land, polygons_only
from geovec.query.evaluation.spatial_joins import Batch, Target, batches, gather, geodesics, ground_lengths, unite
from geovec.query.evaluation.workspace import Keys
from geovec.query.structure import dimension

if TYPE_CHECKING:
    from geovec.query.evaluation.evaluator import Evaluator


def evaluate(evaluator: "Evaluator", measure: q.Measure, keys: Keys) -> NDArray[Any]:
    if isinstance(measure, q.Score):
        return _score(evaluator, measure, keys)
    if isinstance(measure, q.FieldValue):
        return _field(evaluator, measure, keys)
    dtype = object if dimension(measure) == "text" else float
    return gather(evaluator.workspace, keys, lambda batch: _of_batch(evaluator, measure, batch), dtype)


def _of_batch(evaluator: "Evaluator", measure: q.Measure, batch: Batch) -> Any:
    match measure:
        case q.Shape():
            return _shape(measure.name, batch)
        case q.Distance():
            return ground_lengths(connecting_lines(evaluator, measure, batch), batch.frame)
        case q.Direction():
            return _direction(connecting_lines(evaluator, measure, batch), measure.form, batch)
        case q.Topology():
            return _topology(evaluator.target(measure.to), batch)
        case q.SharedBoundary():
            return relations.shared_lengths(evaluator.target(measure.to), batch)
        case q.Overlap(form="share"):
            inside = relations.shares(evaluator.target(measure.to), batch)
            return 1 - inside if measure.outside else inside
        case q.Overlap() | q.NetArea():
            return shapely.area(land(evaluator, measure, batch))
        case q.Tally(relation=relation):
            target = evaluator.target(measure.to)
            if isinstance(relation, q.Quantity):
                return np.bincount(target.pairs(batch, relation.si).own, minlength=len(batch.keys))
            return np.bincount(relations.related_pairs(relation, target, batch).own, minlength=len(batch.keys))


def land(evaluator: "Evaluator", node: q.Node, batch: Batch) -> Geometries:
    """The ground that an area is the measure of, or that a rectangle has to fit in."""
    match node:
        case q.Overlap():
            inside = polygons_only(evaluator.target(node.to).common(batch))
            return shapely.difference(batch.shapes, inside) if node.outside else inside
        case q.NetArea() | q.Fits():
            exclusions = [(evaluator.target(one.features), one.buffer.si if one.buffer else 0.0) for one in node.less]
            left = net_land(batch, exclusions, node.setback.si if node.setback else 0.0)
            return largest_pieces(left) if isinstance(node, q.NetArea) and node.largest_piece else left
    return batch.shapes


def _shape(name: str, batch: Batch) -> Any:
    shapes = batch.shapes
    match name:
        case "area":
            return shapely.area(shapes)
        case "perimeter":
            return shapely.length(shapes)
        case "compactness":  # Polsby-Popper: 1 for a circle, 0.785 for a square.
            return 4 * np.pi * shapely.area(shapes) / np.maximum(shapely.length(shapes), 1e-9) ** 2
        case "width" | "length":
            width, length = np.array([width_and_length(shape) for shape in shapes]).T
            lines = shapely.get_dimensions(shapes) == 1
            return width if name == "width" else np.where(lines, shapely.length(shapes), length)
        case "parts":
            return shapely.get_num_geometries(shapes)
        case "holes":
            parts, owner = shapely.get_parts(shapes, return_index=True)
            return np.bincount(owner, shapely.get_num_interior_rings(parts), minlength=len(shapes))
    lon, lat = batch.frame.unproject_coordinates(shapely.get_coordinates(shapely.centroid(shapes))).T
    return lat if name == "northing" else lon


def connecting_lines(evaluator: "Evaluator", measure: q.Distance | q.Direction, batch: Batch) -> Geometries:
    """The line from each feature to the target along which a distance or a direction is taken, or None."""
    target = evaluator.target(measure.to)
    between = measure.between if isinstance(measure, q.Distance) else "centres"
    if between != "centres":
        return target.nearest(batch, between)[1]
    centres = shapely.centroid(batch.shapes)
    if isinstance(measure, q.Direction) and target.dimensions == {1}:
        return target.nearest(batch._replace(shapes=centres))[1]  # A street's centroid says nothing about its sides.
    if measure.to.source == "selection" and len(target.keys) and not np.isin(batch.keys, target.keys).any():
        site = shapely.union_all(evaluator.workspace.shapes(target.keys, batch.frame))
        return shapely.shortest_line(centres, site.centroid)
    return target.nearest(batch, "centres")[1]


def _direction(lines: Geometries, form: str, batch: Batch) -> Any:
    degrees = np.full(len(lines), np.nan)
    apart = shapely.length(lines) > 1e-3
    degrees[apart] = geodesics(lines[apart], batch.frame)[0]
    if form == "degrees":
        return degrees
    words = np.full(len(lines), "", dtype=object)
    if form == "north_or_south":
        words[apart] = np.where(np.cos(np.radians(degrees[apart])) > 0, "north", "south")
    elif form == "east_or_west":
        words[apart] = np.where(degrees[apart] < 180, "east", "west")
    else:
        words[apart] = [predicates.sector(one) for one in degrees[apart]]
    return words


def _topology(target: Target, batch: Batch) -> Any:
    pairs = target.pairs(batch)
    others = unite(pairs.own, pairs.shapes, len(batch.keys))
    tolerance = target.workspace.tolerance
    return as_array(
        [predicates.topology(own, other, tolerance) for own, other in zip(batch.shapes, others, strict=True)]
    )


def column(layer: Layer, field: str) -> Column:
    if field not in layer.columns:
        raise UnclearError(f"The layer '{layer.name}' has no field {field}.")
    return layer.columns[field]


def _field(evaluator: "Evaluator", measure: q.FieldValue, keys: Keys) -> NDArray[Any]:
    workspace = evaluator.workspace
    if takes_from_elsewhere(evaluator, measure, keys):
        largest = as_array([next(iter(shares), "") for shares in field_shares(evaluator, measure, keys)])
        if column(workspace.layer(measure.layer), measure.field).numbers is None:
            return largest
        return np.array([float(text or "nan") for text in largest])
    parts = [(column(layer, measure.field), positions, rows) for layer, positions, rows in workspace.by_layer(keys)]
    numeric = all(values.numbers is not None for values, *_ in parts)
    found = np.empty(len(keys), dtype=float if numeric else object)
    for values, positions, rows in parts:
        found[positions] = values.numbers[rows] if numeric and values.numbers is not None else values.texts[rows]
    return found


def takes_from_elsewhere(evaluator: "Evaluator", measure: q.FieldValue, keys: Keys) -> bool:
    return bool(measure.layer) and any(layer.name != measure.layer for layer, *_ in evaluator.workspace.by_layer(keys))


def field_shares(evaluator: "Evaluator", measure: q.FieldValue, keys: Keys) -> list[dict[str, float]]:
    """For each feature, the values of what it overlaps in another layer and its share under each, largest first."""
    workspace = evaluator.workspace
    texts = column(workspace.layer(measure.layer), measure.field).texts
    shares: list[dict[str, float]] = [defaultdict(float) for _ in keys]
    for batch in batches(workspace, keys):
        pairs = relations.related_pairs("overlaps", evaluator.target(q.Features(layer=measure.layer)), batch)
        own = batch.shapes[pairs.own]
        parts = relations.fractions(shapely.intersection(own, pairs.shapes), own)
        for position, key, part in zip(batch.positions[pairs.own], pairs.keys.tolist(), parts.tolist(), strict=True):
            if text := texts[workspace.locate(key)[1]]:
                shares[position][text] = min(shares[position][text] + part, 1.0)
    return [dict(sorted(found.items(), key=lambda item: (-item[1], item[0]))) for found in shares]


def _score(evaluator: "Evaluator", score: q.Score, keys: Keys) -> Floats:
    total = np.zeros(len(keys))
    for criterion in score.criteria:
        values = evaluator.numbers(criterion.measure, keys)
        known = values[np.isfinite(values)]
        # The first set to be scored is all the candidates, and it fixes the scale for the winners' table.
        spread = (known.min(), known.max()) if len(known) else (0.0, 0.0)
        low, high = evaluator.score_ranges.setdefault(criterion, spread)
        better = values - low if criterion.prefer == "high" else high - values
        total += criterion.weight * (better / (high - low) if high > low else better + 1)
    return total / sum(criterion.weight for criterion in score.criteria)
