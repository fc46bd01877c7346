"""Questions about how the map looks, and their follow-ups."""

import pytest

from geovec.query import schema as q
from geovec.query.askback import AskBack
from geovec.query.catalogue import FieldInfo, LayerInfo

AREA = q.Shape(name="area")
POINT = q.Features(source="point")


@pytest.fixture(scope="module")
def pointless(town):
    return town.model_copy(update={"has_point": False})


@pytest.fixture(scope="module")
def colourful(pointless):
    """A town whose names hold colours and markers."""

    def names(field, *values):
        return [FieldInfo(name=field, values=dict.fromkeys(values, 3), distinct=len(values))]

    layers = [
        LayerInfo(name="lots", kind="polygon", count=800, fields=names("use", "Green Space", "Housing")),
        LayerInfo(name="streets", kind="line", fields=names("name", "Green Street", "Orange Circle", "Mill Lane")),
        LayerInfo(name="subway", kind="line", fields=names("line", "Red", "Blue")),
        LayerInfo(name="markers", kind="point"),
    ]
    return pointless.model_copy(update={"layers": layers})


@pytest.mark.parametrize(
    "question",
    [
        "Which parcel is under the red marker?",
        "the blue one",
        "Which lot is shaded green?",
        "which of these is drawn in teal",
        "Which one has the star?",
        "What's beneath the yellow dot on the map?",
        "In which parcel is the pin?",
        "Which plot does the black cross lie in?",
        "The white triangle is on which lot?",
        "Can you show me the purple parcel, please?",
        "Of these, which is the grey one?",
        "Find the lot marked with a circle",
        "which polygon has a pink fill",
    ],
)
def test_a_plain_picture_question_goes_to_the_model_as_typed(reader, pointless, question):
    assert reader.read(question, pointless) == q.Query(output=q.Picture(question=question))


@pytest.mark.parametrize(
    "question", ["describe this", "What do you see?", "Describe the map.", "what's in the picture"]
)
def test_a_description_is_asked_for(reader, town, question):
    assert reader.read(question, town).output == q.Picture(asks="description", question=question)


@pytest.mark.parametrize(
    "question",
    [
        "How big is the blue one?",
        "Which parcels border the lot under the red marker?",
        "Which is the largest green parcel?",
        "Which parcels over 2 acres are blue?",
        "Which parcel is not blue?",
        "Is B shaded green?",
        "Is the red dot inside B?",
        "Is the star inside B?",
        "What is in the blue one?",
        "the light blue one",
        "Which parcel is hatched?",
        "Which parcel has a red outline?",
        "the blue or the green one",
        "Which blue parcel is under the marker?",
        "What colour is B?",
    ],
)
def test_anything_else_about_the_picture_is_asked_back(reader, town, question):
    assert isinstance(reader.read(question, town), AskBack)


def test_a_plain_marker_is_the_query_point_when_there_is_one(reader, town):
    assert POINT in reader.read("Which parcel contains the marker?", town).walk()
    for question in ("Which parcel contains the red marker?", "Which parcel has the marker in the picture?"):
        assert reader.read(question, town).output == q.Picture(question=question)


@pytest.mark.parametrize(
    "question",
    ["Which parcels are green?", "the red one", "Which parcel has a marker?", "Which lot is at Orange Circle?"],
)
def test_a_colour_or_marker_that_is_also_a_name_is_asked_back_with_the_choice(reader, colourful, question):
    reading = reader.read(question, colourful)
    assert reading.status == "unclear"
    assert reading.choices[0].query == q.Query(output=q.Picture(question=question))


@pytest.mark.parametrize(
    "question",
    ["How big is the green one?", "How far is the marker from B?", "Which lots border the parcel with the red marker?"],
)
def test_a_name_never_stands_in_for_the_picture_in_a_longer_question(reader, colourful, question):
    assert isinstance(reader.read(question, colourful), AskBack)


