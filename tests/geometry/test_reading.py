"""Files as GIS tools really write them."""

import gzip
import json
import math
import zipfile

import geopandas
import pytest
import shapely
from pyproj import Geod
from pytest import approx

from geovec.errors import GeoVecError
from geovec.geometry.frame import LocalFrame
from geovec.io.vector_files import read_layer

GEOD = Geod(ellps="WGS84")
SIDE = 0.0005


def square(x=0.0, y=0.0, size=1.0, lon=2.4, lat=48.8):
    corners = [(x, y), (x + size, y), (x + size, y + size), (x, y + size), (x, y)]
    return [[lon + east * SIDE, lat + north * SIDE] for east, north in corners]


LOT = shapely.Polygon(square())
AREA, PERIMETER = GEOD.geometry_area_perimeter(LOT)


def on_ground(layer):
    rows = layer.shaped_rows
    return layer.shapes(rows, LocalFrame.around(layer.geometries[rows], layer.crs))


def lots(crs=2154):
    return geopandas.GeoDataFrame({"lot": ["Łąka é"]}, geometry=[LOT], crs=4326).to_crs(crs)


def geojson(path, *geometries):
    features = [{"type": "Feature", "properties": {}, "geometry": geometry} for geometry in geometries]
    path.write_text(json.dumps({"type": "FeatureCollection", "features": features}), encoding="utf-8-sig")
    return read_layer(path)


def multipolygon(*parts):
    return {"type": "MultiPolygon", "coordinates": parts}


@pytest.mark.parametrize("name", ["a.gpkg", "ż ó.shp", "a.geojson", "a.fgb", "a.gml", "a.sqlite", "a.shp.zip"])
def test_formats(tmp_path, name):
    lots().to_file(tmp_path / name)
    layer = read_layer(tmp_path / name)
    assert on_ground(layer)[0].area == approx(AREA, rel=1e-4)
    assert layer.columns["lot"].texts[0] == "Łąka é"


def test_kml_with_altitudes(tmp_path):
    lots(4326).assign(geometry=[shapely.force_3d(LOT)]).to_file(tmp_path / "a.kml", driver="KML")
    assert on_ground(read_layer(tmp_path / "a.kml"))[0].area == approx(AREA, rel=1e-5)


@pytest.mark.parametrize(
    "crs",
    [3857, 4807, 3035, 5698, 25833, "+proj=tmerc +lon_0=2 +datum=WGS84 +units=us-ft"],
    ids=["Mercator", "grads", "northing first", "with heights", "a far zone", "feet"],
)
def test_the_ground_is_the_same_in_any_crs(tmp_path, crs):
    lots(crs).to_file(tmp_path / "a.gpkg")
    (lot,) = on_ground(read_layer(tmp_path / "a.gpkg"))
    assert (lot.area, lot.length) == approx((AREA, PERIMETER), rel=1e-5)
    assert lot.area == approx(lot.envelope.area, rel=1e-4)  # Square to true north.


def test_a_zipped_folder_with_capitals_and_no_cpg(tmp_path):
    lots().to_file(tmp_path / "a.shp")
    with zipfile.ZipFile(tmp_path / "download.zip", "w") as archive:
        for suffix in ("shp", "shx", "dbf", "prj"):
            archive.write(tmp_path / f"a.{suffix}", f"county data/LOTS.{suffix.upper()}")
            archive.writestr(f"__MACOSX/county data/._LOTS.{suffix.upper()}", "")
    layer = read_layer(tmp_path / "download.zip")
    assert (layer.name, layer.columns["lot"].texts[0]) == ("LOTS", "Łąka é")


def test_a_code_page_is_taken_from_the_cpg_and_never_guessed(tmp_path):
    lots().to_file(tmp_path / "a.shp", encoding="cp1250")
    assert read_layer(tmp_path / "a.shp").columns["lot"].texts[0] == "Łąka é"
    (tmp_path / "a.cpg").unlink()
    with pytest.raises(GeoVecError, match="--encoding"):
        read_layer(tmp_path / "a.shp")


def test_a_gzipped_file(tmp_path):
    (tmp_path / "a.geojson.gz").write_bytes(gzip.compress(lots(4326).to_json().encode()))
    assert on_ground(read_layer(tmp_path / "a.geojson.gz"))[0].area == approx(AREA, rel=1e-5)


