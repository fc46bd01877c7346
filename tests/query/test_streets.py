"""A street is all its segments, and frontage and "across the street" go by what stands in between."""

import pytest
import shapely
from pytest import approx

from geovec.query import schema as q


def line(*points):
    return shapely.LineString(points)


def along(y, west=-100, east=200):
    return line((west, y), (east, y))


@pytest.fixture
def named(w):
    return lambda name: w.layer("roads", q.FieldIs(field="name", values=(name,)))


@pytest.fixture
def grid(ground):
    """Long Rd is three segments of 100 m, one of them spelt otherwise. Short St is one of 150 m."""
    segments = [along(-6, 0, 100), along(-6, 100, 200), along(-6, 200, 300), line((-9, 0), (-9, 150)), along(90, 0, 20)]
    roads = ground.layer(
        "roads",
        [*segments, along(95, 0, 20)],
        name=["Long Rd", "LONG RD.", "Long Rd", "Short St", None, None],
        surface=["paved", "gravel", "paved", "paved", "gravel", "gravel"],
    )
    flood = ground.layer("flood", [(50, -20, 130, 10), (120, -20, 160, 10)])
    return ground.asker(ground.layer("lots", [(90, 0, 110, 30)]), roads, flood)


def test_the_longest_street_is_all_its_segments(grid, w):
    answer = grid(q.Features(layer="roads", rank=q.Rank(by=q.Shape(name="length"), order="descending", limit=1)))
    assert answer.text == "Long Rd is the longest (300 m)."
    assert answer.features == ["roads:1", "roads:2", "roads:3"]
    assert answer.parts == [answer.features]
    assert answer.table.rows == [["roads:1", "Long Rd", 300]]


def test_the_nearest_streets_have_different_names(grid, w):
    nearest = q.Features(layer="roads", rank=q.Rank(by=q.Distance(to=w.a), order="ascending", limit=4))
    assert [row[1] for row in grid(nearest, select=[1]).table.rows] == ["Long Rd", None, None, "Short St"]
    assert grid(w.a, w.values(q.Tally(to=w.layer("roads"), relation=w.amount(20))), [1]).value == 1
    assert grid(w.layer("roads"), q.Count()).value == 4


def test_a_field_picks_segments_and_not_whole_streets(grid, w):
    length = q.Summary(statistic="total", measure=q.Shape(name="length"))
    paved = q.FieldIs(field="surface", values=("paved",))
    assert grid(w.layer("roads", paved), length).value == approx(350, rel=1e-4)
    assert grid(w.layer("roads", w.within(20, w.a), paved), select=[1]).features == ["roads:1", "roads:3"]
    by_surface = grid(w.layer("roads"), length.model_copy(update={"by": q.FieldValue(field="surface")}))
    assert by_surface.table.rows == [["paved", 2, 350], ["gravel", 3, 140]]


def test_the_length_in_a_zone_is_only_the_part_in_it(grid, w):
    flooded = w.layer("roads", w.related("overlaps", w.layer("flood")))
    part = q.Part(name="length", inside=(q.Region(features=w.layer("flood")),))
    answer = grid(flooded, q.Summary(statistic="total", measure=part))
    assert answer.value == approx(110, rel=1e-4)
    assert "taken whole, they measure 300 m" in answer.text


def test_a_suffix_in_its_own_field_tells_streets_apart(ground, w):
    roads = ground.layer("roads", [along(0), along(50), along(90)], name=["Elm"] * 3, st_type=["St", "Ave", "St"])
    answer = ground.asker(ground.layer("lots", [(0, 5, 9, 9)]), roads)(w.layer("roads"))
    assert answer.text == "There are 2 streets: Elm St and Elm Ave."


