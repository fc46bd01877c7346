"""CSV and other text files, as people and programs save them."""

import gzip
import math
import zipfile

import geopandas
import pytest
import shapely
from pytest import approx

from geovec.answer import Project
from geovec.errors import GeoVecError
from geovec.io.sources import read_layer

SIDE = 0.0005
LOT = shapely.box(2.4, 48.8, 2.4 + SIDE, 48.8 + SIDE)
LOTS = geopandas.GeoDataFrame(geometry=[LOT], crs=4326)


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
    assert layer.geometries[0].equals_exact(LOT, 1e-12)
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
    lot = LOTS.to_crs(2154).geometry[0]
    extended = shapely.to_wkb(shapely.set_srid(lot, 2154), hex=True, include_srid=True)
    (tmp_path / "a.csv").write_text(f'geom\n"SRID=2154;{lot.wkt}"\n')
    (tmp_path / "b.csv.gz").write_bytes(gzip.compress(f"geom\n{extended}\n".encode()))
    (tmp_path / "c.csv").write_text(f"geom\n{lot.wkt}\n")
    (tmp_path / "c.prj").write_text(LOTS.to_crs(2154).crs.to_wkt("WKT1_ESRI"))
    with zipfile.ZipFile(tmp_path / "d.zip", "w") as archive:
        archive.write(tmp_path / "a.csv", "data/a.csv")
    for name in ("a.csv", "b.csv.gz", "c.csv", "d.zip"):
        assert read_layer(tmp_path / name).places[0] == approx([2.4, 48.8], abs=1e-4), name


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


def test_longitudes_in_a_table_are_degrees_whatever_the_parcels_are_in(tmp_path):
    (tmp_path / "a.csv").write_text("name,Latitude,Longitude,pupils\nNorth,48.8,2.4,310\nSouth,48.7,2.4,\n")
    layer = read_layer(tmp_path / "a.csv", crs="EPSG:2154")
    assert layer.places[0] == approx([2.4, 48.8])
    assert layer.columns["pupils"].numbers == approx([310, math.nan], nan_ok=True)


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


def test_a_row_of_totals_after_a_row_with_no_place_is_no_feature(tmp_path):
    (tmp_path / "a.csv").write_text(SCHOOLS + "3,,,\nTotal,41.2,5,400\n\nSource: the board of education")
    layer = read_layer(tmp_path / "a.csv")
    assert (layer.ids.tolist(), layer.shaped_rows.tolist()) == ([1, 2, 3], [0, 1])


@pytest.mark.parametrize("units", [",deg,deg,children", "-,°,°,(per year)", "text,north,east,heads"])
def test_a_row_of_units_is_no_feature_and_shifts_no_id(tmp_path, units):
    (tmp_path / "a.csv").write_text(SCHOOLS.replace("\n", f"\n{units}\n", 1), encoding="utf-8")
    layer = read_layer(tmp_path / "a.csv")
    assert (layer.ids.tolist(), layer.columns["pupils"].numbers.tolist()) == ([2, 3], [310, 90])


@pytest.mark.parametrize(
    ("lat", "lon"),
    [
        ("42.3625 S", "68.99 W"),
        ("s42,3625", "w68,99"),
        ("42.3625°S", "-68.99°"),
        ("42°21'45\"S", "68° 59′ 24.0″ W"),
        ("S 42° 21.75'", "W 068° 59.4'"),
        ("-42:21:45", "-68 59 24"),
        ("42-21-45S", "68d59'24''W"),
    ],
)
def test_coordinates_with_hemispheres_or_minutes_and_seconds(tmp_path, lat, lon):
    (tmp_path / "a.txt").write_text(f"name\tLatitude (deg)\tLONG_DD\nNorth\t{lat}\t{lon}\n", encoding="utf-8")
    assert read_layer(tmp_path / "a.txt").places[0] == approx([-68.99, -42.3625], abs=1e-9)


