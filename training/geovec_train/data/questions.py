"""The questions asked of one scene: cases, in words, with the point that the asker clicked."""

from collections.abc import Sequence
from dataclasses import dataclass

from numpy.random import Generator

from geovec.model.inputs import Question, window_point
from geovec_train.data.dataset import Example
from geovec_train.data.hard_cases import is_hard
from geovec_train.data.tasks import FAMILIES, Case, draw_candidate_count, draw_case
from geovec_train.data.wording import Forms, word_case

POINT_FAMILIES = {"point_topology", "distance"}
TRIES = 40


@dataclass(frozen=True)
class Asked:
    case: Case
    question: Question


def draw_question(
    example: Example, family: str, forms: Forms, rng: Generator, point: int | None = None, hard: bool = False
) -> Asked | None:
    """None where the scene has no such case. `point` fixes the point, for recipes that draw it into the picture."""
    selected, kinds = example.scene.selected, FAMILIES[family]
    kind = kinds[rng.integers(len(kinds))]
    for _ in range(TRIES):
        if (candidates := draw_candidate_count(family, selected, rng)) is None:
            return None
        case = draw_case(example, kind, candidates, rng, point)
        if case and (not hard or is_hard(example, case)):
            # A clicked point stays on the map, so it comes with many questions that have no use for it.
            has_point = family in POINT_FAMILIES or point is not None or rng.random() < 0.5
            place = window_point(example.scene, tuple(example.points[case.point])) if has_point else None
            return Asked(case, Question(word_case(case, selected, forms, rng), place))
    return None


def draw_questions(
    example: Example,
    families: Sequence[str],
    count: int,
    rng: Generator,
    point: int | None = None,
    forms: Forms = "train",
) -> list[Asked]:
    """Training questions. A scene with few parcels gives fewer."""
    turns = rng.permutation(count) + rng.integers(len(families))
    drawn = (draw_question(example, families[turn % len(families)], forms, rng, point) for turn in turns)
    return [asked for asked in drawn if asked]
