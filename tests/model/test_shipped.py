"""The shipped checkpoint on its real backbone, with shapes that no training region holds."""

import pytest

from geovec.geometry.render import render_scene
from geovec.model.answerer import Answerer
from geovec.model.checkpoint import SHIPPED

IN_THE_HOLE, IN_THE_CROOK = (50.0, 15.0), (80.0, 75.0)


@pytest.fixture(scope="module")
def answerer():
    return Answerer.load()


@pytest.mark.parametrize(
    ("question", "point", "text"),
    [
        ("What direction is C from A?", None, "north"),
        ("What direction is A from B?", None, "west"),
        ("Which one is nearer to A, D or B?", None, "B"),
        ("Which one is nearer to D, A or B?", IN_THE_HOLE, "B"),
        ("Which lot is farthest from A: B, C or D?", None, "D"),
        ("Which one is the biggest?", None, "B"),
        ("Is D or A smaller?", None, "A"),
        ("How does A relate to B topologically?", None, "outside"),
        ("Is my click within B?", IN_THE_HOLE, "no"),
        ("Is my click within B?", (36.0, 15.0), "yes"),
        ("Is my click inside or outside D?", IN_THE_CROOK, "outside"),
        ("Whose edge is closest to my point?", IN_THE_CROOK, "D"),
    ],
)
def test_the_model_generates_the_right_answer(answerer, four_lots, question, point, text):
    image = render_scene(four_lots.window, four_lots.parcels)
    assert answerer.answer(four_lots, image, question, point).text == text


def test_the_weights_fit_in_the_package():
    assert sum(path.stat().st_size for path in SHIPPED.iterdir()) < 14_000_000
