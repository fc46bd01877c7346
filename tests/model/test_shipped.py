"""The shipped checkpoint on its real backbone, with shapes that no training region holds."""

import pytest
import shapely
from PIL import ImageDraw
from shapely.affinity import affine_transform

from geovec.geometry.render import Style, render_scene
from geovec.geometry.scene import build_scene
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


@pytest.mark.parametrize(
    ("question", "text"),
    [
        ("Which parcel is under the red marker?", "D"),
        ("Which lot is drawn in blue?", "C"),
        ("Which one is yellow?", "B"),
        ("Which parcel is purple?", "none"),
    ],
)
def test_the_model_reads_markers_and_colours_from_the_picture(answerer, four_lots, question, text):
    grey, yellow, blue = (200, 200, 200), (245, 220, 50), (60, 110, 220)
    image = render_scene(four_lots.window, four_lots.parcels, Style(fills=(grey, yellow, blue, grey, grey)))
    marked = affine_transform(shapely.Point(75, 55), four_lots.window.world_to_image)
    ImageDraw.Draw(image).circle(marked.coords[0], 7, "red", "black")
    assert answerer.answer(four_lots, image, question, None).text == text


@pytest.mark.parametrize(
    ("question", "text"),
    [
        ("I wonder what direction B is from A.", "east"),
        ("I need to know which is larger, B or C.", "C"),
        ("Which is larger, B or I?", "I"),
        ("What direction is I from A?", "north"),
    ],
)
def test_the_pronoun_i_is_told_from_the_ninth_parcel(answerer, four_lots, question, text):
    lots = [shapely.box(n % 4 * 40, n // 4 * 40, n % 4 * 40 + 10 + 2 * n, n // 4 * 40 + 20) for n in range(10)]
    scene = build_scene(four_lots.frame, lots, [], None)
    assert answerer.answer(scene, render_scene(scene.window, scene.parcels), question, None).text == text


def test_the_weights_fit_in_the_package():
    assert sum(path.stat().st_size for path in SHIPPED.iterdir()) < 14_000_000
