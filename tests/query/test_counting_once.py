"""Ground, people and values count once, and nothing is picked or dropped in silence."""

import itertools
import random

import pytest
import shapely
from pytest import approx

from geovec.query import schema as q

LOT, NEXT_DOOR = (0, 0, 20, 30), (20, 0, 40, 30)


def total(measure, by=None):
    return q.Summary(statistic="total", measure=measure, by=by)


def field(name, layer=None):
    return q.FieldValue(field=name, layer=layer)


@pytest.fixture
def stacked(ground):
    lots = ground.layer("lots", [LOT, LOT, LOT, NEXT_DOOR], lot_sqft=[6458] * 4, total_value=[100, 100, 300, 500])
    return ground.asker(lots, ground.layer("roads", [shapely.LineString([(-10, -8), (60, -8)])]))


def test_stacked_parcels_have_one_outline_and_their_own_values(stacked, w):
    assert stacked(w.parcels(), total(q.SharedBoundary(to=w.layer("roads")))).value == approx(40, rel=1e-4)
    assert stacked(w.parcels(), total(q.Shape(name="perimeter"))).value == approx(200, rel=1e-4)
    assert stacked(w.parcels(), total(field("lot_sqft"))).value == 2 * 6458
    assert stacked(w.parcels(), total(field("total_value"))).value == 1000


def test_twins_are_named_as_stacked_and_do_not_border(stacked, w):
    answer = stacked(w.parcels(w.related("borders", w.a)), select=[1])
    assert answer.features == [4]
    assert answer.notes == ["Stacked on A, with the same outline: 2 and 3."]
    assert stacked(w.parcels(w.related("borders", w.a)), select=[4]).features == [1, 2, 3]


def test_the_two_halves_of_a_square_are_not_twins(ground, w):
    halves = [shapely.Polygon([(0, 0), (30, 0), (30, 30)]), shapely.Polygon([(0, 0), (30, 30), (0, 30)])]
    answer = ground.asker(ground.layer("lots", halves))(w.parcels(), total(q.Shape(name="perimeter")))
    assert (answer.value, answer.notes) == (approx(120 + 60 * 2**0.5, rel=1e-4), [])


@pytest.fixture
def in_pieces(ground):
    """14-2 is in two pieces, 14-3 is there twice, and two rows have a stand-in for an id."""
    shapes = [LOT, NEXT_DOOR, (40, 0, 60, 30), NEXT_DOOR, (60, 0, 70, 30), (90, 0, 95, 30)]
    columns = {
        "PIN": ["14-2", "14-3", "14-2", "14-3", "000", "000"],
        "use": ["house", "shop", "barn", "shop", "house", "house"],
        "tax": [70, 20, 70, 20, 5, 5],
        "land_value": [10, 7, 15, 7, 1, 1],
    }
    return ground.asker(ground.layer("lots", shapes, **columns))


def test_rows_with_one_parcel_id_are_one_parcel(in_pieces, w):
    assert in_pieces(w.parcels(), q.Count()).value == 4
    area = in_pieces(w.a, w.values(w.area), [3])
    assert (area.value, area.features) == (approx(1200, rel=1e-4), [1, 3])
    assert in_pieces(w.parcels(w.related("borders", w.a)), select=[1]).features == [2, 4, 5]
    assert in_pieces(w.parcels(w.within(1, w.a)), select=[5]).features == [1, 3]
    assert in_pieces(w.these, q.Count(), [1, 3]).value == 1


def test_a_parcel_on_several_rows_has_the_values_of_them_all(in_pieces, w):
    assert in_pieces(w.parcels(), total(field("tax"))).value == 100
    assert in_pieces(w.a, w.values(field("land_value")), [1]).value == 25
    assert in_pieces(w.a, w.values(field("use")), [1]).value == "house; barn"
    assert in_pieces(w.parcels(w.use("barn"))).features == [1, 3]
    assert in_pieces(w.parcels(q.Not(condition=w.use("barn")))).features == [2, 4, 5, 6]


@pytest.fixture
def zoned(ground):
    lots = ground.layer("lots", [(0, 0, 100, 100), (100, 0, 200, 100)])
    zoning = ground.layer("zoning", [(0, 0, 35, 100), (0, 0, 35, 100), (35, 0, 200, 100)], zone=["R1", "R1", "C2"])
    blocks = ground.layer("census", [(0, 0, 400, 100), (0, 500, 50, 550)], population=[80, 7])
    barns = ground.layer("barns", [(90, 10, 110, 20), (10, 10, 20, 20)])
    return ground.asker(lots, zoning, blocks, barns, ground.layer("flood", [(197, 0, 247, 100)], fld_zone=["AE"]))


def test_area_by_zone_splits_each_parcel(zoned, w):
    def by(name, layer):
        return {row[0]: row[2] for row in zoned(w.parcels(), total(w.area, field(name, layer))).table.rows}

    assert by("fld_zone", "flood") == approx({"AE": 300, "(none)": 19_700}, rel=1e-4)
    assert by("zone", "zoning") == approx({"R1": 3500, "C2": 16_500}, rel=1e-4)
    counted = zoned(w.parcels(), q.Count(by=field("zone", "zoning")))
    assert (counted.table.rows, counted.note_codes) == ([["C2", 2]], ["straddling"])


