"""Workbooks, GeoParquet and CAD drawings."""

import datetime
import json

import geopandas
import pandas
import pyarrow.parquet
import pyogrio
import pytest
import shapely
from pytest import approx

from geovec.answer import Project
from geovec.errors import GeoVecError
from geovec.io.sources import read_layer

SHAPES = [shapely.box(500_000 + x, 5_400_000, 500_020 + x, 5_400_030) for x in (0, 20)]
LOTS = geopandas.GeoDataFrame({"lot": ["007", "008"]}, geometry=SHAPES, crs=25831)


def write_sheets(path, **sheets):
    """GDAL writes the columns' names as the first row, which makes a title of them."""
    for name, rows in sheets.items():
        titles = [f"{name} list", *(" " * count for count in range(1, len(rows[0])))]
        pyogrio.write_dataframe(pandas.DataFrame(rows, columns=titles), path, layer=name, append=path.exists())


@pytest.mark.parametrize("name", ["town.xlsx", "town.ods"])
def test_a_workbook_of_outlines_points_and_a_table(tmp_path, name):
    write_sheets(
        tmp_path / name,
        Sheet1=[["lot", "WKT"], ["007", SHAPES[0].wkt], ["", ""], ["008", SHAPES[1].wkt]],
        schools=[["name", "lat", "lon"], ["North", "48.75 N", "3"], ["South", "48.25 N", "3"], ["Total", "97", "6"]],
        roll=[["lot", "value"], ["007", "1,200"], ["008", "300"], ["Total", "1,500"]],
    )
    project = Project(tmp_path / name, crs="EPSG:25831")
    (lots, schools), (roll,) = project.layers, project.tables
    assert (lots.name, lots.ids.tolist(), lots.geometries.tolist()) == ("town", [1, 2], SHAPES)
    assert (schools.name, schools.places.tolist()) == ("schools", [[3, 48.75], [3, 48.25]])
    assert (roll.name, roll.columns["value"].numbers.tolist()) == ("roll", [1200, 300])


@pytest.mark.parametrize("name", ["wells.xlsx", "wells.ods"])
def test_a_sheets_own_numbers_and_dates_are_taken_as_they_are(tmp_path, name):
    wells = {"lat": [48.751], "lon": [3.125], "depth": [1.234], "flow": ["0,5"], "dug": [datetime.date(1999, 2, 1)]}
    pyogrio.write_arrow(pyarrow.table(wells), tmp_path / name, layer="export")
    layer = read_layer(tmp_path / name)
    assert (layer.name, layer.places.tolist()) == ("wells", [[3.125, 48.751]])
    assert [layer.columns[field].texts[0] for field in ("depth", "flow", "dug")] == ["1.234", "0.5", "1999-02-01"]
    assert layer.columns["dug"].stored_type == "date"


@pytest.mark.parametrize("options", [{}, {"geometry_encoding": "geoarrow"}, {"write_covering_bbox": True}])
def test_geoparquet_gives_its_primary_geometry_and_crs(tmp_path, options):
    lots = LOTS.assign(centre=LOTS.centroid.to_crs(4326))[["centre", "lot", "geometry"]].set_axis([7, 3])
    lots.loc[9] = [None, "009", None]
    lots.set_crs(25831).to_parquet(tmp_path / "lots.parquet", **options)
    layer = read_layer(tmp_path / "lots.parquet")
    assert (layer.crs.to_epsg(), layer.geometries[layer.shaped_rows].tolist()) == (25831, SHAPES)
    assert (layer.ids.tolist(), list(layer.columns)) == ([0, 1, 2], ["lot"])


def test_geoparquet_with_its_crs_left_out_is_in_degrees_and_with_a_null_one_is_refused(tmp_path):
    def write(**crs):
        geo = {"primary_column": "geom", "columns": {"geom": {"encoding": "WKB", **crs}}}
        metadata = {"geo": json.dumps(geo), "gdal:schema": '{"fid": "fid"}'}
        table = pyarrow.table({"fid": [41], "geom": [shapely.Point(3, 48).wkb]}, metadata=metadata)
        pyarrow.parquet.write_table(table, tmp_path / "a.parquet")
        return tmp_path / "a.parquet"

    layer = read_layer(write())
    assert (layer.ids.tolist(), layer.places.tolist()) == ([41], [[3, 48]])
    with pytest.raises(GeoVecError, match="no CRS"):
        read_layer(write(crs=None))


@pytest.mark.parametrize("name", ["a.parquet", "a.xlsx", "a.ods", "a.tar.bz2", "a.dxf"])
def test_a_damaged_file_is_refused(tmp_path, name):
    (tmp_path / name).write_bytes(b"PAR1 and then nothing of use")
    with pytest.raises(GeoVecError, match="cannot read"):
        read_layer(tmp_path / name)


def test_closed_lines_in_a_drawing_are_lots_layer_by_layer(tmp_path):
    nearly_closed = shapely.LineString([*SHAPES[1].exterior.coords[:-1], (500_040, 5_400_000.001)])
    road = shapely.LineString([(500_000, 5_399_990), (500_040, 5_399_990)])
    entities = [
        ("LOTS", SHAPES[0].exterior),
        ("LOTS", SHAPES[0]),  # A polygon is written as a hatch.
        ("LOTS", nearly_closed),
        ("HOUSES", SHAPES[0].buffer(-5).exterior),
        ("ROADS", road),
        ("ROADS", SHAPES[0].buffer(50).exterior),
    ]
    drawing = geopandas.GeoDataFrame(entities, columns=["Layer", "geometry"], crs=25831)
    drawing.to_file(tmp_path / "plan.dxf")
    lots, houses, roads = Project(tmp_path / "plan.dxf", crs="EPSG:25831").layers
    assert shapely.area(lots.geometries) == approx([600, 600], rel=1e-4)
    assert (shapely.area(houses.geometries), roads.kind) == (approx([200]), "line")
