"""Whether each feature meets a condition, in three-valued logic, so that "not" never turns a blank into a match."""

from typing import TYPE_CHECKING

import numpy as np

from geovec.geometry.frame import Floats, Geometries
from geovec.geometry.predicates import SECTORS
from geovec.geometry.rectangles import fit_rectangle
from geovec.query import schema as q
from geovec.query.askback import UnclearError
from geovec.query.evaluation import measures, relations
from geovec.query.evaluation.spatial_joins import Batch, gather
from geovec.query.evaluation.workspace import Keys
from geovec.query.structure import dimension

if TYPE_CHECKING:
    from geovec.query.evaluation.evaluator import Evaluator

NO, MAYBE, YES = 0.0, 0.5, 1.0
# A ground measure this close to a limit, relatively, is at the limit: projection moves it by about as much.
AT_LIMIT = 1e-5
ABOUT = 0.01


def evaluate(evaluator: "Evaluator", condition: q.Condition, keys: Keys) -> Floats:
    workspace = evaluator.workspace
    match condition:
        case q.Not():
            return YES - evaluate(evaluator, condition.condition, keys)
        case q.AnyOf():
            return np.max([evaluate(evaluator, part, keys) for part in condition.conditions], axis=0)
        case q.AllOf():
            return np.min([evaluate(evaluator, part, keys) for part in condition.conditions], axis=0)
        case q.Compare():
            return _compare(evaluator, condition, keys)
        case q.FieldIs():
            return _field_is(evaluator, condition, keys)
        case q.Fits():
            return gather(workspace, keys, lambda batch: fitted(evaluator, condition, batch).astype(bool))
        case q.Related() if condition.relation in SECTORS:
            return _lies_towards(evaluator, condition, keys)
    target = evaluator.target(condition.to)
    return gather(workspace, keys, lambda batch: relations.holds(condition.relation, target, batch))


def fitted(evaluator: "Evaluator", fits: q.Fits, batch: Batch) -> Geometries:
    """The rectangle as placed in each feature, or None."""
    land = measures.land(evaluator, fits, batch)
    return np.array([fit_rectangle(one, fits.width.si, fits.length.si) for one in land], dtype=object)


def limit_of(evaluator: "Evaluator", compare: q.Compare) -> float:
    if isinstance(compare.value, q.Quantity):
        # A field's unit is not known, so its values are compared with the number as it was typed.
        return compare.value.value if isinstance(compare.measure, q.FieldValue) else compare.value.si
    others = evaluator.numbers(compare.measure, evaluator.target(compare.value).keys)
    if not len(others) or (compare.op == "=" and len(others) > 1):
        raise UnclearError("There is no one feature to compare with; select it, and name it by its letter.")
    return float(others.min() if "<" in compare.op else others.max())


def _compare(evaluator: "Evaluator", compare: q.Compare, keys: Keys) -> Floats:
    measure, op, limit = compare.measure, compare.op, limit_of(evaluator, compare)
    on_ground = dimension(measure) in ("length", "area", "share")
    slack = (abs(limit) * (ABOUT if op == "=" else AT_LIMIT) + 1e-6) * on_ground
    if isinstance(measure, q.Distance) and measure.between == "edges" and op != "=":
        target = evaluator.target(measure.to)
        radius = limit + slack if op in ("<=", ">") else limit - slack
        near = gather(evaluator.workspace, keys, lambda batch: radius >= 0 and target.within(batch, radius))
        return near if "<" in op else YES - near
    values = evaluator.numbers(measure, keys)
    if op == "=":
        holds = np.abs(values - limit) <= slack
    else:
        excess = limit - values if "<" in op else values - limit
        holds = excess >= -slack if "=" in op else excess > slack
    return np.where(np.isnan(values - limit), MAYBE, holds)


def _field_is(evaluator: "Evaluator", condition: q.FieldIs, keys: Keys) -> Floats:
    wanted = {value.strip() for value in condition.values}
    truth = np.empty(len(keys))
    for layer, positions, rows in evaluator.workspace.by_layer(keys):
        texts = measures.column(layer, condition.field).texts[rows]
        truth[positions] = [text in wanted for text in texts.tolist()]
    return truth


def _lies_towards(evaluator: "Evaluator", condition: q.Related, keys: Keys) -> Floats:
    """North holds in the northwest, north and northeast sectors; northeast only in its own."""
    sectors = evaluator.measure(q.Direction(to=condition.to), keys)
    return np.array([condition.relation in sector for sector in sectors], dtype=float)
