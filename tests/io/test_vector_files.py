"""Files as GIS tools really write them."""

import gzip
import json
import tarfile
import zipfile

import geopandas
import pytest
import shapely
from pyproj import Geod
from pytest import approx

from geovec.answer import Project
from geovec.errors import GeoVecError
from geovec.geometry.frame import LocalFrame
from geovec.io.sources import read_layer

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


def test_a_shapefile_in_utf8_is_not_garbled_by_an_encoding_for_another_file(tmp_path):
    for name, encoding in (("old", "cp1250"), ("new", "utf-8")):
        lots().to_file(tmp_path / f"{name}.shp", encoding=encoding)
        (tmp_path / f"{name}.cpg").unlink()
    assert Project(tmp_path / "old.shp", encoding="cp1250").layers[0].columns["lot"].texts[0] == "Łąka é"
    with pytest.raises(GeoVecError, match="would garble"):
        Project(tmp_path / "old.shp", context=[tmp_path / "new.shp"], encoding="cp1250")
    both = Project(tmp_path / "old.shp", context=[tmp_path / "new.shp"], encoding="old.shp=cp1250")
    assert [layer.columns["lot"].texts[0] for layer in both.layers] == ["Łąka é"] * 2


@pytest.mark.parametrize(("name", "mode"), [("a.tar", ""), ("a.tar.gz", "gz"), ("a.tgz", "gz"), ("a.tar.bz2", "bz2")])
def test_a_tar_archive_with_a_table_beside_its_layer(tmp_path, monkeypatch, name, mode):
    (folder := tmp_path / "sheet").mkdir()
    lots().to_file(folder / "lots.shp")
    (folder / "lots.csv").write_text(f'lot,owner,WKT\n1,Ames,"{LOT.wkt}"\n')
    (folder / "broken.xlsx").write_text("not a workbook")
    with tarfile.open(tmp_path / name, f"w:{mode}") as archive:
        archive.add(folder, "./sheet")
    project = Project(tmp_path / name)
    assert [on_ground(layer)[0].area for layer in project.layers] == [approx(AREA, rel=1e-5)]
    assert [(table.name, list(table.columns)) for table in project.tables] == [("lots table", ["lot", "owner"])]
    monkeypatch.setattr("geovec.geometry.limits.MAX_FILE_BYTES", 500)
    with pytest.raises(GeoVecError, match="use a part"):
        Project(tmp_path / name)


@pytest.mark.parametrize(
    "download",
    [
        {
            "geometryType": "esriGeometryPolygon",
            "features": [{"geometry": {"rings": [square()]}}],
            "exceededTransferLimit": True,
        },
        {"type": "FeatureCollection", "features": [], "properties": {"exceededTransferLimit": True}},
    ],
)
def test_a_download_that_its_server_cut_off_is_refused(tmp_path, download):
    (tmp_path / "a.json").write_text(json.dumps(download))
    with pytest.raises(GeoVecError, match="only a part"):
        read_layer(tmp_path / "a.json")


def test_a_whole_download_in_esri_json(tmp_path):
    download = {
        "geometryType": "esriGeometryPolygon",
        "spatialReference": {"wkid": 4326},
        "fields": [{"name": "LU", "type": "esriFieldTypeString", "alias": "Land use"}],
        "features": [{"attributes": {"LU": "R"}, "geometry": {"rings": [square()[::-1]]}}],
        "exceededTransferLimit": False,
    }
    (tmp_path / "a.json").write_text(json.dumps(download))
    layer = read_layer(tmp_path / "a.json")
    assert (on_ground(layer)[0].area, layer.columns["LU"].alias) == (approx(AREA, rel=1e-5), "Land use")


def test_a_gzipped_file(tmp_path):
    (tmp_path / "a.geojson.gz").write_bytes(gzip.compress(lots(4326).to_json().encode()))
    assert on_ground(read_layer(tmp_path / "a.geojson.gz"))[0].area == approx(AREA, rel=1e-5)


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
