"""The Python API: loading, saved queries, exports, and the model's answer beside the measured one."""

import csv
import json
from types import SimpleNamespace

import geopandas
import numpy as np
import pytest
import shapely
from pytest import approx

from geovec.answer import Project, load_query, model_scene, save_query, with_model
from geovec.errors import GeoVecError
from geovec.model.answerer import Generated
from geovec.query import schema as q

AREA = q.Shape(name="area")
POINT = q.Features(source="point")
IN_NORTH_LOT, OUTSIDE = (3.0001, 48.75345), (3.0002, 48.7529)


def lettered(letters, rank=None):
    return q.Features(source="selection", letters=tuple(letters), rank=rank)


def values(subject, *measures):
    return q.Query(subject=subject, output=q.Values(measures=measures))


def first_by(measure, letters="", limit=1):
    return q.Query(subject=lettered(letters, q.Rank(by=measure, order="ascending", limit=limit)))


def asks(subject, relation, to):
    return q.Query(subject=subject, output=q.Check(conditions=(q.Related(relation=relation, to=to),)))


@pytest.fixture
def lots():
    boxes = [(0, 0, 20, 30), (20, 0, 50, 30), (0, 40, 25, 70), (10, 0, 30, 30)]
    shapes = [shapely.box(500_000 + w, 5_400_000 + s, 500_000 + e, 5_400_000 + n) for w, s, e, n in boxes]
    columns = {"owner": ["=1+1", "@home", "Żak", None], "tax": [-5.5, 2, None, 4]}
    return geopandas.GeoDataFrame(columns, geometry=shapes, index=["west", "east", "north", "between"], crs=25831)


def test_a_geodataframe_with_named_context(lots):
    wells = geopandas.GeoDataFrame(geometry=[shapely.Point(IN_NORTH_LOT)], crs=4326)
    with_well = q.Query(subject=q.Features(where=(q.Related(relation="contains", to=q.Features(layer="wells")),)))
    assert Project(lots, context={"wells": wells}).ask(with_well).features == ["north"]


def test_the_parcel_layer_is_found_or_asked_for(lots, tmp_path):
    path = tmp_path / "town.gpkg"
    lots.set_geometry(lots.centroid).to_file(path, layer="centres")
    with pytest.raises(GeoVecError, match="no polygon layer"):
        Project(path)
    lots.to_file(path, layer="lots")
    assert Project(path).workspace().parcels.name == "lots"
    lots.to_file(path, layer="zones")
    assert Project(path).workspace().parcels.name == "lots"
    lots.to_file(path, layer="plots")
    with pytest.raises(GeoVecError, match=r"--layer \(.*plots"):
        Project(path)
    assert Project(path, "Zones").ask(values(lettered("A"), AREA), ["lots:2"]).features == ["lots:2"]


@pytest.mark.parametrize(
    ("select", "point", "cause"),
    [
        (["south"], None, "no feature with the id 'south'"),
        (["west", "west"], None, "selected twice"),
        (["west"], (500_000, 5_400_000), "not in degrees"),
        (["west"], (float("nan"), 0), "not in degrees"),
    ],
)
def test_a_bad_selection_or_point_is_an_error_answer(lots, select, point, cause):
    answer = Project(lots).ask(values(lettered("A"), AREA), select, point)
    assert answer.status == "error"
    assert cause in answer.text


def test_a_saved_query_runs_on_new_data(lots, tmp_path):
    large = q.Compare(measure=AREA, op=">", value=q.Quantity(value=800, unit="m2"))
    save_query(Project(lots).ask(q.Query(subject=q.Features(where=(large,)))).query, tmp_path / "large.json")
    assert Project(lots.set_geometry(lots.buffer(1))).ask(load_query(tmp_path / "large.json")).features == [
        "east",
        "north",
    ]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (json.dumps({"version": 2}), "update GeoVec"),
        (json.dumps({"subject": {"wher": []}}), "subject.wher"),
        ('{"subject": ' + '{"source": "result", "of": ' * 5000, "cannot read"),
        (" " * 1_000_001, "over 1 MB"),
    ],
    ids=["newer", "misspelt", "deep", "huge"],
)
def test_a_faulty_saved_query_is_refused(tmp_path, text, cause):
    (tmp_path / "query.json").write_text(text)
    with pytest.raises(GeoVecError, match=cause):
        load_query(tmp_path / "query.json")


