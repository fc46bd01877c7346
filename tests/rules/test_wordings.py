"""Which questions a correction or a term rewrites, and which it leaves alone."""

import json

import pytest

from geovec.rules.wordings import Wordings, WordingsError, rewrite

OFFICE = Wordings(
    {
        "Halo A": "Which parcels border A?",
        "Who gets a letter for 49 Rindge Ave at 300?": "Which parcels are within 300 ft of 49 Rindge Ave?",
        "Whoppers from 2 acres, 100 m tops off a school": "Lots over 2 acres within 100 m of a school",
        "What has Smith got?": "Which parcels are owned by Smith?",
        "Pit A against B": "How far is B from A?",
        "Which lots are big?": "Which lots are over 2 acres?",
        "Which lots are near a school?": "Which lots are within 500 ft of a school?",
        "Which lots hug A?": "Which lots border A?",
        "Which lots are 50 m shy of A?": "Which lots are within 50 m of A?",
        "The best 5": "The 5 largest lots over 5 acres",
        "Ring of a quarter mile round A": "Parcels within 400 m of A",
        "Lots on Elm St": "Lots fronting Elm St",
        "Count lots by schools": "Count lots within 100 m of schools",
        "Lots for sale in zone R-1": "Lots in zone R-1",
        "Lots within 30 m of A": "Lots within 30 ft of A",
    },
    {
        "lot coverage": "building area divided by lot area",
        "sensitive site": "a school or a park",
        "buildable": "over 1 acre and not in the flood zone",
        "exposed": "within 100 m of a sensitive site",
        "station": "station or stop",
    },
)


@pytest.mark.parametrize(
    ("typed", "read"),
    [
        ("halo a", "Which parcels border A?"),
        ("Halo C, please.", "Which parcels border C?"),
        ("Halo parcel 17", "Which parcels border parcel 17?"),
        ("HALO 12-34-5", "Which parcels border 12-34-5?"),
        ("halo this lot", "Which parcels border this lot?"),
        ("who gets a letter for 7 north elm st at 1,500", "Which parcels are within 1,500 ft of 7 north elm st?"),
        ("Who gets a letter for B at 200?", "Which parcels are within 200 ft of B?"),
        (
            "Whoppers from half an acre, 300ft tops off a bus stop",
            "Lots over half an acre within 300ft of a bus stop",
        ),
        ("What has Acme Holdings LLC got?", "Which parcels are owned by Acme Holdings LLC?"),
        ("Pit C against A", "How far is A from C?"),
        ("Ring of a quarter mile round B", "Parcels within 400 m of B"),
        ("Parcels on Oak Hill Road", "Lots fronting Oak Hill Road"),
    ],
)
def test_a_correction_holds_for_other_parcels_numbers_and_names(typed, read):
    text, notes = rewrite(typed, OFFICE)
    assert (text, [note.code for note in notes]) == (read, ["corrected"])


@pytest.mark.parametrize(
    ("typed", "read"),
    [
        ("How many vacant lots hug B?", "How many vacant lots border B?"),
        ("Does C hug the park?", "Does C border the park?"),
        ("Is B big?", "Is B over 2 acres?"),
        ("Count the big lots near parks", "Count the lots over 2 acres within 500 ft of parks"),
        ("Total area of orchards 200 ft shy of B", "Total area of orchards within 200 ft of B"),
        ("We need:\n1. not big\n2. near A\nThanks", "We need:\n1. not over 2 acres\n2. within 500 ft of A\nThanks"),
    ],
)
def test_a_changed_phrase_holds_in_other_sentences(typed, read):
    assert rewrite(typed, OFFICE).text == read


@pytest.mark.parametrize(
    ("typed", "read"),
    [
        ("Average Lot Coverage by zone", "Average building area divided by lot area by zone"),
        ("LOT-COVERAGE OF A", "building area divided by lot area OF A"),
        ("Lots not within 1 km of any sensitive site", "Lots not within 1 km of any school or a park"),
        ("How many Sensitive Sites are there?", "How many schools or parks are there?"),
        ("List buildable lots", "List lots over 1 acre and not in the flood zone"),
        ("Is A exposed?", "Is A within 100 m of a school or a park?"),
        ("Lots near a station", "Lots within 500 ft of a station or stop"),
    ],
)
def test_a_term_holds_in_any_case_and_number(typed, read):
    text, notes = rewrite(typed, OFFICE)
    assert (text, notes[-1].code) == (read, "own_term")


@pytest.mark.parametrize(
    "typed",
    [
        "How big is A?",
        "Which lots have big trees?",
        "Which lots are too big?",
        "Which lots front Big Pond Road?",
        'Owners whose name contains "big"',
        "Show the near misses",
        "Which school is nearest to A?",
        "Count the lots that halo A",
        "What has it got?",
        "What has B got?",
        "Who gets a letter for B at 3 acres?",
        "Whoppers from 100 m, 2 acres tops off a school",
        "Pit A against B and C in acres",
        "Ring of half a mile round B",
        "What is on A?",
        "Lots on wetlands",
        "Count lots by zone",
        "The best 3",
        "Houses for sale in zone R-1",
        "Lots within 90 m of A",
        "The area of the lot. Coverage is no concern",
        "Lots on Sensitive Site Road and in the flood zone",
        "Which lots are not buildable?",
        "Which lots are vacant or buildable?",
        "Land value divided by lot coverage",
        "Lots within 1 km of a station or stop",
        "",
    ],
)
def test_a_question_that_none_fits_is_left_alone(typed):
    assert rewrite(typed, OFFICE) == (typed, [])


def test_the_note_gives_both_wordings():
    (note,) = rewrite("Do any orchards hug B?", OFFICE).notes
    assert note.text == 'By your correction, "hug" was read as "border"'


def test_the_newest_correction_wins_and_terms_that_loop_end():
    wordings = Wordings(definitions={"ping": "pong", "pong": "ping"})
    wordings.correct("Which lots hug A?", "Which lots border A?")
    wordings.correct("Which parks hug B?", "Which parks touch B?")
    assert rewrite("Does C hug D?", wordings).text == "Does C touch D?"
    assert rewrite("ping", wordings).text == "ping"


def test_the_file_holds_everything():
    wordings = Wordings(dict(OFFICE.corrections), dict(OFFICE.definitions))
    wordings.name_values("Buildable", "use", ["130", "Würth"])
    assert "buildable" not in wordings.definitions
    assert Wordings.from_json(wordings.to_json()) == wordings


@pytest.mark.parametrize(
    ("stored", "cause"),
    [
        ([], "version"),
        ({"version": 2}, "newer GeoVec"),
        ({"version": 1, "subject": {}}, "no more"),
        ({"version": 1, "corrections": [{"question": "Halo A"}]}, "question and means"),
        ({"version": 1, "corrections": [{"question": "Halo A", "means": 5}]}, "as text"),
        ({"version": 1, "corrections": [{"question": f"Q{n}", "means": "x"} for n in range(201)]}, "200 corrections"),
        ({"version": 1, "terms": [{"word": "the lots", "means": "orchards"}]}, "too many questions"),
        ({"version": 1, "terms": [{"word": "vacant", "field": "use", "values": "130"}]}, "list of its values"),
    ],
)
def test_a_faulty_file_is_refused_with_the_cause(stored, cause):
    with pytest.raises(WordingsError, match=cause):
        Wordings.from_json(json.dumps(stored).encode())