def test_a_zone_that_is_drawn_twice_counts_once(zoned, w):
    assert zoned(w.a, w.values(field("zone", "zoning")), [1]).text == "In zoning, A has zone C2 (65%) and R1 (35%)."


def test_another_layers_features_count_once_in_a_total(zoned, w):
    people = zoned(w.parcels(), total(field("population", "census")))
    assert people.value == 80
    assert people.text.endswith("counts once, whole; shared out by area it is 40.")
    near = zoned(w.layer("census", w.related("overlaps", w.layer("flood"))), total(field("population")))
    assert (near.value, near.text[-10:]) == (80, " it is 10.")
    assert zoned(w.parcels(), total(q.Tally(to=w.layer("barns"), relation="overlaps"))).value == 2


def test_a_blank_is_in_no_share_and_meets_no_negation(ground, w):
    columns = {"assessed": [100, 900, None, None, 800], "use": ["house", "shop", None, "", "house"]}
    ask = ground.asker(ground.layer("lots", [(x, 0, x + 20, 30) for x in range(0, 100, 20)], **columns))
    share = ask(w.parcels(), q.Proportion(conditions=(w.compare(field("assessed"), ">", 500),)))
    assert (share.value, share.note_codes) == (2 / 3, ["unknown"])
    others = ask(w.parcels(q.Not(condition=w.use("house"))))
    assert (others.features, others.note_codes) == ([2], ["unknown"])


@pytest.mark.parametrize(("skip", "tied"), [(0, [1, 2]), (1, [1, 2]), (2, [3])])
def test_all_that_tie_for_a_place_are_listed(ground, w, skip, tied):
    ask = ground.asker(ground.layer("lots", [(0, 0, 30, 30), (40, 0, 70, 30), (80, 0, 100, 20)]))
    assert sorted(ask(w.parcels(rank=q.Rank(by=w.area, order="descending", limit=1, skip=skip))).features) == tied


def test_a_fields_value_is_not_rounded(ground, w):
    answer = ground.asker(ground.layer("lots", [LOT], rate=[0.000012345678]))(w.a, w.values(field("rate")), [1])
    assert float(answer.text.split()[-1].rstrip(".")) == answer.table.rows[0][-1] == 0.000012345678


@pytest.mark.parametrize("place", [(10, 0), (20, 15), (10, 30), (0, 15), (20.05, 15)])
def test_a_point_on_any_side_is_inside_and_on_the_line(ground, w, place):
    ask = ground.asker(ground.layer("lots", [LOT], "EPSG:25832"))
    answers = [
        ask(w.point, w.check(w.related("inside", w.a)), [1], place),
        ask(w.a, w.check(w.related("contains", w.point)), [1], place),
        ask(w.point, w.values(q.Topology(to=w.a)), [1], place),
    ]
    assert [answer.value for answer in answers] == [True, True, "inside"]
    assert all("on the line" in answer.text for answer in answers)


def test_a_point_clear_of_the_line_gets_no_remark(ground, w):
    ask = ground.asker(ground.layer("lots", [LOT]))
    answers = [ask(w.point, w.check(w.related("inside", w.a)), [1], (x, 15)) for x in (19.8, 20.2)]
    assert [(answer.value, "line" in answer.text) for answer in answers] == [(True, False), (False, False)]


def test_a_parcel_inside_another_adds_nothing_to_a_pair(ground, w):
    ask = ground.asker(ground.layer("lots", [(5, 5, 25, 85), (0, 0, 30, 100), (30, 0, 60, 100)]))
    assert sorted(ask(w.parcels(), q.Groups(area=w.amount(4500, "m2"), max_parcels=2)).features) == [2, 3]


@pytest.mark.parametrize("seed", range(12))
def test_every_parcel_that_can_be_in_a_group_is_listed(ground, w, seed):
    chance = random.Random(seed)
    xs, ys = (list(itertools.accumulate(chance.randint(8, 40) for _ in range(size))) for size in (5, 4))
    cells = list(itertools.product(range(4), range(3)))
    lots = [shapely.box(xs[i], ys[j], xs[i + 1], ys[j + 1]) for i, j in cells]
    most = 2 + seed % 3
    goal = most * chance.randint(550, 900) + 0.5
    small = [at for at, lot in enumerate(lots) if lot.area < goal]
    groups = (group for size in range(2, most + 1) for group in itertools.combinations(small, size))
    sites = ((group, shapely.union_all([lots[at] for at in group])) for group in groups)
    expected = {at + 1 for group, site in sites if site.geom_type == "Polygon" and site.area >= goal for at in group}
    answer = ground.asker(ground.layer("lots", lots))(
        w.parcels(), q.Groups(area=w.amount(goal, "m2"), max_parcels=most)
    )
    assert sorted(answer.features) == sorted(expected)


@pytest.mark.parametrize(
    ("lot", "corners"),
    [
        (shapely.box(*LOT).segmentize(3), 4),
        (shapely.box(0, 0, 60, 60).difference(shapely.box(15, 15, 60, 60)), 6),
        (shapely.box(0, 0, 60, 60).difference(shapely.box(20, 20, 30, 30)), 8),
        (shapely.Point(0, 0).buffer(30), 0),
    ],
)
def test_corners_are_where_the_outline_turns(ground, w, lot, corners):
    assert ground.asker(ground.layer("lots", [lot]))(w.a, w.values(q.Corners()), [1]).value == corners