@pytest.mark.parametrize(
    ("between", "street", "metres"),
    [
        pytest.param([(-20, 0, 80, 28)], 3, 0, id="a neighbour that holds the centre line"),
        pytest.param([(-20, 0, 80, 28)], 23, 30, id="a neighbour that holds only the street's width"),
        pytest.param([(-50, 4, 150, 28)], 16, 30, id="a road that is an unmarked parcel"),
        pytest.param([(0, 20, 16, 28)], 10, 14, id="a strip before a part of it"),
        pytest.param([], 31, 30, id="a line just inside the lot"),
        pytest.param([], -5, 0, id="out of reach"),
    ],
)
def test_frontage_is_not_had_through_a_neighbour(ground, w, between, street, metres):
    ask = ground.asker(ground.layer("lots", [(0, 28, 30, 68), *between]), ground.layer("roads", [along(street)]))
    assert ask(w.a, w.values(q.SharedBoundary(to=w.layer("roads"))), [1]).value == approx(metres, abs=0.01)
    assert ask(w.a, w.check(w.related("fronts", w.layer("roads"))), [1]).value is (metres > 0)


def test_a_nearer_street_or_water_hides_a_street_but_a_path_does_not(ground, w, named):
    lots = ground.layer("lots", [(0, 8, 30, 38), (300, 8, 330, 38), (600, 8, 630, 38)])
    lines = [along(-15, -50, 700), along(2, -10, 40), along(2, 290, 340)]
    roads = ground.layer("roads", lines, name=["Grand Highway", "Service Rd", None])
    ask = ground.asker(lots, roads, ground.layer("canal", [(590, -8, 640, 6)]))
    assert ask(w.parcels(w.related("fronts", named("Grand Highway")))).features == [2]
    assert ask(w.parcels(w.related("fronts", named("Service Rd")))).features == [1]
    assert ask(w.layer("roads", w.related("fronts", w.a)), select=[1]).features == ["roads:2"]


HOUSES = [(20, 0, 40, 30), (20, 42, 40, 72)]


@pytest.mark.parametrize(
    ("gap", "others", "across"),
    [
        ("Road", {}, True),
        ("RAIL_ROW", {}, False),
        ("Water", {}, False),
        ("Garden", {}, False),
        ("Exempt", {"roads": [along(36)]}, True),
        (None, {}, True),
        (None, {"roads": [along(36)]}, True),
        (None, {"roads": [along(-6)]}, False),
        (None, {"river": [(-50, 30, 150, 42)]}, False),
        (None, {"streams": [along(36)]}, False),
    ],
)
def test_across_the_street_needs_a_street(ground, w, gap, others, across):
    lots = ground.layer("lots", HOUSES + [(-50, 30, 150, 42)] * bool(gap), use=["House", "House", *[gap] * bool(gap)])
    ask = ground.asker(lots, *(ground.layer(name, shapes) for name, shapes in others.items()))
    assert ask(w.b, w.check(w.related("across_street", w.a)), [1, 2]).value is across


def test_every_unit_across_the_street_is_found(ground, w):
    ask = ground.asker(ground.layer("lots", [*HOUSES, HOUSES[1]]))
    assert ask(w.parcels(w.related("across_street", w.a)), select=[1]).features == [2, 3]


def test_a_right_of_way_is_no_parcel_unless_it_is_asked_for(ground, w):
    ask = ground.asker(
        ground.layer("lots", [*HOUSES, (0, 30, 90, 42), (0, 900, 9, 909)], use=["House", "Shop", "Road", "Road"])
    )
    largest = ask(w.parcels(rank=q.Rank(by=w.area, order="descending", limit=1)))
    assert sorted(largest.features) == [1, 2]
    notice = ask(w.parcels(w.within(90, w.a)), select=[1])
    assert notice.features == [2]
    assert notice.notes[notice.note_codes.index("rights_of_way")].startswith("1 row is marked")
    assert ask(w.parcels(q.Not(condition=w.use("House")))).features == [2]
    assert ask(w.a, w.values(q.Tally(to=w.parcels(), relation="borders")), [1]).value == 0
    assert ask(w.parcels(w.related("within_two_steps", w.a)), select=[1]).features == []
    assert ask(w.parcels(w.use("Road", "Shop"))).features == [2, 3, 4]
    assert ask(w.a, w.values(w.area), [3]).value == approx(1080, rel=1e-4)
