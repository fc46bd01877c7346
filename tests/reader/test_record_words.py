"""Words about a roll's fields that a program alone leaves open, from the question to the features."""

import geopandas as gpd
import pytest
import shapely

from geovec.answer import Project
from geovec.sample import SAMPLE


@pytest.fixture(scope="module")
def roll():
    fields = {
        "ADDRESS": ["4 Elm St", "6 Elm St", "8 Elm St", "10 Elm St", None],
        "OWNER": ["Ida Ash", None, "Tom Birch", "Ida Ash", None],
        "OWN_ADDR": ["8 Elm St", None, "4 Elm St", "8 Elm St", None],
        "USE_DESC": ["House", "Vacant", "Chapel", "House", None],
        "USE_CODE": ["01", "07", "09", "01", None],
        "POLY_TYPE": ["FEE", "FEE", "FEE", "FEE", "ROW"],
        "TOTAL_VAL": [300, 20, 900, 500, None],
        "SALE_PRICE": [1, 40, 1, 700, None],
        "UnitsRes": [1, 0, 0, 3, None],
        "FLOORS": [2, 0, 1, 3, None],
        "STYLE": ["Two floors", None, "Gothic", "Three floors", None],
        "SEWERED": ["Y", "N", "N", "Y", None],
    }
    lots = [*(shapely.box(x, 0, x + 20, 30) for x in (0, 20, 40, 60)), shapely.box(0, -10, 80, 0)]
    return Project(gpd.GeoDataFrame(fields, geometry=lots, index=range(1, 6), crs="+proj=tmerc +ellps=WGS84"))


@pytest.mark.parametrize(
    ("question", "right"),
    [
        ("Which lots sold for $1?", [1, 3]),
        ("Which lots sold for $40 or more?", [2, 4]),
        ("Lots whose owner is empty", [2]),
        ("Which lots are empty?", [2]),
        ("Lots with a total value under 400", [1, 2]),
        ("Lots that have use code 7", [2]),
        ("Lots with more than 2 residential units", [4]),
        ("Lots that are not sewered", [2, 3]),
        ("Lots within 25 m of both A and B", [2, 3]),
        ("Lots within 5 m of both A and B", []),
        ("Show all lots within 5 m of A and B", [2, 3]),
        ("Which lots border A, not counting rights of way?", [2]),
        ("Who owns 4 Elm Street?", "Ida Ash"),
        ("What is the total number of floors?", 6),
        ("What is the total sale price?", 742),
    ],
)
def test_the_words_keep_their_meaning(roll, question, right):
    answer = roll.ask(question, [1, 4] if " A" in question and " B" in question else [1] * (" A" in question))
    assert answer.status == "answered", answer.text
    assert (answer.features if isinstance(right, list) else answer.value) == right, answer.reading


@pytest.mark.parametrize(
    ("question", "right"),
    [
        ("Neighbours of neighbours of A within 900 m", [2, 3]),
        ("Lots over 100 m2, excluding chapels and anything worth more than 400", [1, 2]),
    ],
)
def test_no_part_of_a_question_is_passed_over(roll, question, right):
    answer = roll.ask(question, [1])
    assert answer.status == "unclear" or answer.features == right, answer.reading


@pytest.fixture(scope="module")
def town():
    return Project(SAMPLE)


def test_two_tests_of_a_table_are_of_one_row(town):
    permits, lots = (gpd.read_file(SAMPLE, layer=name, fid_as_index=True) for name in ("permits", "parcels"))
    dear = permits[(permits.TYPE == "Solar") & (permits.COST > 30_000)]
    answer = town.ask("Which lots have a solar permit with a cost over 30,000?")
    assert answer.features == lots.index[lots.LOC_ID.isin(dear.LOC_ID)].tolist(), answer.reading
    assert town.ask("Total COST of solar permits").value == permits.COST[permits.TYPE == "Solar"].sum()


def test_their_means_the_last_answer_though_a_parcel_is_selected(roll):
    assert roll.ask("What is their total value?", [1], after=roll.ask("Lots worth over 400", [1])).value == 1400
    assert roll.ask("What is their total value?", [1]).status == "unclear"


def test_a_lots_rule_is_not_checked_on_buildings(town):
    assert "lot" in town.ask("Which buildings are over the maximum coverage?").text
    assert town.ask("Which buildings are over the maximum coverage?").status == "unclear"


def test_a_house_number_is_never_an_amount(roll):
    lots = gpd.GeoDataFrame(
        {"OWNER": "Ida Ash", "X9": ["4 Elm St", "6 Elm St"]}, geometry=roll.layers[0].stored[:2], crs=32632
    )
    assert Project(lots).ask("Who owns 99 Elm St?").status in ("unclear", "unsupported")


def test_a_table_is_joined_by_a_field_of_the_same_name_and_no_known_role(tmp_path):
    keys = [f"{n}-K" for n in range(40)]
    lots = gpd.GeoDataFrame({"QZ": keys}, geometry=[shapely.box(n, 0, n + 1, 1) for n in range(40)], crs=32632)
    (tmp_path / "permits.csv").write_text("QZ,fee\n7-K,5\n9-K,6\n")
    assert Project(lots, context=[tmp_path / "permits.csv"]).ask("Which lots have permits?").features == [7, 9]


def test_a_point_that_may_mark_thousands_is_asked_back(roll):
    asked = roll.ask("Lots over 1.500 m2")
    assert [roll.ask(choice.question).features for choice in asked.choices] == [[], [1, 2, 3, 4]]


def test_a_year_is_not_taken_for_a_sale_unless_a_word_says_so(town):
    answer = town.ask("Three-family blt after 1970")
    assert "LS_DATE" not in answer.reading
    assert answer.status == "unclear" or "YEAR_BUILT" in answer.reading


@pytest.mark.parametrize("place", ["fire station", "police station", "driving school"])
def test_a_part_of_an_unknown_name_is_not_taken_for_a_layer(town, place):
    assert town.ask(f"Which lots are within 200 m of a {place}?").status == "unclear"


@pytest.mark.parametrize(
    ("question", "reply", "whole"),
    [
        ("large parcels in the floodplain", "half an acre", "Parcels over half an acre in the floodplain"),
        ("large parcels in the floodplain", "say 1 acre or more", "Parcels of at least 1 acre in the floodplain"),
        ("small lots on Rindge Ave", "under 5000 sq ft", "Lots on Rindge Ave under 5000 sq ft"),
        ("Which parcels are on Rindge?", "the avenue", "Which parcels are on Rindge Ave?"),
    ],
)
def test_a_typed_reply_keeps_the_rest_of_the_question(town, question, reply, whole):
    answer, meant = town.ask(reply, after=town.ask(question)), town.ask(whole)
    assert answer.status == "answered", answer.text
    assert sorted(answer.features) == sorted(meant.features) != []
