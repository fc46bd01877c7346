"""Accuracy, with intervals, and how true the model's confidence is."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np

from geovec_train.evaluation.answering import Outcome

Scores = dict[str, Any]

ANSWERS_BY_KIND = {"direction": 8, "relation": 3}
CONFIDENCE_EDGES = (0.5, 0.8, 0.9, 0.95, 0.99)
Z_95 = 1.96


def mean(values: Iterable[float]) -> float | None:
    listed = list(values)
    return round(float(np.mean(listed)), 3) if listed else None


def score(outcomes: Sequence[Outcome]) -> Scores:
    """The interval is Wilson's, widened as far as the errors gather in the same scenes."""
    if not outcomes:
        return {"questions": 0, "accuracy": None, "interval": None, "chance": None}
    share = float(np.mean([o.right for o in outcomes]))
    surplus: dict[int, float] = defaultdict(float)
    for outcome in outcomes:
        surplus[id(outcome.example)] += outcome.right - share
    design_effect = np.square(list(surplus.values())).sum() / max(len(outcomes) * share * (1 - share), 1e-9)
    count = len(outcomes) / max(1, design_effect)
    centre = share + Z_95**2 / (2 * count)
    spread = Z_95 * np.sqrt(share * (1 - share) / count + (Z_95 / count / 2) ** 2)
    return {
        "questions": len(outcomes),
        "accuracy": round(float(share), 3),
        "interval": [round(float(end / (1 + Z_95**2 / count)), 3) for end in (centre - spread, centre + spread)],
        "chance": mean(1 / _choices(outcome) for outcome in outcomes),
    }


def grouped(outcomes: Sequence[Outcome], key: Callable[[Outcome], str]) -> dict[str, Scores]:
    return {name: score([o for o in outcomes if key(o) == name]) for name in sorted(set(map(key, outcomes)))}


def by_family(outcomes: Sequence[Outcome]) -> dict[str, Scores]:
    return grouped(outcomes, lambda outcome: outcome.case.family)


def summary(outcomes: Sequence[Outcome]) -> Scores:
    return score(outcomes) | {"family": {name: each["accuracy"] for name, each in by_family(outcomes).items()}}


def calibration(outcomes: Sequence[Outcome], confidence: Callable[[Outcome], float]) -> Scores:
    """`error` is the expected calibration error: the mean gap between confidence and accuracy, over the bins."""
    stated, right = np.array([confidence(o) for o in outcomes]), np.array([o.right for o in outcomes])
    members = [np.digitize(stated, CONFIDENCE_EDGES) == number for number in range(len(CONFIDENCE_EDGES) + 1)]
    return {
        "error": round(float(sum(abs((stated - right)[each].sum()) for each in members) / len(stated)), 4),
        "when_right": mean(stated[right]),
        "when_wrong": mean(stated[~right]),
        "bins": [
            {"questions": int(each.sum()), "confidence": mean(stated[each]), "accuracy": mean(right[each])}
            for each in members
            if each.any()
        ],
    }


def _choices(outcome: Outcome) -> int:
    case = outcome.case
    if case.about_picture:
        return outcome.example.scene.selected + 2
    return len(case.candidates) or ANSWERS_BY_KIND.get(case.kind, 2)
