"""Shapes with circular arcs keep their area and length."""

import math
import random
import sqlite3
import struct
from contextlib import closing

import geopandas
import pytest
import shapely
from pytest import approx

from geovec.io.sources import read_layer
from geovec.rules.arcs import without_arcs


def on_circle(radius, *angles):
    return [(500_000 + radius * math.cos(angle), 5_400_000 + radius * math.sin(angle)) for angle in angles]


def text(points):
    return "(" + ",".join(f"{x!r} {y!r}" for x, y in points) + ")"


def curve(kind, points, order="<"):
    values = [value for point in points for value in point]
    return struct.pack(f"{order}BII{len(values)}d", order == "<", kind, len(points), *values)


def holding(kind, *parts):
    return struct.pack("<BII", 1, kind, len(parts)) + b"".join(parts)


def read_wkt(tmp_path, wkt):
    (tmp_path / "a.csv").write_text(f'lot,WKT\n1,"{wkt}"\n')
    return read_layer(tmp_path / "a.csv", crs="EPSG:25831").geometries[0]


def test_a_circle(tmp_path):
    circle = read_wkt(tmp_path, "CURVEPOLYGON(CIRCULARSTRING(500000 5400000,500060 5400000,500000 5400000))")
    assert (circle.area, circle.length) == approx((math.pi * 900, math.pi * 60), rel=1e-5)


@pytest.mark.parametrize(("radius", "sweep"), [(50, 3.0), (800, 1.1), (3000, 0.13), (20_000, 0.02)])
def test_a_ditch_a_metre_wide_between_two_long_arcs(tmp_path, radius, sweep):
    outer = on_circle(radius + 1, 0, sweep / 2, sweep)
    inner = on_circle(radius, sweep, 0.9 * sweep, 0.7 * sweep, 0.1 * sweep, 0)
    ends = text([outer[-1], inner[0]]), text([inner[-1], outer[0]])
    ring = f"CIRCULARSTRING{text(outer)},{ends[0]},CIRCULARSTRING{text(inner)},{ends[1]}"
    ditch = read_wkt(tmp_path, f"MULTISURFACE(CURVEPOLYGON(COMPOUNDCURVE({ring})))")
    assert (ditch.area, ditch.length) == approx((sweep * (radius + 0.5), sweep * (2 * radius + 1) + 2), rel=1e-5)


@pytest.mark.filterwarnings("ignore:Non-conformant")
def test_an_arc_in_a_geopackage_goes_to_its_own_row(tmp_path):
    square = shapely.box(500_000, 5_400_000, 500_010, 5_400_010)
    geopandas.GeoDataFrame(geometry=[square] * 3, crs=25831).to_file(tmp_path / "a.gpkg", SPATIAL_INDEX="NO")
    arc = on_circle(2000, 0, 0.02, 0.04)
    sliver = holding(10, holding(9, curve(8, arc), curve(2, [arc[-1], arc[0]])))
    with closing(sqlite3.connect(tmp_path / "a.gpkg")) as database, database:
        database.execute("UPDATE a SET geom = ? WHERE fid = 2", [b"GP\0\1" + struct.pack("<i", 25831) + sliver])
    areas = shapely.area(read_layer(tmp_path / "a.gpkg").geometries)
    assert areas == approx([100, 2000**2 * (0.04 - math.sin(0.04)) / 2, 100], rel=1e-6)


def test_any_arc_encloses_its_segment_either_way_round():
    chance = random.Random(0)
    for _ in range(100):
        radius, start, sweep = 10 ** chance.uniform(0, 3.5), chance.uniform(0, 7), chance.uniform(0.1, 6.2)
        points = on_circle(radius, start, start + sweep * chance.uniform(0.1, 0.9), start + sweep)
        forth, back = (shapely.from_wkb(without_arcs(curve(8, one))) for one in (points, points[::-1]))
        assert shapely.Polygon(forth).area == approx(radius**2 * (sweep - math.sin(sweep)) / 2, rel=1e-5)
        assert forth.equals_exact(back.reverse(), 1e-5)


def test_heights_the_other_byte_order_and_a_straight_arc():
    straight = curve(1008, [(0, 0, 5), (1, 1, 5), (3, 3, 5)], ">")
    collection = shapely.from_wkb(without_arcs(holding(7, shapely.Point(1, 2, 3).wkb, straight)))
    assert [part.wkt for part in collection.geoms] == ["POINT Z (1 2 3)", "LINESTRING (0 0, 1 1, 3 3)"]
