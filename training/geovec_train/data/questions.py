"""The questions asked of one scene: cases, in words, with the point that the asker clicked."""

from collections.abc import Sequence
from dataclasses import dataclass

from numpy.random import Generator

from geovec.model.inputs import Question, window_point
from geovec_train.data.dataset import Split
from geovec_train.data.example import Example
from geovec_train.data.tasks import KINDS_OF, Case, draw_candidate_count, draw_case
from geovec_train.data.wording import word_case

POINT_FAMILIES = {"point_topology", "distance"}
TRIES = 40


@dataclass(frozen=True)
class Asked:
    case: Case
    question: Question


def draw_question(
    example: Example, family: str, forms: Split, rng: Generator, point: int | None = None
) -> Asked | None:
    """None where the scene has no such case. `point` fixes the point, for recipes that draw it into the picture."""
    selected, kinds = example.scene.selected, KINDS_OF[family]
    kind = kinds[rng.integers(len(kinds))]
    for _ in range(TRIES):
        if (candidates := draw_candidate_count(family, selected, rng)) is None:
            return None
        case = draw_case(example, kind, candidates, rng, point)
        if case and not case.ambiguous:
            return ask(example, case, forms, rng, point is not None)
    return None


def ask(example: Example, case: Case, forms: Split, rng: Generator, drawn_point: bool, in_order: bool = False) -> Asked:
    # A clicked point stays on the map, so it comes with many questions that have no use for it.
    has_point = case.family in POINT_FAMILIES or (not case.about_picture and (drawn_point or rng.random() < 0.5))
    place = window_point(example.scene, tuple(example.points[case.point])) if has_point else None
    return Asked(case, Question(word_case(case, example.scene.selected, forms, rng, in_order), place))


def draw_questions(
    example: Example,
    families: Sequence[str],
    count: int,
    rng: Generator,
    point: int | None = None,
) -> list[Asked]:
    """Training questions. A scene with few parcels gives fewer."""
    turns = rng.permutation(count) + rng.integers(len(families))
    drawn = (draw_question(example, families[turn % len(families)], "train", rng, point) for turn in turns)
    return [asked for asked in drawn if asked]
