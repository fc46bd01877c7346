"""Whether the answers fit one geometry (paper Fig. 3)."""

from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from geovec.geometry import predicates
from geovec_train.data.labels import NESTINGS
from geovec_train.evaluation.answering import Outcome
from geovec_train.evaluation.plan import reversed_answer
from geovec_train.evaluation.scores import Scores, grouped, mean

RECIPROCAL_FAMILIES = ("direction", "proximity", "parcel_topology")


def reciprocal_consistency(outcomes: Sequence[Outcome]) -> Scores:
    """Fig. 3a. Two wrong answers can be consistent."""
    family = {
        name: mean(reversed_answer(one.case, one.said.text) == other.said.text for one, other in _pairs(outcomes, name))
        for name in RECIPROCAL_FAMILIES
    }
    pairs = sum(outcome.planned.reverses_last for outcome in outcomes)
    return {"pairs": pairs, "mean": mean(each for each in family.values() if each is not None), "family": family}


def displacement(outcomes: Sequence[Outcome]) -> Scores:
    """Fig. 3b: the generated direction against that of the displacement decoder, and the decoder's error."""
    decoded = [(o, o.decoded.displacement.numpy()) for o in outcomes if o.case.family == "direction" and o.decoded]
    if not decoded:
        return {}
    errors = np.array([estimate - o.case.displacement for o, estimate in decoded])
    sides = np.array([[o.example.scene.window.side] for o, _ in decoded])
    return {
        "agreement": mean(
            predicates.sector(np.degrees(np.arctan2(*vector)) % 360) == o.said.text for o, vector in decoded
        ),
        "rmse_east_north_m": np.sqrt(np.square(errors * sides).mean(0)).round(1).tolist(),
        "rmse_east_north_window_sides": np.sqrt(np.square(errors).mean(0)).round(3).tolist(),
    }


def order_reversal(outcomes: Sequence[Outcome]) -> Scores:
    """Fig. 3c: proximity asked with its two candidates in both orders."""
    kinds = Counter(
        "order inconsistent" if one.said.text != other.said.text else "both right" if one.right else "both wrong"
        for one, other in _pairs(outcomes, "proximity")
    )
    return {kind: round(count / kinds.total(), 3) for kind, count in kinds.items()}


def topology_bias(outcomes: Sequence[Outcome]) -> Scores:
    """Fig. 3d: recall of points by the side that they are on, and how often each relation is true and is said."""
    points = [o for o in outcomes if o.case.family == "point_topology"]
    relations = [o for o in outcomes if o.case.kind == "relation"]

    def side(outcome: Outcome) -> str:
        return "inside" if outcome.example.labels.covered[outcome.case.point, outcome.case.roles[0]] else "outside"

    return {
        "point_recall": {name: each["accuracy"] for name, each in grouped(points, side).items()},
        "relation_true": {word: mean(o.case.answer == word for o in relations) for word in NESTINGS},
        "relation_said": {word: mean(o.said.text == word for o in relations) for word in NESTINGS},
    }


def _pairs(outcomes: Sequence[Outcome], family: str) -> list[tuple[Outcome, Outcome]]:
    return [pair for pair in pairwise(outcomes) if pair[1].planned.reverses_last and pair[1].case.family == family]
