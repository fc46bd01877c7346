"""An export or a saved query never takes the place of something that would be lost."""

import csv
import os
import sqlite3
import stat
from contextlib import closing

import geopandas
import pytest
import shapely

from geovec.answer import Project, load_query, save_query
from geovec.cli.ask import ask
from geovec.errors import GeoVecError
from geovec.files import replacing
from geovec.query.schema import Count, Query
from geovec.rules.formulas import escape_formulas

LOT = shapely.box(2.4, 48.8, 2.401, 48.801)
LOTS = geopandas.GeoDataFrame({"owner": ["Ames"]}, geometry=[LOT], crs=4326)
ALL = Query()


@pytest.fixture
def table(tmp_path):
    (tmp_path / "lots.csv").write_text(f'owner,WKT\nAmes,"SRID=4326;{LOT.wkt}"\n')
    return tmp_path / "lots.csv"


def export(path, data=LOTS, context=()):
    project = Project(data, context=context)
    project.export(project.ask(ALL), path)


def is_refused(write, path, cause):
    before = path.read_bytes()
    with pytest.raises(GeoVecError, match=cause):
        write(path)
    return path.read_bytes() == before


@pytest.mark.parametrize(
    "statement",
    [
        "CREATE TABLE owners (name TEXT)",
        "CREATE TABLE layer_styles (styleQML TEXT)",
        "CREATE TABLE qgis_projects (content BLOB)",
        "CREATE TABLE aerial (zoom_level INTEGER, tile_data BLOB)",
        "CREATE TABLE gpkg_metadata (metadata TEXT)",
        "CREATE VIEW mine AS SELECT * FROM geovec_results",
    ],
)
def test_a_geopackage_with_anything_but_an_earlier_export_is_kept(tmp_path, statement):
    path = tmp_path / "a #1 100%?.gpkg"
    for _ in range(2):
        export(path)
    with closing(sqlite3.connect(path)) as database:
        database.execute(statement)
    assert is_refused(export, path, statement.split()[2])
    assert list(tmp_path.iterdir()) == [path]


def test_a_geopackage_that_another_program_is_changing_is_kept(tmp_path):
    export(tmp_path / "out.gpkg")
    with closing(sqlite3.connect(tmp_path / "out.gpkg")) as database:
        database.executescript("PRAGMA journal_mode=WAL; CREATE TABLE owners (name TEXT)")
        assert is_refused(export, tmp_path / "out.gpkg", "another program")


def test_a_file_that_is_only_named_like_a_geopackage_is_kept(table):
    assert is_refused(export, table.rename(table.with_suffix(".gpkg")), "cannot read what")


@pytest.mark.parametrize("link", [None, os.link, os.symlink])
def test_an_input_is_kept_under_any_name(table, link):
    name = table.with_name("other.csv") if link else table
    if link:
        link(table, name)
    assert is_refused(lambda path: export(path, table), name, "input files")
    assert is_refused(lambda path: export(path, context=iter([name])), table, "input files")
    assert is_refused(lambda path: export(path, context={"sales": name}), table, "input files")


def test_an_input_is_kept_after_the_working_folder_changes(table, monkeypatch):
    monkeypatch.chdir(table.parent)
    project = Project(table.name)
    monkeypatch.chdir(table.parent.parent)
    assert is_refused(lambda path: project.export(project.ask(ALL), path), table, "input files")


def test_a_file_in_an_input_folder_is_kept(table):
    LOTS.to_file(table.with_name("parcels.shp"))
    assert is_refused(lambda path: export(path, table.parent), table, "input files")


def test_the_source_of_a_virtual_layer_is_kept(table):
    table.write_text(f'owner,WKT\nAmes,"{LOT.wkt}"\n')
    table.with_suffix(".vrt").write_text(
        '<OGRVRTDataSource><OGRVRTLayer name="lots"><SrcDataSource relativeToVRT="1">lots.csv</SrcDataSource>'
        "<LayerSRS>EPSG:4326</LayerSRS></OGRVRTLayer></OGRVRTDataSource>"
    )
    assert is_refused(lambda path: export(path, table.with_suffix(".vrt")), table, "input files")


def test_a_read_only_file_is_kept_and_a_private_one_stays_private(table):
    table.chmod(0o400)
    assert is_refused(export, table, "read-only")
    table.chmod(0o600)
    export(table)
    assert (table.read_text(encoding="utf-8-sig").split(), stat.S_IMODE(table.stat().st_mode)) == (["id", "0"], 0o600)


def test_a_query_replaces_only_a_saved_query(tmp_path):
    LOTS.to_file(tmp_path / "lots.json", driver="GeoJSON")
    LOTS.to_file(tmp_path / "lots.shp")
    LOTS.to_file(tmp_path / "lots.shp.zip")
    (tmp_path / "batch.jsonl").write_text('{"question": "How many lots are there?"}\n')
    for path in list(tmp_path.iterdir()):
        assert is_refused(lambda path: save_query(ALL, path), path, "not a saved query")
    for query in (ALL, Query(output=Count())):
        save_query(query, tmp_path / "query.json")
        assert load_query(tmp_path / "query.json") == query


def test_the_command_line_keeps_its_query_files_and_its_two_outputs_apart(table):
    saved = table.with_name("query.json")
    save_query(ALL, saved)
    assert is_refused(lambda path: ask(table, "only the large ones", after=saved, save=path), saved, "input files")
    with pytest.raises(GeoVecError, match="same file"):
        ask(table, query=saved, save=table.with_name("out.csv"), export=table.with_name("out.csv"))


def test_a_draft_is_made_with_the_access_that_any_new_file_there_gets(tmp_path):
    """Windows turns a folder's owner-only mode into an ACL, which the file would take with it."""
    (tmp_path / "ordinary").mkdir()
    with replacing(tmp_path / "out.csv") as draft:
        draft.write_text("id")
        assert draft.parent.stat().st_mode == (tmp_path / "ordinary").stat().st_mode
    assert sorted(path.name for path in tmp_path.iterdir()) == ["ordinary", "out.csv"]


@pytest.mark.parametrize(
    ("text", "escaped"),
    [
        (" =1+1", "' =1+1"),
        ("x; =1+1", "x;' =1+1"),
        ('x;"@SUM(A1)', "x;'\"@SUM(A1)"),
        ("x\t+1\n\n-1+1", "x\t'+1\n\n'-1+1"),
        ("\xa0＝1+1", "'\xa0＝1+1"),
        ("+15550100", "'+15550100"),
        *((same, same) for same in ("-5.5", "12-14 Elm St; rear", "a=b", -5, None)),
    ],
)
def test_a_formula_is_escaped_wherever_a_cell_could_start(text, escaped):
    assert escape_formulas(text) == escaped


def test_no_cell_of_an_export_is_a_formula_when_semicolons_part_it(tmp_path):
    project = Project(LOTS.assign(owner="x; =1+1\n=2+2").set_index("owner"))
    project.export(project.ask(ALL), tmp_path / "out.csv")
    lines = (tmp_path / "out.csv").read_text(encoding="utf-8-sig").splitlines()
    cells = [cell.strip(' "') for row in csv.reader(lines, delimiter=";", quoting=csv.QUOTE_NONE) for cell in row]
    assert cells == ["id", "x", "' =1+1", "'=2+2"]
