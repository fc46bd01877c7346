import pytest
import shapely

from geovec.geometry import predicates
from geovec.query import schema as q

SQUARE = shapely.box(0, 0, 40, 40)
RING = SQUARE.difference(shapely.box(10, 10, 30, 30))


@pytest.mark.parametrize(
    ("a", "b", "word"),
    [
        (shapely.box(0, 0, 10, 10), SQUARE, "inside"),
        (shapely.box(-0.05, 0, 10, 10), SQUARE, "inside"),
        (shapely.box(-0.5, 0, 10, 10), SQUARE, "overlaps"),
        (SQUARE, shapely.box(5, 5, 10, 10), "contains"),
        (shapely.box(0.03, 0, 40.03, 40), SQUARE, "equals"),
        (shapely.box(39.96, 0, 80, 40), SQUARE, "outside"),
        (shapely.box(10, 10, 30, 30), RING, "outside"),
        (shapely.Point(20, 20), RING, "outside"),
        (shapely.Point(5, 5), RING, "inside"),
        (shapely.LineString([(-5, 5), (50, 5)]), SQUARE, "overlaps"),
        (shapely.LineString([(-5, 0.02), (50, 0.02)]), SQUARE, "outside"),
    ],
)
def test_topology_forgives_only_slivers(a, b, word):
    assert predicates.topology(a, b) == word


def test_sectors_are_centred_on_their_names():
    assert [predicates.sector(degrees) for degrees in (22, 23, 338, 337, 180)] == [
        "north",
        "northeast",
        "north",
        "northwest",
        "south",
    ]
    assert predicates.bearing(shapely.Point(-5, 20), SQUARE) == 270


@pytest.mark.parametrize(
    ("other", "shared", "touches"),
    [
        pytest.param(shapely.box(40, 10, 60, 32), 22, True, id="a T-junction"),
        pytest.param(shapely.box(40.02, 0, 60, 40), 40, True, id="a hairline gap"),
        pytest.param(shapely.box(39.96, 0, 60, 40), 40, True, id="a sliver"),
        pytest.param(shapely.box(40, 39, 60, 60), 1, True, id="one metre"),
        pytest.param(shapely.box(40, 40, 60, 60), 0, True, id="a corner"),
        pytest.param(shapely.box(39.95, 39.95, 60, 60), 0, True, id="corners that overlap"),
        pytest.param(shapely.Polygon([(40, 0), (46, 40), (70, 0)]), 0, True, id="a sharp wedge"),
        pytest.param(shapely.box(40.6, 0, 60, 40), 0, False, id="a real gap"),
    ],
)
def test_bordering_needs_a_side_and_touching_does_not(ground, w, other, shared, touches):
    ask = ground.asker(ground.layer("lots", [SQUARE, other]))
    for order in ([1, 2], [2, 1]):
        assert ask(w.a, w.check(w.related("borders", w.b)), order).value is (shared > 0)
        assert ask(w.a, w.check(w.related("touches", w.b)), order).value is touches
        assert ask(w.a, w.values(q.SharedBoundary(to=w.b)), order).value == pytest.approx(shared, abs=0.11)


def test_the_tolerance_is_a_setting(ground, w):
    ask = ground.asker(ground.layer("lots", [SQUARE, (40.6, 0, 60, 40)]), tolerance=1.0)
    assert ask(w.parcels(w.related("borders", w.a)), select=[1]).features == [2]


def test_neighbours_and_their_neighbours(town, w):
    assert town(w.parcels(w.related("borders", w.these)), select=[1]).features == [2]
    assert town(w.parcels(w.related("touches", w.these)), select=[1]).features == [2, 5]
    assert town(w.parcels(w.related("within_two_steps", w.these)), select=[1]).features == [2, 3, 5]
    assert town(w.parcels(w.related("across_street", w.these)), select=[3]).features == [8]


