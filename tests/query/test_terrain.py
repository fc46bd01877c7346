"""Rasters and walks, on ground whose heights and distances are known by formula."""

import numpy as np
import pytest
import shapely
from hypothesis import given, settings
from hypothesis import strategies as st

from geovec.answer import Workspace, measure
from geovec.query import schema as q

GRIDS = [("EPSG:25832", 2.0), ("EPSG:3857", 5.0), ("EPSG:4326", 3e-5), ("EPSG:3035", 3.0)]


def on_lot(ground, raster, *measures):
    workspace = Workspace([ground.layer("lots", [(0, 0, 40, 30)], "EPSG:25832")], "lots", rasters=[raster])
    queries = [q.Query(subject=q.Features(ids=(1,)), output=q.Values(measures=(one,))) for one in measures]
    return [measure(query, workspace).value for query in queries]


def surface(slope=False, unit="m"):
    return q.Surface(raster="elevation", unit=unit, slope=slope)


@settings(max_examples=20, derandomize=True, database=None, deadline=None)
@given(st.sampled_from(GRIDS), st.sampled_from([("m", 1), ("ft", 0.3048)]), st.floats(-0.4, 0.4), st.floats(0.02, 0.4))
def test_a_rasters_crs_and_unit_change_no_height_or_slope(ground, grid, unit, east, north):
    def height(x, y):
        return (50 + east * x + north * y) / unit[1]

    raster = ground.raster("elevation", height, (-30, -30, 70, 60), *grid, unit[0])
    mean, slope = on_lot(ground, raster, *(q.RasterValue(surface=surface(one, unit[0])) for one in (False, True)))
    assert mean == pytest.approx(50 + 20 * east + 15 * north, abs=0.05)
    assert slope == pytest.approx(np.hypot(east, north), rel=2e-3)


@pytest.mark.parametrize(("edge", "expected"), [(30, 7), (12, None)])
def test_no_data_is_left_out_and_under_half_covered_is_unknown(ground, edge, expected):
    raster = ground.raster("elevation", lambda x, y: np.where(x < edge, 7, -9999.0), (-9, -9, 60, 60), "EPSG:25832")
    assert on_lot(ground, raster, q.RasterValue(surface=surface())) == [expected]


def test_steep_ground_is_a_share_and_comes_out_of_net_area(ground, w):
    raster = ground.raster("elevation", lambda x, y: 0.3 * np.maximum(x - 30, 0), (-9, -9, 60, 60), "EPSG:25832", 0.5)
    steep = q.Cells(surface=surface(True), op=">", value=w.amount(15, "percent"))
    share, net = on_lot(ground, raster, q.RasterCover(where=steep), q.NetArea(less=(steep,)))
    assert (share, net) == pytest.approx((0.25, 900), rel=0.02)


@pytest.fixture(scope="module")
def ask(ground):
    """High Road runs north from Mill Lane. The motorway passes over both, and shares no vertex with them."""
    lines = [[(0, 0), (400, 0)], [(300, 0), (300, 200)], [(-50, 100), (500, 100)], [(0, 600), (90, 600)]]
    return ground.asker(
        ground.layer("lots", [(10, 6, 30, 36), (270, 6, 294, 36), (10, 606, 30, 636)]),
        ground.layer(
            "roads", [*map(shapely.LineString, lines)], name=["Mill Lane", "High Road", "Motorway", "Far End"]
        ),
        ground.layer("schools", [shapely.Point(310, 180)]),
        ground.layer("streams", [shapely.LineString([(100, -50), (100, 50), (200, 50), (200, -50)])]),
        ground.layer("buildings", [(12, 9, 22, 20), (275, 16, 290, 28)]),
    )


def walk(w, layer):
    return q.Walk(to=w.layer(layer), streets=w.layer("roads"))


def test_a_walk_starts_on_the_best_street_that_the_lot_fronts(ask, w):
    first, corner = (ask(w.a, w.values(walk(w, "schools")), select=[lot]) for lot in (1, 2))
    assert (first.value, corner.value) == pytest.approx((6 + 270 + 180 + 10, 6 + 144 + 10), abs=1.5)
    assert [one.kind for one in first.evidence] == ["route"]


def test_a_stream_is_reached_where_a_street_first_meets_it(ask, w):
    lengths = [ask(w.a, w.values(walk(w, "streams")), select=[lot]).value for lot in (1, 2)]
    assert lengths == pytest.approx([6 + 70, 6 + 70], abs=1.5)


def test_a_lot_that_the_streets_do_not_reach_is_named_and_meets_neither_side(ask, w):
    near = w.compare(walk(w, "schools"), "<=", 5, "minute")
    within, beyond = ask(w.parcels(near)), ask(w.parcels(q.Not(condition=near)))
    assert (within.features, beyond.features) == ([2], [1])
    assert any("do not lead" in note and "3" in note for note in beyond.notes)
    assert "reach" in [one.kind for one in within.evidence]


def test_corner_lots_and_setbacks(ask, w):
    assert ask(w.parcels(q.CornerLot(streets=w.layer("roads")))).features == [2]
    setback = q.BuildingSetback(buildings=w.layer("buildings"))
    assert [row[-1] for row in ask(w.parcels(), w.values(setback)).table.rows] == [2, 4, None]
