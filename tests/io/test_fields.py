"""A field's values and definition come through reading and exporting unchanged."""

import datetime
import sqlite3
from contextlib import closing

import geopandas
import pandas
import pyarrow
import pyogrio
import pytest
import shapely

from geovec.answer import Project
from geovec.errors import GeoVecError
from geovec.geometry.column import Column
from geovec.io.field_definitions import geodatabase_labels
from geovec.query.schema import FieldValue, Query, Values

PINS = [170310101001000001, 170310101001000002, None]
PIN_TEXTS = ["170310101001000001", "170310101001000002", ""]
LOTS = geopandas.GeoDataFrame(
    {
        "pin": pandas.array(PINS, dtype="Int64"),
        "exempt": pandas.array([True, False, None], dtype="boolean"),
        "sold": pandas.to_datetime(["2019-03-01", "2021-07-04", None]),
        "lot": ["1.1", "1.10", "12E3"],
    },
    geometry=shapely.box([2.4, 2.41, 2.42], 48.8, [2.401, 2.411, 2.421], 48.801),
    crs=4326,
)


@pytest.mark.parametrize(
    "texts",
    [
        ["1.1", "1.10"],
        ["12E3", "5"],
        ["007", "8"],
        ["170310101001000001"],
        ["+15550100123"],
        ["1_000"],
        ["Infinity"],
    ],
)
def test_codes_are_not_numbers(texts):
    assert (Column(texts).numbers, Column(texts).texts.tolist()) == (None, texts)


def test_plain_numbers_in_text_are_numbers():
    texts = ["12.50", "7.5", "-3", "0", "0.00", ".25", "1e-05", "1.2E+07", "42.3627210058775"]
    assert Column(texts).numbers.tolist() == [12.5, 7.5, -3, 0, 0, 0.25, 1e-5, 1.2e7, 42.3627210058775]


@pytest.mark.parametrize("name", [None, "a.gpkg", "a.geojson", "a.fgb", "a.parquet"])
def test_long_ids_booleans_and_dates_beside_nulls(tmp_path, name):
    if name == "a.parquet":
        LOTS.to_parquet(tmp_path / name)
    elif name:
        LOTS.to_file(tmp_path / name, use_arrow=True, **({"SPATIAL_INDEX": "NO"} if name == "a.fgb" else {}))
    columns = Project(tmp_path / name if name else LOTS).layers[0].columns
    assert (columns["pin"].texts.tolist(), columns["pin"].numbers) == (PIN_TEXTS, None)
    assert columns["exempt"].texts.tolist() == ["true", "false", ""]
    assert [text[:10] for text in columns["sold"].texts] == ["2019-03-01", "2021-07-04", ""]
    assert [column.stored_type for column in columns.values()] == [None, "boolean", "date", None]


def test_long_ids_in_a_shapefile(tmp_path):
    pins = [1168010800100010001, 1168010800100010002, None]
    LOTS[["geometry"]].assign(pin=pandas.array(pins, dtype="Int64")).to_file(tmp_path / "a.shp")
    assert Project(tmp_path / "a.shp", id_field="pin").ask(Query()).features == [*map(str, pins[:2]), ""]


def test_ids_that_a_float_has_already_rounded_are_refused():
    with pytest.raises(GeoVecError, match="lost their last digits"):
        Project(LOTS.assign(pin=LOTS.pin.astype(float)), id_field="pin")


@pytest.mark.parametrize("name", ["out.csv", "out.gpkg"])
def test_codes_are_exported_as_they_are(tmp_path, name):
    project = Project(LOTS.set_axis([10**17 + 1, 10**17 + 2, 10**17 + 3]).assign(LOT=[1, None, 3]))
    fields = tuple(FieldValue(field=field) for field in ("pin", "lot", "LOT"))
    project.export(project.ask(Query(output=Values(measures=fields))), tmp_path / name)
    again = Project(LOTS, context={"out": tmp_path / name})
    columns = [column.texts.tolist() for column in [*again.layers, *again.tables][1].columns.values()]
    assert columns == [[str(10**17 + n) for n in (1, 2, 3)], PIN_TEXTS, ["1.1", "1.10", "12E3"], ["1", "", "3"]]