def test_frontage_faces_the_street_with_nothing_in_between(town, w):
    high_road = w.layer("streets", q.FieldIs(field="street", values=("High Road",)))
    mill_lane = w.layer("streets", q.FieldIs(field="street", values=("Mill Lane",)))
    assert town(w.parcels(w.related("fronts", mill_lane))).features == [1, 2, 3, 4, 6, 7, 8]
    assert town(w.parcels(w.related("fronts", high_road))).features == [1, 5]  # 2 is as near as 5, but behind 1.
    assert town(w.a, w.values(q.SharedBoundary(to=w.layer("streets"))), [1]).value == pytest.approx(50, rel=1e-4)


def test_the_streets_that_a_lot_fronts(town, w):
    fronted = w.layer("streets", w.related("borders", w.a))
    assert town(fronted, select=[2]).features == ["streets:1"]
    assert town(fronted, select=[1]).table.rows == [["streets:1", "Mill Lane", 20], ["streets:2", "High Road", 30]]


def test_in_mostly_in_and_entirely_in(town, w):
    marsh, zoning = w.layer("marsh"), w.layer("zoning")
    assert town(w.parcels(w.related("overlaps", marsh))).features == [3, 4]
    assert town(w.parcels(w.related("mostly_in", marsh))).features == [4]
    assert town(w.parcels(w.related("inside", marsh))).features == []
    assert town(w.a, w.check(w.related("inside", zoning)), [3]).value is True  # Two districts cover it together.


def test_a_radius_includes_its_limit_and_never_its_centre(town, w):
    assert town(w.parcels(w.within(20, w.these)), select=[1]).features == [2, 3, 5, 6, 7]
    assert town(w.parcels(w.within(20, w.these, "<")), select=[1]).features == [2, 5, 6, 7]
    assert town(w.parcels(q.Not(condition=w.within(20, w.these))), select=[1]).features == [4, 8]
    assert town(w.parcels(w.within(1, w.these)), select=[1, 2]).features == [3, 5]
    assert town(w.parcels(w.within(1, w.point)), point=(10, 10)).features == [1]


def test_a_set_can_be_measured_against_itself(town, w):
    vacant = w.parcels(w.use("vacant"))
    assert town(w.parcels(w.use("vacant"), w.related("borders", vacant))).features == [2, 3, 5]
    assert town(w.parcels(w.within(20, w.parcels(w.use("shop")), ">"))).features == [1, 2, 5, 6, 7]
    assert town(w.these, w.check(w.related("borders", w.these), quantifier="any"), [1, 3, 4]).features == [3, 4]


def test_north_holds_in_three_sectors_and_northeast_in_one(town, w):
    def lies(relation):
        return town(w.parcels(w.related(relation, w.a)), select=[7]).features

    assert lies("north") == [1, 2, 3, 4, 5]
    assert lies("northeast") == [3, 4]
    assert town(w.a, w.values(q.Direction(to=w.b, form="east_or_west")), [1, 7]).value == "west"


def test_a_point_inside_is_at_no_distance_but_from_the_boundary(town, w):
    assert town(w.point, w.values(q.Distance(to=w.a)), [1], (4, 15)).value == 0
    from_boundary = town(w.point, w.values(q.Distance(to=w.a, between="boundary")), [1], (4, 15))
    assert from_boundary.value == pytest.approx(4, rel=1e-4)
    assert from_boundary.features == []


def test_a_block_is_broken_by_a_corner_or_a_detached_part(town, ground, w):
    assert town(w.these, q.Contiguous(), [1, 2, 5]).value is True
    assert town(w.these, q.Contiguous(), [1, 5]).value is False
    split = shapely.MultiPolygon([SQUARE, shapely.box(60, 0, 70, 10)])
    assert ground.asker(ground.layer("lots", [split]))(w.these, q.Contiguous(), [1]).value is False


def test_a_centroid_can_lie_in_a_zone_that_its_lot_never_touches(ground, w):
    horseshoe = shapely.box(0, 0, 100, 100).difference(shapely.box(10, 10, 90, 100))
    lots = ground.layer("lots", [horseshoe, (45, 45, 85, 60), (40, 20, 58, 44)])
    ask = ground.asker(lots, ground.layer("zone", [(40, 30, 60, 50)]))
    assert sorted(ask(w.parcels(w.related("centre_in", w.layer("zone")))).features) == [1, 3]