@pytest.mark.parametrize(
    "text",
    [
        f'lot,WKT\n007,"{LOT.wkt}"\n',
        f"\ufefflot;geometry;x;y\r\n007;{shapely.force_3d(LOT, 9).wkt};1;2\r\n",
        f" lot\tthe_geom\n007 \t{LOT.wkb_hex}\n",
    ],
)
def test_a_table_of_outlines_keeps_its_codes(tmp_path, text):
    (tmp_path / "a.csv").write_text(text, encoding="utf-8")
    layer = read_layer(tmp_path / "a.csv", crs="EPSG:4326")
    assert on_ground(layer)[0].area == approx(AREA, rel=1e-5)
    assert (layer.columns["lot"].texts[0], layer.columns["lot"].numbers) == ("007", None)


ROWS = [f'007,"{LOT.wkt}"', f'8,"{LOT.buffer(SIDE).wkt}"']
CLEAN = "\n".join(["lot,WKT", *ROWS])


@pytest.mark.parametrize(
    "text",
    [
        f"Parcels of the commune, 2024\nSource: the cadastre,\n\n{CLEAN}",
        "\n".join(["lot,WKT", "", ROWS[0], ",", " ", ROWS[1], ",", ""]),
        "\ufeffsep=;\r\n" + CLEAN.replace(',"', ';"').replace(",WKT", ";WKT"),
        CLEAN.replace('"POLY', '"SRID=4326;POLY'),
        "\n".join(["lot,WKT", ROWS[0], "lot,WKT", ROWS[1]]),
        CLEAN.replace("lot,WKT", "lot,WKT,2020").replace("\n", "\r"),
        CLEAN.replace(',"', "|").replace('"', "").replace(",WKT", "|WKT"),
    ],
    ids=["a title", "empty rows", "sep=", "EWKT", "two headers", "a year for a name", "pipes"],
)
def test_a_table_as_people_save_it_reads_as_a_clean_one(tmp_path, text):
    (tmp_path / "a.csv").write_bytes(text.encode())
    layer = read_layer(tmp_path / "a.csv", crs="EPSG:4326")
    assert (layer.ids.tolist(), layer.columns["lot"].texts.tolist()) == ([1, 2], ["007", "8"])
    assert shapely.equals_exact(layer.geometries, [LOT, LOT.buffer(SIDE)], 1e-12).all()


@pytest.mark.parametrize(
    "rows",
    [
        'lat,lon,value,codes\n48.8,-2.4,"1,250,000.5","101,102"\n48.8,−2.4,"4,500",103',
        "lat;lon;value;codes\n48,8;-2,4;1.250.000,5;101,102\n48,8;-2,4;4.500;103",
        "lat\tlon\tvalue\tcodes\n48,8\t-2,4\t1\xa0250\xa0000,5\t101,102\n48,8\t-2,4\t4 500\t103",
    ],
)
def test_numbers_are_read_as_a_spreadsheet_formats_them(tmp_path, rows):
    (tmp_path / "a.csv").write_text(rows, encoding="utf-8")
    layer = read_layer(tmp_path / "a.csv")
    assert layer.places.tolist() == [[-2.4, 48.8]] * 2
    assert layer.columns["value"].numbers.tolist() == [1_250_000.5, 4500]
    assert layer.columns["codes"].texts.tolist() == ["101,102", "103"]


def test_a_table_tells_its_crs_by_its_srid_or_its_prj(tmp_path):
    lot = lots().geometry[0]
    extended = shapely.to_wkb(shapely.set_srid(lot, 2154), hex=True, include_srid=True)
    (tmp_path / "a.csv").write_text(f'geom\n"SRID=2154;{lot.wkt}"\n')
    (tmp_path / "b.csv.gz").write_bytes(gzip.compress(f"geom\n{extended}\n".encode()))
    (tmp_path / "c.csv").write_text(f"geom\n{lot.wkt}\n")
    (tmp_path / "c.prj").write_text(lots().crs.to_wkt("WKT1_ESRI"))
    with zipfile.ZipFile(tmp_path / "d.zip", "w") as archive:
        archive.write(tmp_path / "a.csv", "data/a.csv")
    for name in ("a.csv", "b.csv.gz", "c.csv", "d.zip"):
        assert on_ground(read_layer(tmp_path / name))[0].area == approx(AREA, rel=1e-5), name


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("Schools\nname,lat,lon\nNorth, upper,48.8,2.4", "line 3 .* more cells"),
        ('name,lat,lon\n"North,48.8,2.4\nSouth,48.7,2.4', "quotation marks"),
        ("geom\nSRID=4326;POINT(2 48)\nSRID=4258;POINT(2 48)", "more than one CRS"),
        ("geom;pupils\nPOINT(2 48);1.310", "1.310 in the column pupils"),
        ("name,pupils\nNorth,310", "WKT column"),
    ],
)
def test_a_table_that_would_be_misread_is_refused(tmp_path, text, cause):
    (tmp_path / "a.csv").write_text(text)
    with pytest.raises(GeoVecError, match=cause):
        read_layer(tmp_path / "a.csv")


