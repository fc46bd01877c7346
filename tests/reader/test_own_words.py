"""The shipped reader on people's own words: terse data, talk, and what it offers when it will not answer."""

import pytest

from geovec.answer import Project
from geovec.query.askback import AskBack
from geovec.query.catalogue import Catalogue, FieldInfo, LayerInfo
from geovec.sample import SAMPLE


@pytest.fixture(scope="module")
def roll():
    uses = ["1-FAM RES", "2-FAM RES", "VAC LAND", "AUTO SALES", "CHURCH"]
    fields = [
        FieldInfo(name="MBLU"),
        FieldInfo(name="USE_DESC", values=dict.fromkeys(uses, 9), distinct=len(uses)),
        *(FieldInfo(name=name, kind="number") for name in ("BDRMS", "LND_VAL", "TOT_VAL")),
    ]
    layers = [LayerInfo(name="lots", kind="polygon", fields=fields), LayerInfo(name="FEMA_SFHA", kind="polygon")]
    return Catalogue(parcels="lots", layers=layers, selection=["lots"] * 2)


def named(query):
    return {value for node in query.walk() for value in getattr(node, "values", [getattr(node, "field", None)])} - {
        None
    }


@pytest.mark.parametrize(
    ("question", "names"),
    [
        ("Which houses have more than 3 bedrooms?", {"1-FAM RES", "BDRMS"}),
        ("How many duplexes are there?", {"2-FAM RES"}),
        ("Which vacant lots are over an acre?", {"VAC LAND"}),
    ],
)
def test_everyday_words_find_terse_names(reader, roll, question, names):
    assert named(reader.read(question, roll)) == names


@pytest.mark.parametrize("words", ["for sale", "with a fenced yard"])
def test_an_uncheckable_condition_is_named_and_the_rest_is_offered(reader, roll, words):
    asked = reader.read(f"Which lots over 2 acres are {words}?".replace("are with", "come with"), roll)
    assert isinstance(asked, AskBack)
    assert words.split()[-1] in " ".join(asked.unread)
    assert asked.choices[-1].query.subject == reader.read("Which lots are over 2 acres?", roll).subject
    assert "2 acres" in asked.understood


def test_talk_changes_nothing_and_is_shown(reader, roll):
    plain = "How many lots are in the floodplain?"
    reading = reader.read(
        f"Dear all, our 3 interns start on 4 May and I am getting their folders ready. {plain} Regards, Bo", roll
    )
    assert "3 interns" in reading.ignored[0]
    assert reading.model_copy(update={"ignored": ()}) == reader.read(plain, roll)


def test_a_question_of_two_hundred_words_is_read(reader, roll):
    talk = "The committee met again last night, and everyone was very pleased with how the maps came out. " * 11
    assert (
        reader.read(f"{talk}Which lots are over 2 acres?", roll).subject
        == reader.read("Lots over 2 acres", roll).subject
    )


@pytest.mark.parametrize("question", ["Parcelles à moins de 50 m de A", "Parcelas sin edificios"])
def test_another_language_gets_english_only(reader, roll, question):
    assert reader.read(question, roll).code == "language"


def test_the_checker_sees_a_dropped_condition(reader, roll):
    query = reader.read("Which lots are over 2 acres?", roll)
    whole, part = (
        reader.checker.agreement(f"Which lots are over 2 acres{more}?", query, roll)
        for more in ("", " and have a barn")
    )
    assert part < 0.5 < whole


@pytest.mark.parametrize(
    "question",
    [
        "Which vacant lots are near a school?",
        "Which lots within 90 m of a park have a swimming pool?",
        "Parcels within 300 of A",
        "Vacant lots over 5,000 sq ft with a sunny garden",
    ],
)
def test_every_choice_leads_on(question):
    project = Project(SAMPLE)
    asked = project.ask(question, select=[1], model=False)
    assert asked.status != "answered"
    for choice in asked.choices:
        after = project.ask(choice.query or choice.question, select=[1], model=False)
        assert after.status == "answered" or (after.choices and after.text != asked.text)
    assert asked.choices
