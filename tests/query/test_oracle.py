"""Answers against brute force on the ellipsoid, and their independence of how the data is stored."""

import numpy as np
import pytest
import shapely

from geovec.answer import Layer
from geovec.query import schema as q

PLACES = [(10.3, 59.9), (-70.25, -33.25), (179.999, -16.8), (0.0, 0.0), (18.9, 78.2)]


def scattered_lots(seed, spacing):
    """Twelve irregular, separate polygons."""
    random = np.random.default_rng(seed)
    lots = []
    for cell in range(12):
        angles = (np.arange(7) + random.uniform(0, 0.9, 7)) * 2 * np.pi / 7
        centre = np.array(divmod(cell, 4)) * spacing + random.uniform(-0.08, 0.08, 2) * spacing * (cell != 5) - spacing
        lots.append(
            shapely.Polygon(centre + np.column_stack([np.cos(angles), np.sin(angles)]) * random.uniform(8, 40, (7, 1)))
        )
    return lots


def geodesic_gap(geod, a, b):
    """Every vertex against every edge, by ternary search along the edge."""
    best = np.inf
    for ring, other in ((a, b), (b, a)):
        vertex, edge = np.indices((len(ring), len(other) - 1)).reshape(2, -1)
        heading, _, length = geod.inv(*other[edge].T, *other[edge + 1].T)
        low, high = np.zeros(len(edge)), length
        for _ in range(25):
            thirds = np.array([2 * low + high, low + 2 * high]) / 3
            near, far = (geod.inv(*ring[vertex].T, *geod.fwd(*other[edge].T, heading, at)[:2])[2] for at in thirds)
            low, high = np.where(near < far, low, thirds[0]), np.where(near < far, thirds[1], high)
        best = min(best, near.min())
    return best


@pytest.mark.parametrize("spacing", [100, 400_000], ids=["a town", "1,200 km wide"])
@pytest.mark.parametrize(("seed", "place"), list(enumerate(PLACES)))
def test_measures_match_the_ellipsoid(ground, w, seed, place, spacing):
    ground, lots = ground.at(*place), scattered_lots(seed, spacing)
    ask = ground.asker(ground.layer("lots", lots))
    rings = [ground.degrees(lot.exterior.coords) for lot in lots]
    centres = ground.degrees([lot.centroid.coords[0] for lot in lots])
    gaps = {number: geodesic_gap(ground.geod, rings[0], ring) for number, ring in enumerate(rings[1:], 2)}

    for number in (2, 7, 12):
        area, perimeter = ground.geod.polygon_area_perimeter(*rings[number - 1].T)
        bearing, _, apart = ground.geod.inv(*centres[0], *centres[number - 1])
        expected = {
            w.area: abs(area),
            q.Shape(name="perimeter"): perimeter,
            q.Distance(to=w.a): gaps[number],
            q.Distance(to=w.a, between="centres"): apart,
        }
        for measure, value in expected.items():
            assert ask(w.b, w.values(measure), [1, number]).value == pytest.approx(value, rel=5e-5)
        direction = ask(w.b, w.values(q.Direction(to=w.a, form="degrees")), [1, number]).value
        assert (direction - bearing + 180) % 360 == pytest.approx(180, abs=0.01)

    nearest_first = sorted(gaps, key=gaps.get)
    radius = (gaps[nearest_first[5]] + gaps[nearest_first[6]]) / 2
    assert ask(w.parcels(w.within(radius, w.a)), select=[1]).features == sorted(nearest_first[:6])
    assert ask(w.parcels(w.within(radius, w.a, ">")), select=[1]).features == sorted(nearest_first[6:])
    ranked = w.parcels(rank=q.Rank(by=q.Distance(to=w.a), order="ascending"))
    assert [gaps[one] for one in ask(ranked, select=[1]).features] == pytest.approx(sorted(gaps.values()), rel=5e-5)