@pytest.mark.parametrize("odd", [{"type": "feature"}, {"type": "Featur"}, {"Type": "Feature"}, {}])
def test_a_geojson_feature_is_never_dropped_for_its_type(tmp_path, odd):
    rest = {"properties": {"features": "é"}, "geometry": LOT.__geo_interface__}
    features = [{"type": "Feature"} | rest, odd | rest, {"type": "Feature"} | rest]
    (tmp_path / "a.geojson").write_text(json.dumps({"type": "FeatureCollection", "features": features}))
    with pytest.raises(GeoVecError, match=r'entry 2 .* "type": "Feature"'):
        read_layer(tmp_path / "a.geojson")


def test_a_geojson_sequence_is_read_whole_or_refused(tmp_path):
    line = json.dumps({"type": "Feature", "properties": {}, "geometry": LOT.__geo_interface__}) + "\n"
    (tmp_path / "a.geojsonl").write_text(line * 3)
    assert len(read_layer(tmp_path / "a.geojsonl")) == 3
    (tmp_path / "a.geojsonl").write_text(line * 2 + line.replace("Feature", "Featur") + line)
    with pytest.raises(GeoVecError, match="entry 3"):
        read_layer(tmp_path / "a.geojsonl")


def test_longitudes_in_a_table_are_degrees_whatever_the_parcels_are_in(tmp_path):
    (tmp_path / "a.csv").write_text("name,Latitude,Longitude,pupils\nNorth,48.8,2.4,310\nSouth,48.7,2.4,\n")
    layer = read_layer(tmp_path / "a.csv", crs="EPSG:2154")
    assert layer.places[0] == approx([2.4, 48.8])
    assert layer.columns["pupils"].numbers == approx([310, math.nan], nan_ok=True)


def test_arcs_are_followed_closely(tmp_path):
    circle = "CURVEPOLYGON(CIRCULARSTRING(500000 5400000,500060 5400000,500000 5400000))"
    (tmp_path / "a.csv").write_text(f'lot,WKT\n1,"{circle}"\n')
    assert read_layer(tmp_path / "a.csv", crs="EPSG:25831").geometries[0].area == approx(math.pi * 900, rel=1e-5)


@pytest.mark.parametrize(
    ("geometry", "share"),
    [
        pytest.param(multipolygon([[square()[corner] for corner in (0, 2, 1, 3, 0)]]), 0.5, id="a bow tie"),
        pytest.param(multipolygon([square()[:-1]]), 1, id="an open ring"),
        pytest.param(multipolygon([square()], [square(0.5)]), 1.5, id="parts that overlap"),
        pytest.param(multipolygon([square()], [[*square(3)[:2], square(3)[0]]]), 1, id="a flat part"),
        pytest.param(multipolygon([square(), square(3)[:1]], [square(5)[:1] * 2]), 1, id="rings of a point"),
        pytest.param(multipolygon([square(), square(0.25, 0.25, 0.5)]), 0.75, id="a hole"),
        pytest.param(multipolygon([[*square(), square(-4)[0], square()[0]]]), 1, id="a spike"),
        pytest.param(shapely.GeometryCollection([LOT, shapely.Point(2.5, 49)]).__geo_interface__, 1, id="a collection"),
    ],
)
def test_repair_keeps_all_the_ground(tmp_path, geometry, share):
    (lot,) = on_ground(geojson(tmp_path / "a.geojson", geometry))
    assert lot.is_valid
    assert lot.area == approx(AREA * share, rel=1e-4)