@pytest.mark.filterwarnings("ignore:Field SOLD")
@pytest.mark.parametrize(("name", "driver"), [("town.gpkg", "GPKG"), ("town.gdb", "OpenFileGDB")])
def test_the_tables_in_a_file_come_with_their_aliases(tmp_path, name, driver):
    LOTS[["lot", "geometry"]].to_file(tmp_path / name, layer="lots", driver=driver)
    value = pyarrow.field("LAND_VAL", pyarrow.float64(), metadata={"GDAL:OGR:alternative_name": "Land value"})
    roll = pyarrow.table([[900.5], [datetime.date(2020, 5, 1)]], pyarrow.schema([value, ("SOLD", pyarrow.date32())]))
    for layer in ("roll", "layer_styles"):
        pyogrio.write_arrow(roll, tmp_path / name, layer=layer, driver=driver, append=True)
    project = Project(tmp_path / name)
    (table,) = project.tables
    assert ([layer.name for layer in project.layers], table.name, table.ids.tolist()) == (["lots"], "roll", [1])
    assert [(one.alias, one.stored_type) for one in table.columns.values()] == [("Land value", None), (None, "date")]


def test_a_dbf_file_and_a_data_frame_are_tables(tmp_path):
    roll = pandas.DataFrame({"owner": ["Żak"]})
    pyogrio.write_dataframe(roll, tmp_path / "roll.dbf", driver="ESRI Shapefile")
    tables = Project(LOTS, context={"old": tmp_path / "roll.dbf", "new": roll}).tables
    assert [(table.name, table.columns["owner"].texts[0]) for table in tables] == [("old", "Żak"), ("new", "Żak")]


def test_a_geopackages_domains_label_numbers_and_texts(tmp_path):
    LOTS[["geometry"]].assign(use=[1, 2, 7], zone=["R", "C", None]).to_file(tmp_path / "a.gpkg", layer="lots")
    with closing(sqlite3.connect(tmp_path / "a.gpkg")) as database:
        database.executescript("""
            CREATE TABLE gpkg_data_columns (table_name, column_name, name, title, description, mime_type,
                constraint_name);
            CREATE TABLE gpkg_data_column_constraints (constraint_name TEXT, constraint_type TEXT, value TEXT,
                min NUMERIC, min_is_inclusive BOOLEAN, max NUMERIC, max_is_inclusive BOOLEAN, description TEXT);
            INSERT INTO gpkg_data_columns (table_name, column_name, constraint_name)
                VALUES ('lots', 'use', 'uses'), ('lots', 'zone', 'zones');
            INSERT INTO gpkg_data_column_constraints (constraint_name, constraint_type, value, description)
                VALUES ('uses', 'enum', '1', 'Homes'), ('uses', 'enum', '2', 'Vacant'), ('zones', 'enum', 'R', 'Rural');
        """)
    project = Project(tmp_path / "a.gpkg")
    use, zone = project.layers[0].columns.values()
    assert (use.texts.tolist(), use.labels) == (["1", "2", "7"], {"1": "Homes", "2": "Vacant"})
    assert (zone.labels, project.tables) == ({"R": "Rural"}, [])


def test_a_geodatabases_domains_and_subtypes_label_their_codes():
    domain = "<D><DomainName>Use</DomainName><CodedValue><Name>Vacant</Name><Code>03</Code></CodedValue></D>"
    subtypes = (
        "<C><Name>{}</Name><SubtypeFieldName>KIND</SubtypeFieldName><Subtypes><Subtype>"
        "<SubtypeName>{}</SubtypeName><SubtypeCode>1</SubtypeCode></Subtype></Subtypes></C>"
    )
    definitions = [domain, subtypes.format("lots", "Condominium"), subtypes.format("roads", "Lane")]
    assert geodatabase_labels(definitions, "lots") == ({"Use": {"03": "Vacant"}}, {"kind": {"1": "Condominium"}})