def test_a_search_of_a_large_layer_misses_nothing(ground, w):
    """Enough features for the spatial index to be used, on the corner where four measuring cells meet."""
    ground, random = ground.at(10.25, 59.75), np.random.default_rng(1)
    lots = shapely.buffer(shapely.points(random.uniform(-3000, 3000, (600, 2))), 10, quad_segs=1)
    wells = shapely.points(random.uniform(-3000, 3000, (400, 2)))
    river = shapely.LineString(np.column_stack([np.linspace(-3e3, 3e3, 300), random.normal(0, 40, 300).cumsum()]))
    layers = [("lots", lots, "EPSG:3857"), ("wells", wells, "EPSG:25832"), ("river", [river], "EPSG:4326")]
    ask = ground.asker(*(ground.layer(*layer) for layer in layers))
    for name, others in (("wells", wells), ("river", np.array([river])), ("lots", lots)):
        gaps = shapely.distance(lots[:, None], others)
        gaps = (gaps + np.diag(np.full(600, np.inf)) if name == "lots" else gaps).min(axis=1)
        table = ask(w.parcels(), w.values(q.Distance(to=w.layer(name)))).table
        assert [row[1] for row in table.rows] == pytest.approx(gaps, rel=5e-5, abs=0.01)
        for radius in (150, 1500):
            assert ask(w.parcels(w.within(radius, w.layer(name)))).features == list(np.flatnonzero(gaps <= radius) + 1)


@pytest.mark.parametrize("crs", ["EPSG:4326", "EPSG:3857", "EPSG:3460"])
def test_a_radius_reaches_across_the_antimeridian(ground, w, crs):
    ground = ground.at(180, -16.8)
    ask = ground.asker(ground.layer("lots", [(x, 0, x + 4, 20) for x in range(-402, 400, 5) if x != -2], crs))
    assert len(ask(w.parcels(w.within(300, w.point)), point=(0, 10)).features) == 120


def restart(polygon, shift):
    ring = np.roll(shapely.get_coordinates(polygon)[:-1], shift, axis=0)
    return shapely.Polygon(ring[::-1])


@pytest.mark.parametrize("seed", range(3))
def test_answers_do_not_depend_on_crs_vertex_order_or_feature_order(ground, w, seed):
    random = np.random.default_rng(seed)
    seeds = shapely.MultiPoint(random.uniform(0, 300, (40, 2)))
    lots = shapely.intersection(shapely.get_parts(shapely.voronoi_polygons(seeds)), shapely.box(0, 0, 300, 300))
    marsh = shapely.Point(random.uniform(100, 200, 2)).buffer(70)
    wet = w.layer("marsh")
    net = q.NetArea(less=(q.Exclusion(features=wet, buffer=w.amount(5)),), setback=w.amount(3))
    questions = [
        *((w.parcels(w.related(name, w.a)), None) for name in ("borders", "touches", "within_two_steps", "north")),
        *((w.parcels(w.related(name, wet)), None) for name in ("overlaps", "mostly_in", "inside")),
        (w.parcels(w.within(45, w.a), w.compare(w.area, ">", 1500, "m2")), None),
        (w.parcels(q.Fits(width=w.amount(30), length=w.amount(45))), None),
        (w.parcels(rank=q.Rank(by=net, order="descending", limit=3)), None),
        (w.parcels(rank=q.Rank(by=q.Distance(to=w.a), order="ascending", limit=1)), None),
        (w.parcels(w.related("overlaps", wet)), q.Groups(area=w.amount(8000, "m2"), max_parcels=3)),
        (w.parcels(), q.Summary(statistic="total", measure=q.Overlap(to=wet))),
        (w.a, w.values(q.Shape(name="width"))),
        (w.a, w.values(q.SharedBoundary(to=w.parcels()))),
    ]

    def answers(crs, order, shapes):
        parcels = ground.layer("lots", shapes[order], crs, ids=(order + 1).tolist())
        ask = ground.asker(parcels, ground.layer("marsh", [marsh], crs))
        found = [ask(subject, output, [20]) for subject, output in questions]
        return [sorted(answer.features) for answer in found], [answer.value or 0 for answer in found]

    features, values = answers("EPSG:4326", np.arange(40), lots)
    assert sum(map(bool, features)) >= len(features) - 1
    turned = np.array([restart(lot, random.integers(9)) for lot in lots])
    for crs in ("EPSG:3857", "EPSG:25833", "+proj=tmerc +lon_0=9 +datum=WGS84 +units=us-ft +axis=wsu"):
        other_features, other_values = answers(crs, random.permutation(40), turned)
        assert other_features == features
        assert other_values == pytest.approx(values, rel=1e-5)


def test_a_long_edge_stays_where_the_map_draws_it(ground, w):
    """A geodesic between the zone's corners would pass about 100 m north of the parallel, and over the lot."""
    zone = Layer("zone", np.array([shapely.box(9.8, 59.0, 10.8, 59.9)]), "EPSG:4326")
    ask = ground.asker(ground.layer("lots", [(0, 20, 20, 40)]), zone)
    assert ask(w.a, w.values(q.Distance(to=w.layer("zone"))), [1]).value == pytest.approx(20, abs=0.1)
