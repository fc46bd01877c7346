"""What is typed after an ask-back."""

import pytest

from geovec.rules.replies import Reply, resolve_reply

NEAR = ["within 100 m of", "within 300 ft of", "within 500 m of"], "Lots within {} of A"
UNIT = ["300 m", "300 ft", "300 sq ft"], None
RULES = (
    [
        "Sharing a side",
        "Sharing a side, or across the street",
        "Sharing a side, across the street, or abutters of abutters within 300 ft",
        "Within 300 ft",
    ],
    None,
)
READINGS = (
    [
        "Find parcels that are over 2 acres and are not in the flood zone.",
        "Find parcels that are over 2 acres and border a school.",
        'Leave out "with a fenced yard"',
    ],
    None,
)
ONE = ["Find parcels that are over 2 acres and border A."], None


@pytest.mark.parametrize(
    ("asked", "typed", "choice"),
    [
        *[(NEAR, typed, 1) for typed in ("2", "the second one", "2nd", "Option 2, please", "two", "Within 300 ft of")],
        (NEAR, "the last one", 2),
        (UNIT, "feet", 1),
        (UNIT, "in metres", 0),
        (UNIT, "square feet", 2),
        (RULES, "those that border it", 0),
        (RULES, "across the street too", 1),
        (RULES, "abutters of abutters", 2),
        (RULES, "300 ft", 3),
        (READINGS, "2", 1),
        (READINGS, "the one with the school", 1),
        (READINGS, "not in the flood zone", 0),
        (READINGS, READINGS[0][0].lower(), 0),
        *[(READINGS, typed, 2) for typed in ("yes", "Go on without it.", "OK, leave it out", "yes please, go ahead")],
        (ONE, "Yes!", 0),
    ],
)
def test_a_reply_takes_a_choice(asked, typed, choice):
    assert resolve_reply(typed, *asked) == Reply(choice)


@pytest.mark.parametrize(
    ("typed", "amount"),
    [("300 ft", "300 ft"), ("say 1,000 feet, please", "1,000 feet"), ("half a mile", "half a mile"), ("250", "250")],
)
def test_an_amount_fills_the_blank(typed, amount):
    assert resolve_reply(typed, *NEAR) == Reply(question=f"Lots within {amount} of A")


@pytest.mark.parametrize("typed", ["never mind", "Oh, nevermind!", "no thanks", "none of those", "cancel"])
def test_a_question_can_be_dropped(typed):
    assert resolve_reply(typed, *READINGS) == resolve_reply(typed, [], None) == Reply()


@pytest.mark.parametrize(
    ("asked", "typed"),
    [
        *[(NEAR, typed) for typed in ("a school", "5 largest", "feet", "yes", "Lots within 300 ft of B", "?")],
        (UNIT, "4"),
        (RULES, "Which parcels border it?"),
        (RULES, "go on without it"),
        (READINGS, "parcels over 2 acres"),
        (READINGS, "parcels in the flood zone"),
        (READINGS, "with a fenced yard"),
        (READINGS, "the second largest"),
        (ONE, "parcels that border A"),
        (([], None), "yes"),
    ],
)
def test_anything_else_is_a_new_question(asked, typed):
    assert resolve_reply(typed, *asked) is None
