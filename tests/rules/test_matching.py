"""Matching a field's values by a question's words, with none cut off."""

import geopandas as gpd
import pytest
import shapely

from geovec.answer import Project
from geovec.rules.listing import describe_values
from geovec.rules.matching import ValueIndex
from geovec.rules.roles import FieldRole

ADDRESSES = ["12A Main Street, Unit 3", "7 MAIN ST.", "5 North Main St", "9 N Main St", "Main St", "3 Mainland Rd"]


@pytest.mark.parametrize(
    ("pattern", "places"),
    [("main street", [4]), ("# Main St *", [0, 1, 4]), ("* Main *", [0, 1, 2, 3, 4]), ("* *", [])],
)
def test_a_pattern_matches_whole_words(pattern, places):
    assert ValueIndex(dict.fromkeys(ADDRESSES, 1)).matching(pattern) == [ADDRESSES[at] for at in places]


def test_a_private_field_lists_only_the_questions_own_words():
    index = ValueIndex({"Withers": 1, "Ann Borden": 1, "Tom Borden": 2})
    assert describe_values(index, FieldRole.OWNER, False, "Which within 5 m border A?", True)["values"] == {}
    assert describe_values(index, FieldRole.OWNER, False, "What has borden?", True)["values"] == {"* borden *": 3}


@pytest.fixture(scope="module")
def county():
    count = 7000
    fields = {
        "address": [
            f"{n} {'Main St' if n < 250 else 'North Main St' if n < 300 else 'Alder Rd'}" for n in range(count)
        ],
        "owner": [f"Heir{'abcdefghij'[n % 10]} {n} {'Smith' if n % 10 == 0 else 'Jones'}" for n in range(count)],
    }
    lots = [shapely.box(500_000 + 10 * n, 5e6, 500_010 + 10 * n, 5e6 + 10) for n in range(count)]
    return Project(gpd.GeoDataFrame(fields, geometry=lots, crs=32632))


@pytest.mark.parametrize(
    ("question", "count"),
    [
        ("How many parcels are on Main St?", 250),
        ("How many parcels are on north main street?", 50),
        ("How many parcels are on Alder Road?", 6700),
        ("How many parcels are owned by Smith?", 700),
        ("how many parcels are owned by smith", 700),
    ],
)
def test_every_match_is_counted(county, question, count):
    answer = county.ask(question)
    assert answer.value == count, answer.text