@pytest.fixture
def owners(lots):
    project = Project(lots)
    return project, project.ask(values(q.Features(), q.FieldValue(field="owner"), q.FieldValue(field="tax"), AREA))


def test_a_csv_keeps_formulas_as_text_and_numbers_as_numbers(owners, tmp_path):
    project, answer = owners
    project.export(answer, tmp_path / "out.csv")
    with (tmp_path / "out.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.reader(file))
    assert rows[0] == ["id", "owner", "tax", "area (m²)"]
    assert [row[1:3] for row in rows[1:]] == [["'=1+1", "-5.5"], ["'@home", "2"], ["Żak", ""], ["", "4"]]


def test_a_geopackage_has_the_shapes_and_never_replaces_other_layers(owners, lots, tmp_path):
    project, answer = owners
    for _ in range(2):
        project.export(answer, tmp_path / "out.gpkg")
    written = geopandas.read_file(tmp_path / "out.gpkg").set_index("id")
    assert written.geom_equals(lots.geometry, align=True).all()
    assert (written.owner["west"], written["area (m²)"]["west"]) == ("=1+1", approx(600, rel=1e-3))
    lots.to_file(tmp_path / "mine.gpkg")
    with pytest.raises(GeoVecError, match="other layers"):
        project.export(answer, tmp_path / "mine.gpkg")


@pytest.mark.parametrize("output", [q.Listing(), q.Count(by=q.FieldValue(field="owner"))])
@pytest.mark.parametrize("name", ["Żak", "nobody"])
def test_empty_results_and_breakdowns_can_be_exported(lots, tmp_path, output, name):
    project = Project(lots)
    owned = q.Features(where=(q.FieldIs(field="owner", values=(name,)),))
    project.export(project.ask(q.Query(subject=owned, output=output)), tmp_path / "out.gpkg")
    assert len(geopandas.read_file(tmp_path / "out.gpkg")) == (name == "Żak")


@pytest.mark.filterwarnings("ignore:Selecting ','")
@pytest.mark.parametrize("name", ["out.csv", "out.gpkg"])
def test_names_and_values_stay_text_in_an_export(lots, tmp_path, name):
    field, layer, value = '=cmd|"x"', "'); DROP TABLE gpkg_contents --", "a;=1+1"
    project = Project(lots.assign(**{field: value}), context={layer: lots})
    answer = project.ask(values(q.Features(), q.FieldValue(field=field), q.Distance(to=q.Features(layer=layer))))
    project.export(answer, tmp_path / name)
    written = geopandas.read_file(tmp_path / name)
    guard = "'" * name.endswith(".csv")
    assert list(written.columns[1:3]) == [guard + field, f"distance to {layer} (m)"]
    assert set(written[guard + field]) == {f"a;{guard}=1+1"}


def test_a_breakdown_by_a_field_called_id_is_not_taken_for_features(lots, tmp_path):
    project = Project(lots.assign(id="west"))
    project.export(project.ask(q.Query(output=q.Count(by=q.FieldValue(field="id")))), tmp_path / "out.gpkg")
    assert geopandas.read_file(tmp_path / "out.gpkg").to_dict("list") == {"id (field)": ["west"], "count": [4]}


@pytest.mark.parametrize(("name", "room"), [("out.csv", 20), ("out.gpkg", 20), ("out.gpkg", 90_000)])
def test_a_full_disk_leaves_the_earlier_export(owners, tmp_path, name, room):
    resource = pytest.importorskip("resource")
    project, answer = owners
    project.export(answer, tmp_path / name)
    earlier = (tmp_path / name).read_bytes()
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (room, limits[1]))
    try:
        with pytest.raises(GeoVecError, match="cannot write"):
            project.export(answer, tmp_path / name)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert [(path.name, path.read_bytes()) for path in tmp_path.iterdir()] == [(name, earlier)]
    project.export(answer, tmp_path / name)


