"""Which questions a held-out split is asked. They are fixed before the model sees any (paper B.2)."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import product

import numpy as np
from numpy.random import Generator

from geovec.geometry.predicates import SECTORS
from geovec.model.encoder.marker_detector import LOOKS
from geovec_train.data.dataset import Split
from geovec_train.data.example import Example
from geovec_train.data.hard_cases import is_hard
from geovec_train.data.labels import NESTINGS
from geovec_train.data.pictures import PicturedScenes
from geovec_train.data.questions import POINT_FAMILIES, Asked, ask
from geovec_train.data.tasks import FAMILIES, LOOKS_OF, Case, draw_candidate_count, draw_case, picture_case

HARD_SHARE = 1 / 3
# Scenes take turns to give a case. Few have hard ones, so the turns go round many times.
ROUNDS, TRIES = 25, 12
# How often a look is asked for that no parcel has, and that several have. One that a single parcel has always is.
ABSENT_SHARE, SEVERAL_SHARE = 0.015, 0.3
RECIPROCAL_KINDS = {"relation": "relation", "is_inside": "does_contain", "does_contain": "is_inside"}


@dataclass(frozen=True)
class Planned:
    asked: Asked
    hard: bool = False
    reverses_last: bool = False  # it is the reciprocal of the question before it


def plan_questions(scenes: PicturedScenes, forms: Split, per_family: int, spare: int = 0) -> list[list[Planned]]:
    """For each scene. The last `spare` scenes are asked only what the others lack, such as enough hard cases."""
    rng, examples = np.random.default_rng(0), [scenes.painted(number)[0] for number in range(len(scenes))]
    points, usual = [scenes.point(number, example) for number, example in enumerate(examples)], len(scenes) - spare
    plan = [picture_questions(example, forms, rng) if n < usual else [] for n, example in enumerate(examples)]
    largest_first = sorted(range(usual, len(scenes)), key=lambda number: -examples[number].scene.selected)
    hard_count = round(HARD_SHARE * per_family)
    for family, hard in product(FAMILIES, (True, False)):
        wanted = hard_count if hard else per_family - hard_count
        turns = [*np.concatenate([rng.permutation(usual) for _ in range(ROUNDS)]), *np.repeat(largest_first, ROUNDS)]
        for number, case in _distinct_cases(examples, points, map(int, turns), family, hard, rng):
            if wanted <= 0:
                break
            twin, wording = reciprocal(case), int(rng.integers(2**31))
            pair = [case, twin] if twin else [case]
            for turn, each in enumerate(pair):
                words = np.random.default_rng(wording)
                asked = ask(examples[number], each, forms, words, points[number] is not None, in_order=bool(twin))
                plan[number].append(Planned(asked, hard, reverses_last=turn == 1))
            wanted -= len(pair)
    return plan


def picture_questions(example: Example, forms: Split, rng: Generator) -> list[Planned]:
    if example.looks is None:
        return []
    cases = (picture_case(example.looks, look) for look in range(LOOKS))
    shares: dict[str | int, float] = {"none": ABSENT_SHARE, "several": SEVERAL_SHARE}
    return [
        Planned(ask(example, case, forms, rng, drawn_point=False))
        for case in cases
        if not case.ambiguous and rng.random() < shares.get(case.answer, 1) * _weight(case)
    ]


def reciprocal(case: Case) -> Case | None:
    """The same fact, asked the other way round."""
    if case.family == "direction":
        east, north = case.displacement
        return replace(
            case, roles=case.roles[::-1], answer=reversed_answer(case, case.answer_text), displacement=(-east, -north)
        )
    if case.family == "parcel_topology":
        answer, nesting = reversed_answer(case, case.answer_text), len(NESTINGS) - 1 - case.nesting
        return replace(case, kind=RECIPROCAL_KINDS[case.kind], roles=case.roles[::-1], answer=answer, nesting=nesting)
    if case.family == "proximity" and len(case.candidates) == 2:
        return replace(case, candidates=case.candidates[::-1])
    return None


def reversed_answer(case: Case, answer: str) -> str:
    """What `answer`, right or wrong, commits the model to on the reciprocal question."""
    if case.kind == "direction" and answer in SECTORS:
        return SECTORS[SECTORS.index(answer) - len(SECTORS) // 2]
    if case.kind == "relation" and answer in NESTINGS:
        return NESTINGS[::-1][NESTINGS.index(answer)]
    return answer


def _weight(case: Case) -> float:
    """Colours have many looks and a bare marker has one, so its absence is asked about that much more often."""
    return len(LOOKS_OF["coloured"]) / len(LOOKS_OF[case.kind]) if case.answer == "none" else 1


def _distinct_cases(
    examples: Sequence[Example],
    points: Sequence[int | None],
    turns: Iterable[int],
    family: str,
    hard: bool,
    rng: Generator,
) -> Iterator[tuple[int, Case]]:
    seen = set()
    for number in turns:
        example, kind = examples[number], str(rng.choice(FAMILIES[family]))
        for _ in range(TRIES):
            candidates = draw_candidate_count(family, example.scene.selected, rng)
            case = None if candidates is None else draw_case(example, kind, candidates, rng, points[number])
            if not case or case.ambiguous:
                continue
            about_point = case.point if family in POINT_FAMILIES else None
            fact = number, case.candidates and kind, frozenset(case.roles), frozenset(case.candidates), about_point
            if fact not in seen:
                seen.add(fact)
                if is_hard(example, case) == hard:
                    yield number, case
                    break