def test_a_lot_on_the_antimeridian_is_one_lot(tmp_path):
    west, east = 180 - SIDE / 2, -180 + SIDE / 2
    halves = shapely.MultiPolygon(
        [shapely.box(west, 48.8, 180, 48.8 + SIDE), shapely.box(-180, 48.8, east, 48.8 + SIDE)]
    )
    whole = shapely.box(west, 48.8, east, 48.8 + SIDE)
    layer = geojson(tmp_path / "a.geojson", halves.__geo_interface__, whole.__geo_interface__)
    for lot in on_ground(layer):
        assert (lot.area, lot.length) == approx((AREA, PERIMETER), rel=1e-5)
    assert not layer.repaired.any()


def test_rows_with_no_usable_shape_keep_their_place(tmp_path):
    stray = multipolygon([square(lon=500_000)])
    layer = geojson(tmp_path / "a.geojson", None, multipolygon(), stray, *[multipolygon([square()])] * 30)
    assert layer.ids[layer.shaped_rows].tolist() == list(range(3, 33))


@pytest.mark.filterwarnings("ignore:'crs' was not provided")
@pytest.mark.parametrize(("real", "label"), [(2154, None), (2154, 4326), (4326, 2154)])
def test_a_missing_or_impossible_crs_is_refused_until_it_is_given(tmp_path, real, label):
    lots(real).set_crs(label, allow_override=True).to_file(tmp_path / "a.gpkg")
    with pytest.raises(GeoVecError, match=r"CRS.*--crs"):
        read_layer(tmp_path / "a.gpkg")
    assert on_ground(read_layer(tmp_path / "a.gpkg", crs=f"EPSG:{real}"))[0].area == approx(AREA, rel=1e-5)


@pytest.mark.parametrize("name", ["a.gpkg", "a.shp", "a.geojson", "a.fgb", "a.gml", "a.shp.zip"])
def test_a_file_that_is_cut_short_is_refused(tmp_path, name):
    path = tmp_path / name
    lots().iloc[[0] * 200].to_file(path, index=False)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])
    with pytest.raises(GeoVecError, match="cannot read"):
        read_layer(path)


@pytest.mark.parametrize(("limit", "value"), [("MAX_FEATURES", 1), ("MAX_VERTICES", 9), ("MAX_FILE_BYTES", 99)])
def test_a_layer_past_a_limit_is_refused(tmp_path, monkeypatch, limit, value):
    monkeypatch.setattr(f"geovec.geometry.limits.{limit}", value)
    with pytest.raises(GeoVecError, match="use a part"):
        geojson(tmp_path / "a.geojson", *[multipolygon([square()])] * 2)


@pytest.mark.parametrize("row", ["text,deg,deg", ",-,-", "Unknown,0,0"])
def test_a_row_of_a_table_of_points_that_has_no_place_is_no_point(tmp_path, row):
    (tmp_path / "a.csv").write_text(f"name,lat,lon\n{row}\nNorth,48.8,2.4\n", encoding="utf-8")
    geometries = read_layer(tmp_path / "a.csv").geometries
    assert shapely.get_coordinates(geometries).tolist() == [[2.4, 48.8]]


def test_a_csv_with_a_nul_byte_is_refused_and_does_not_lose_the_row(tmp_path):
    (tmp_path / "a.csv").write_bytes(b"name,lat,lon\nNor\0th,48.8,2.4\nSouth,48.7,2.4\n")
    with pytest.raises(GeoVecError, match="NUL"):
        read_layer(tmp_path / "a.csv")


SCHOOLS = "lot,lat,lon,pupils\n1,20.5,2.4,310\n2,20.7,2.6,90\n"


@pytest.mark.parametrize("foot", ["Total,41.2,5,400", "TOTAL:,,,400", "Sum,41.2,5.0,400\nAverage,20.6,2.5,200"])
def test_a_row_of_totals_is_no_feature(tmp_path, foot):
    (tmp_path / "a.csv").write_text(SCHOOLS + foot)
    layer = read_layer(tmp_path / "a.csv")
    assert layer.places.tolist() == [[2.4, 20.5], [2.6, 20.7]]
    assert layer.columns["lot"].numbers.tolist() == [1, 2]


def test_a_place_that_is_named_total_is_kept(tmp_path):
    (tmp_path / "a.csv").write_text(SCHOOLS + "Total,20.9,2.5,0")
    assert len(read_layer(tmp_path / "a.csv")) == 3