@pytest.mark.parametrize(
    ("query", "point", "asked"),
    [
        (values(lettered("A"), q.Direction(to=lettered("B"))), None, True),
        (values(lettered("A"), q.Topology(to=lettered("B"))), None, True),
        (values(lettered("A"), q.Topology(to=lettered("D"))), None, False),  # They overlap.
        (asks(lettered("A"), "inside", lettered("B")), None, True),
        (asks(lettered("A"), "overlaps", lettered("B")), None, False),
        (asks(POINT, "inside", lettered("C")), IN_NORTH_LOT, True),
        (asks(POINT, "inside", lettered("")), IN_NORTH_LOT, False),
        (first_by(AREA), None, True),
        (first_by(AREA, limit=2), None, False),
        (first_by(q.Distance(to=lettered("C")), "AB"), None, True),
        (first_by(q.Distance(to=POINT)), OUTSIDE, True),
        (first_by(q.Distance(to=POINT)), IN_NORTH_LOT, False),
        (first_by(q.Distance(to=POINT, between="boundary")), IN_NORTH_LOT, True),
        (values(lettered("A"), AREA), None, False),
    ],
)
def test_the_model_is_asked_only_what_it_was_trained_on(lots, query, point, asked):
    assert (model_scene(query, Project(lots).workspace(lots.index, point)) is not None) is asked


class Scripted:
    """Stands in for a model with a known reply, which no real one can be made to give."""

    def __init__(self, reply):
        self.reply = reply

    def answer(self, scene, image, question, point):
        if isinstance(self.reply, Exception):
            raise self.reply
        return self.reply

    def overlays(self, scene, image, question, point, parcel):
        return SimpleNamespace(association=np.full((8, 8), parcel), attribution=np.zeros((32, 32)))

    def explain(self, scene, image, question, point, answer):
        raise MemoryError


@pytest.mark.parametrize(
    ("reply", "agrees", "note"),
    [
        (Generated(text="B", value=None, parcel=1, confidence=0.9), True, ""),
        (Generated(text="A", value=None, parcel=0, confidence=0.9), False, "disagrees"),
        (MemoryError(), None, "Measured only: the model failed (MemoryError"),
        (GeoVecError("The backbone cannot be downloaded."), None, "Measured only: The backbone"),
    ],
)
def test_the_measurement_stands_whatever_the_model_does(lots, reply, agrees, note):
    project, select = Project(lots), ["east", "west"]
    measured, workspace = project.ask(first_by(AREA), select), project.workspace(select)
    scene = model_scene(measured.query, workspace)
    answer = with_model(measured, workspace, scene, "Smallest?", lambda: Scripted(reply))
    assert (answer.status, answer.source, answer.features) == ("answered", "measured", ["west"])
    assert (answer.model and answer.model.agrees) is agrees
    assert note in " ".join(answer.notes)
    assert bool(note) == bool(answer.notes)
    assert answer.overlays is answer.explanation is None


def test_overlays_and_an_explanation_come_on_request_and_never_cost_the_answer(lots):
    project, select = Project(lots), ["east", "west"]
    model = Scripted(Generated(text="B", value=None, parcel=1, confidence=0.9))
    measured, workspace = project.ask(first_by(AREA), select), project.workspace(select)
    scene = model_scene(measured.query, workspace)
    answer = with_model(measured, workspace, scene, "Smallest?", lambda: model, explain=True, overlays=True)
    assert (answer.model.agrees, answer.overlays.feature, answer.overlays.association[0][0]) == (True, "west", 1)
    assert answer.overlays.centre == approx((500_025, 5_400_015), abs=0.01)
    assert answer.notes[0].startswith("No explanation: the model failed (MemoryError")
