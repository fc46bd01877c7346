"""Lists, numbers said twice, and other languages: what code settles before any network reads."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from geovec.query.reader.language import is_foreign
from geovec.query.reader.mentions.words import tidy


@pytest.mark.parametrize(
    "typed",
    [
        "Needs:\n1. over 2 acres\n2. no creek\n3. flat",
        "Needs:\r\n\r\n- over 2 acres\r\n- no creek\r\n- flat\r\n",
        "Needs:\n  a) over 2 acres,\n  b) no creek,\n  c) flat",
        "Needs: (1) over 2 acres; (2) no creek; (3) flat",
        "Needs: (i) over 2 acres, (ii) no creek, (iii) flat",
        "Needs: 1. over 2 acres 2. no creek 3. flat",
    ],
)
def test_a_list_is_the_same_in_any_layout(typed):
    assert tidy(typed) == "Needs: over 2 acres; no creek; flat"


@pytest.mark.parametrize(
    ("typed", "plain"),
    [
        ("within three hundred (300) feet", "within 300 feet"),
        ("within two hundred and fifty feet (250') of it", "within 250 feet of it"),
        ("at most thirty-five percent (35%)", "at most 35 percent"),
        ("one (1) acre and two (2) units", "1 acre and 2 units"),
        ("Lots in ward 1. Lots over 2.5 acres", "Lots in ward 1. Lots over 2.5 acres"),
    ],
)
def test_a_number_that_is_said_twice_counts_once(typed, plain):
    assert tidy(typed) == plain


@settings(derandomize=True, max_examples=200)
@given(st.lists(st.integers(1, 5000), min_size=2, max_size=9), st.sampled_from(["\n{}. ", "\n{}) ", " ({}) ", "\n- "]))
def test_a_list_keeps_its_amounts_and_loses_its_numbering(amounts, marker):
    typed = "Find lots" + "".join(f"{marker.format(at)}over {one} ft" for at, one in enumerate(amounts, start=1))
    assert [int(word) for word in tidy(typed).split() if word.isdigit()] == amounts


@pytest.mark.parametrize(
    ("question", "foreign"),
    [
        ("Parcelles à moins de 50 m de A", True),
        ("lots sin edificios", True),
        ("Grundstücke ohne Zufahrt", True),
        ("哪些地块靠近学校", True),
        ("My client in Des Moines, Ana de la Cruz, wants the lots over 2 acres", False),
        ("Which lots are on a cul de sac?", False),
    ],
)
def test_another_language_is_told_from_names_in_it(find, question, foreign):
    assert is_foreign(tidy(question), find(question)) is foreign
