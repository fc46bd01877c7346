import re

import numpy as np
import pytest
import shapely

from geovec.geometry.frame import LocalFrame
from geovec.geometry.scene import build_scene
from geovec.model.encoder.marker_detector import LOOKS
from geovec_train.data.example import Example
from geovec_train.data.hard_cases import is_hard
from geovec_train.data.labels import label_scene
from geovec_train.data.tasks import CHOOSING, FAMILY_OF, LOOKS_OF, ROLE_COUNTS, Case, draw_case
from geovec_train.data.wording import word_case

# A long strip; a square by its far end; a larger square whose centre is nearer the strip's; a thin L with a large box.
STRIP, BY_THE_END, ABOVE = shapely.box(0, 0, 200, 10), shapely.box(205, 0, 215, 10), shapely.box(90, 30, 110, 50)
ELL = shapely.box(0, 60, 100, 160).difference(shapely.box(3, 63, 100, 160))


def example_of(parcels, point=(0, 0)):
    scene, points = build_scene(LocalFrame(0, 0), parcels, [], None), np.array([point], dtype=float)
    return Example("test", scene, [], points, label_scene(scene, points))


def all_cases(example, kind, candidates=0):
    drawn = (draw_case(example, kind, candidates, np.random.default_rng(seed)) for seed in range(60))
    return {case for case in drawn if case and not case.ambiguous}


@pytest.mark.parametrize(
    ("parcels", "kind", "candidates", "roles", "answer"),
    [
        ([STRIP, BY_THE_END, ABOVE], "nearest_parcel", 2, (0,), 1),
        ([STRIP, BY_THE_END, ABOVE], "farthest_parcel", 2, (0,), 2),
        ([STRIP, ELL], "largest", 2, (), 0),
        ([STRIP, ABOVE], "nearest_to_point", 2, (), 0),
    ],
)
def test_answers_are_exact_where_a_shortcut_misleads(parcels, kind, candidates, roles, answer):
    example = example_of(parcels, point=(100, 14))
    cases = [case for case in all_cases(example, kind, candidates) if case.roles == roles]
    assert {(case.answer, is_hard(example, case)) for case in cases} == {(answer, True)}


def test_direction_and_nesting_are_of_role_1_seen_from_role_2():
    directions = all_cases(example_of([STRIP, ABOVE]), "direction")
    assert {(c.roles, c.answer, c.displacement[1] > 0) for c in directions} == {
        ((1, 0), "north", True),
        ((0, 1), "south", False),
    }
    nestings = all_cases(example_of([STRIP, shapely.box(0, 0, 10, 10)]), "relation")
    assert {(case.roles, case.answer) for case in nestings} == {((1, 0), "inside"), ((0, 1), "contains")}


@pytest.mark.parametrize(
    ("other", "point", "kind", "candidates"),
    [
        (shapely.box(40, 100, 50, 110), (0, 0), "direction", 0),  # at 21.8 degrees
        (shapely.box(20, 0, 30.3, 10), (0, 0), "largest", 2),
        (shapely.box(10, 0, 400, 10), (10.5, 5), "point_is_inside", 0),
    ],
)
def test_ambiguous_cases_are_left_out(other, point, kind, candidates):
    assert not all_cases(example_of([shapely.box(0, 0, 10, 10), other], point), kind, candidates)


@pytest.mark.parametrize("kind", FAMILY_OF)
@pytest.mark.parametrize("selected", [16, 15])
def test_wordings_name_their_parcels_and_keep_to_one_split(kind, selected):
    roles = (2, 5)[: ROLE_COUNTS.get(FAMILY_OF[kind], 0)]
    offered = tuple(index for index in range(15) if index not in roles) if FAMILY_OF[kind] in CHOOSING else ()
    case, rng = Case(kind, roles, offered, 0, "yes", look=LOOKS_OF.get(kind, [LOOKS])[0]), np.random.default_rng(0)
    seen = {}
    for split in ("train", "validation", "test"):
        for text in (word_case(case, selected, split, rng).upper() for _ in range(60)):
            named = roles if selected == 15 else roles + offered
            assert {chr(65 + parcel) for parcel in named} <= set(re.findall(r"\b[A-P]\b", text))
            assert not set("<>{}|") & set(text)
            assert seen.setdefault(text, split) == split
