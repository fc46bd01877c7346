"""Words whose meaning depends on what they are said of, from the question to the value."""

import geopandas as gpd
import pytest
import shapely

from geovec.answer import Project


def frame(shapes, **fields):
    placed = gpd.GeoSeries(shapes).translate(500_000, 5e6)
    return gpd.GeoDataFrame(fields, geometry=placed, crs="+proj=tmerc +x_0=500000 +ellps=WGS84")


@pytest.fixture(scope="module")
def town():
    """Four lots on Main St, of which the first is also on Oak Ave and has a second row behind. R1 is in pieces."""
    lots = [*(shapely.box(x, 0, x + 20, 30) for x in (0, 20, 40, 60)), shapely.box(0, 30, 20, 60)]
    lines = [shapely.LineString([(-6, -6), (90, -6)]), shapely.LineString([(-6, -6), (-6, 70)])]
    zones = [shapely.box(-10, -50, 30, 70), *[shapely.box(30, -50, 70, 70)] * 2, shapely.box(70, -50, 130, 70)]
    context = {
        "streets": frame(lines, name=["Main St", "Oak Ave"]),
        "zoning": frame(zones, zone=["R1", "R1", "R1", "C1"]),
    }
    return Project(frame(lots, parcel_id=["N1", "N2", "N3", "N4", "N1"], units=[2, 1, None, 3, 2]), context=context)


@pytest.mark.parametrize(
    ("question", "right"),
    [
        ("How many parcels are there?", 4),
        ("What is the total number of units?", 6),
        ("How far is A from the boundary of the R1 zone?", 30),
        ("What is the total frontage on Main St?", 80),
        ("What is the total frontage of lots on Main St?", 80),
        ("What is the area of the R1 zone?", 9600),
        ("What is the total perimeter of the R1 zone?", 400),
        ("How many zones are there?", 2),
    ],
)
def test_a_value(town, question, right):
    answer = town.ask(question, [1] if " A " in question else [])
    if "R1 zone" in question and answer.choices:  # The zone itself, or its parcels: the reader may ask.
        answer = town.ask(answer.choices[0].query)
    assert answer.value == pytest.approx(right, rel=1e-3), answer.text


@pytest.mark.parametrize(
    ("question", "words"),
    [
        ("Which street has the most lots?", "the highest count: Main St (4)"),
        ("Which is the smallest zone?", "C1 is the smallest"),
        ("What is the total area of each zone?", "R1 (9,600 m²) and C1 (7,200 m²)"),
        ("What is the average number of units?", "2, for 3 parcels"),
    ],
)
def test_a_sentence(town, question, words):
    assert words in town.ask(question).text
