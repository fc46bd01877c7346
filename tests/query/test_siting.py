import pytest
import shapely
from pytest import approx
from shapely.affinity import rotate

from geovec.query import schema as q


@pytest.fixture
def screen(w):
    return w.parcels(w.compare(w.area, ">", 650, "m2"), q.Not(condition=w.related("overlaps", w.layer("marsh"))))


def test_a_screen_counts_what_each_condition_leaves(town, screen):
    steps = [(step.condition, step.remaining) for step in town(screen).steps]
    assert steps == [("Are over 650 m²", 2), ("Do not overlap marsh", 0)]


def test_why_a_parcel_was_dropped(town, w, screen):
    answer = town(screen, q.Explain(features=w.these), [4])
    assert answer.value is False
    assert answer.text == "A was dropped: A overlaps marsh; 60% of A is in marsh."
    largest = w.parcels(rank=q.Rank(by=w.area, order="descending", limit=1))
    assert "ranks too low" in town(largest, q.Explain(features=w.these), [3]).text


def test_near_misses_fail_one_condition_narrowly(town, screen):
    answer = town(screen, q.NearMisses())
    misses = {row[0]: row[-1] for row in answer.table.rows}
    assert misses == dict.fromkeys([1, 2, 5, 6, 7, 8], "is not over 650 m²") | {3: "overlaps marsh"}


def test_weights_decide_a_ranking(town, w):
    def best(on_size):
        size = q.Criterion(measure=w.area, prefer="high", weight=on_size)
        near = q.Criterion(measure=q.Distance(to=w.layer("schools")), prefer="low", weight=1 - on_size)
        return town(w.parcels(rank=q.Rank(by=q.Score(criteria=(size, near)), order="descending", limit=1)))

    assert best(0.8).features == [4]
    assert best(0.2).features == [5]
    assert best(0.2).table.rows[0][1] == approx(0.8, abs=1e-3)


def test_net_area_in_total_and_as_its_largest_piece(ground, w):
    stream = shapely.LineString([(30, -50), (30, 90)])
    ask = ground.asker(ground.layer("lots", [(0, 0, 100, 40)]), ground.layer("stream", [stream]))
    net = q.NetArea(less=(q.Exclusion(features=w.layer("stream"), buffer=w.amount(10)),), setback=w.amount(5))
    answer = ask(w.a, w.values(net), [1])
    assert answer.value == approx((15 + 55) * 30, rel=1e-4)
    assert len(shapely.from_wkt(answer.evidence[0].wkt).geoms) == 2
    assert ask(w.a, w.values(net.model_copy(update={"largest_piece": True})), [1]).value == approx(55 * 30, rel=1e-4)


def test_groups_of_adjoining_parcels(town, w):
    def groups(subject, square_metres, most=None):
        return sorted(town(subject, q.Groups(area=w.amount(square_metres, "m2"), max_parcels=most)).features)

    vacant = w.parcels(w.use("vacant"))
    assert groups(vacant, 2000) == [2, 3, 5]
    assert groups(vacant, 2000, 2) == []
    assert groups(vacant, 1400, 2) == [2, 3]
    assert groups(w.parcels(w.use("house")), 1000) == []
    assert town(vacant, q.Groups(area=w.amount(1, "ha"), max_parcels=51)).status == "unclear"


ELL = shapely.box(0, 0, 60, 60).difference(shapely.box(15, 15, 60, 60))


@pytest.mark.parametrize(
    ("lot", "sides", "setback", "fits"),
    [
        (rotate(shapely.box(0, 0, 30, 50), 17.3), (50, 30), 0, True),
        (rotate(shapely.box(0, 0, 30, 50), 17.3), (20, 40), 5, True),
        (shapely.box(0, 0, 30, 50), (20.2, 40), 5, False),
        (shapely.box(0, 0, 40, 40), (2, 52), 0, True),  # Only along the diagonal.
        (ELL, (14, 58), 0, True),
        (ELL, (16, 30), 0, False),
        (shapely.box(0, 0, 50, 50).difference(shapely.box(24, 24, 26, 26)), (30, 30), 0, False),
    ],
)
def test_whether_a_rectangle_fits(ground, w, lot, sides, setback, fits):
    layer = ground.layer("lots", [lot])
    condition = q.Fits(width=w.amount(sides[0]), length=w.amount(sides[1]), setback=w.amount(setback))
    answer = ground.asker(layer)(w.a, w.check(condition), [1])
    assert answer.value is fits
    placed = [shapely.from_wkt(item.wkt) for item in answer.evidence]
    assert len(placed) == fits
    assert all(layer.geometries[0].buffer(2e-7).covers(rectangle) for rectangle in placed)