@pytest.mark.parametrize(
    "question", ["Which parcel is under the red star?", "Which lot is shaded green?", "the red one in the picture"]
)
def test_a_wording_that_no_name_fits_is_about_the_picture(reader, colourful, question):
    assert reader.read(question, colourful).output == q.Picture(question=question)


@pytest.mark.parametrize(
    ("question", "value"),
    [
        ("Which parcels are on Green Street?", "Green Street"),
        ("Which parcels are green space?", "Green Space"),
        ("Parcels where the use is green", "Green Space"),
        ("Which lots front Orange Circle?", "Orange Circle"),
    ],
)
def test_a_longer_name_with_a_colour_in_it_is_measured(reader, colourful, question, value):
    assert [node.values for node in reader.read(question, colourful).walk() if isinstance(node, q.FieldIs)] == [
        (value,)
    ]


def test_a_layer_of_markers_can_be_named_and_is_never_taken_for_the_point(reader, colourful):
    clicked = colourful.model_copy(update={"has_point": True})
    markers = q.Features(layer="markers")
    assert markers in reader.read("Which parcels are within 50 m of markers?", clicked).walk()
    assert markers in reader.read("Which parcels contain a marker?", clicked).choices[1].query.walk()
    assert POINT in reader.read("Is my marker inside B?", clicked).walk()


def test_the_candidates_are_never_other_than_those_asked_about(reader, pointless):
    unselected, search = pointless.model_copy(update={"selection": []}), q.Query()
    assert "Nothing is selected" in reader.read("Which of the selected is blue?", unselected).text
    assert "last answer" in reader.read("Which of those is blue?", pointless, search).text
    assert "last answer" in reader.read("Which of these is blue?", unselected, search).text
    assert reader.read("Which of these is blue?", pointless, search).output.kind == "picture"


def picked(selected):
    parcel = q.Features(ids=(17,), pick=q.Pick(question="the blue one", selected=selected))
    return parcel, q.Query(subject=parcel, output=q.Picture(question="the blue one"))


@pytest.mark.parametrize("selected", [0, 1, 4])
def test_it_is_the_parcel_that_the_model_picked(reader, pointless, selected):
    catalogue = pointless.model_copy(update={"selection": ["lots"] * selected})
    parcel, previous = picked(selected)
    size = q.Query(subject=parcel, output=q.Values(measures=(AREA,)))
    neighbours = q.Query(subject=q.Features(where=(q.Related(relation="borders", to=parcel),)))
    for question, expected in [
        ("How big is it?", size),
        ("What borders it?", neighbours),
        ("What is its area?", size),
        ("Which parcels border that one?", neighbours),
        ("How big is that parcel?", size),
    ]:
        assert reader.read(question, catalogue, previous) == expected, question
        previous = expected


def test_letters_and_plurals_still_mean_the_selection(reader, pointless):
    parcel, previous = picked(4)
    for question in ("How big is B?", "Which of these is largest?", "Total area of these", "Which one is largest?"):
        assert reader.read(question, pointless, previous) == reader.read(question, pointless), question
    between = reader.read("Which way is B from it?", pointless, previous)
    assert {parcel, q.Features(source="selection", letters=("B",))} <= set(between.walk())
    for question in ("Which of these borders it?", "Which lots border B or face it?", "What about B?"):
        assert isinstance(reader.read(question, pointless, previous), AskBack), question


def test_a_new_selection_takes_over_from_the_pick(reader, pointless):
    assert reader.read("How big is it?", pointless, picked(0)[1]) == reader.read("How big is it?", pointless)


def test_nothing_follows_from_a_picture_question_with_no_pick(reader, pointless):
    unselected = pointless.model_copy(update={"selection": []})
    described = q.Query(output=q.Picture(asks="description", question="describe this"))
    assert reader.read("How big is it?", unselected, described) == reader.read("How big is it?", unselected)