@pytest.mark.parametrize("place", ["68.99 W,42.36 N", "42.36 N,3.5 O", "-42.36 N,68.99 W", "42°75',68°10'"])
def test_coordinates_that_are_in_doubt_are_refused(tmp_path, place):
    (tmp_path / "a.csv").write_text(f"name,lat,lon\nNorth,{place}\n", encoding="utf-8")
    with pytest.raises(GeoVecError, match=r"cannot (tell where|read the places)"):
        read_layer(tmp_path / "a.csv")


def test_outlines_are_found_under_any_heading(tmp_path):
    (tmp_path / "a.csv").write_text(f'lot,outline\n1,"{LOT.wkt}"\n')
    assert read_layer(tmp_path / "a.csv", crs="EPSG:4326").geometries[0].equals(LOT)


ROLL = "lot,owner,value\n007,Ames,1200\n008,Total,300\n"


@pytest.mark.parametrize(
    "text",
    [
        ROLL,
        f"The roll, 2024\nPrinted:,1 May\n\n{ROLL}\nTotal,,1500\nSource: the assessor",
        "Tax roll;;\n" + ROLL.replace(",", ";").replace("1200", "1.200,00") + ";Total;1.500,00",
        "sep=|\n" + ROLL.replace(",", "|").replace("\n", "\n||USD\n", 1),
        ROLL.replace(",", "\t").replace("value", '"value\n"') + "Average\t\t750",
    ],
    ids=["clean", "titles and totals", "semicolons", "units", "tabs"],
)
def test_a_table_with_no_geometry_reads_as_a_clean_one(tmp_path, text):
    (tmp_path / "roll.csv").write_text(text)
    (roll,) = Project(LOTS, context=[tmp_path / "roll.csv"]).tables
    assert (roll.name, list(roll.columns)) == ("roll", ["lot", "owner", "value"])
    assert roll.columns["lot"].texts.tolist() == ["007", "008"]
    assert roll.columns["value"].numbers.tolist() == [1200, 300]


def test_ticks_in_a_record_are_not_the_names_of_coordinates(tmp_path):
    (tmp_path / "roll.csv").write_text("lot,sewer,water,sewer\n1,X,Y,N\n2,X,N,N\n")
    (roll,) = Project(LOTS, context=[tmp_path / "roll.csv"]).tables
    assert (len(roll), list(roll.columns)) == (2, ["lot", "sewer", "water", "sewer 2"])


@pytest.fixture
def two_encodings(tmp_path):
    paths = tmp_path / "cafes.csv", tmp_path / "schools.csv"
    for path, encoding in zip(paths, ("utf-8", "cp1252"), strict=True):
        path.write_text("name,lat,lon\nÉté,48.8,2.4\n", encoding=encoding)
    return paths


def test_an_encoding_is_for_the_file_that_it_names(two_encodings):
    for given in ("schools.csv=cp1252", [f"{two_encodings[1]}=cp1252"], ["cp1252", "cafes.csv=utf-8"]):
        layers = Project(LOTS, context=two_encodings, encoding=given).layers[1:]
        assert [layer.columns["name"].texts[0] for layer in layers] == ["Été", "Été"]
    assert Project(LOTS, context=two_encodings[1:], encoding="cp1252").layers[1].columns["name"].texts[0] == "Été"


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ("cp1252", "cafes.csv is in UTF-8.*FILE=cp1252"),
        (None, "--encoding schools.csv=cp1252"),
        (["schools.csv=cp1252", "shools.csv=cp1252"], "shools.csv, which is not a file"),
        ("schools.csv=western", "not a known encoding"),
    ],
)
def test_an_encoding_never_garbles_another_file(two_encodings, given, cause):
    with pytest.raises(GeoVecError, match=cause):
        Project(LOTS, context=two_encodings, encoding=given)


def test_a_row_of_dashes_is_no_record(tmp_path):
    (tmp_path / "wells.csv").write_text("name,lon,lat,depth\n,-,-,---\nNorth,10.3,59.9,12\n")
    assert read_layer(tmp_path / "wells.csv").columns["depth"].numbers.tolist() == [12]
