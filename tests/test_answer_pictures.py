"""Questions that the model answers alone, from a georeferenced picture."""

import json
from types import SimpleNamespace

import geopandas
import numpy as np
import pytest
import rasterio
import shapely
from PIL import Image, ImageDraw
from pyproj import Transformer
from pytest import approx
from typer.testing import CliRunner

from geovec.answer import MapImage, Project, View, from_picture, picture_scene
from geovec.answer.local_engine import LocalEngine
from geovec.cli.app import app
from geovec.errors import GeoVecError
from geovec.query import schema as q

# Far from the zone's meridian, so that the grid's north is 4 degrees off the true one.
WEST, SOUTH, CRS = 200_000, 6_650_000, 25832
MARKED = q.Query(output=q.Picture(question="Which parcel is under the red marker?"))
DESCRIBED = q.Query(output=q.Picture(asks="description", question="describe this"))


class Eye:
    """Stands in for a model that never errs, by finding the red pixels. It shows where a picture has been put."""

    reads_pictures = True

    def __init__(self, **reply):
        self.reply = reply

    def answer(self, scene, image, question, point):
        red, green, _ = np.asarray(image).astype(int).T
        column, row = np.argwhere(red - green > 100).mean(axis=0) + 0.5
        west, _, _, north = scene.window.bounds
        self.marker = shapely.Point(west + column * scene.window.side / 512, north - row * scene.window.side / 512)
        self.scene = scene
        parcel = next((at for at, one in enumerate(scene.parcels) if one.contains(self.marker)), None)
        seen = {"text": "X", "value": "none" if parcel is None else None, "parcel": parcel, "confidence": 0.9}
        return SimpleNamespace(**seen | self.reply)

    def overlays(self, scene, image, question, point, parcel):
        return SimpleNamespace(association=np.eye(8, dtype="f4") / 3, attribution=np.eye(32))

    def explain(self, scene, image, question, point, answer):
        return "It is red."

    def describe(self, scene, image, question):
        return f"{len(scene.parcels)} fields."


@pytest.fixture
def project():
    """Ten rows of ten lots, each 20 m square. Lot 23 is the fourth of the third row from the south."""
    x, y = np.arange(100) % 10 * 20 + WEST, np.arange(100) // 10 * 20 + SOUTH
    project = Project(geopandas.GeoDataFrame(geometry=shapely.box(x, y, x + 20, y + 20), crs=CRS))
    project.engine._loaded_model = Eye()
    return project


def exported(folder, crs=CRS, turn=0.0, pixels=(900, 500), suffix=".pgw"):
    """As QGIS exports a map: 68 m by 38 m round a red dot in lot 23, with a world file."""
    path, dot = folder / "map.png", Transformer.from_crs(CRS, crs, always_xy=True).transform(WEST + 75, SOUTH + 45)
    size = 68 / pixels[0] * (2 if crs == 3857 else 1)
    steps = size * np.array([[np.cos(turn), np.sin(turn)], [np.sin(turn), -np.cos(turn)]])
    place = np.array(pixels) * [0.7, 0.4]
    image = Image.new("RGBA", pixels)
    ImageDraw.Draw(image).circle(tuple(place), pixels[0] // 100, "red")
    image.save(path)
    path.with_suffix(suffix).write_text("".join(f"{term}\r\n" for term in (*steps.ravel(), *(dot - place @ steps))))
    return path


def looking_at(west, south, east, north):
    return View(corners=shapely.box(WEST + west, SOUTH + south, WEST + east, SOUTH + north).exterior.coords[:4])


@pytest.mark.parametrize(
    "how", [{}, {"crs": 3857}, {"turn": 0.5, "suffix": ".wld"}, {"pixels": (4000, 2000)}], ids=lambda how: f"{how}"
)
def test_an_exported_map_is_put_in_its_place(project, tmp_path, how):
    picture = MapImage.open(exported(tmp_path, **how), crs="EPSG:3857" if "crs" in how else None)
    answer, eye = project.ask(MARKED, picture=picture), project.engine._loaded_model
    assert (answer.status, answer.source, answer.features) == ("answered", "model", [23])
    assert "from the picture that it is parcel 23 (confidence 90.0%)" in answer.text
    assert (answer.model.features, answer.model.confidence, answer.model.agrees) == ([23], 0.9, None)
    marker = eye.scene.frame.unproject(eye.marker, project.layers[0].crs)[0]
    assert marker.coords[0] == approx((WEST + 75, SOUTH + 45), abs=0.1)
    overlays = answer.overlays
    assert (overlays.feature, overlays.bounds, overlays.association[0][:2]) == (23, eye.scene.window.bounds, [0.33, 0])
    assert answer.explanation is None


def test_a_geotiff_brings_its_own_place_and_crs(project, tmp_path):
    with rasterio.open(exported(tmp_path, crs=3857, turn=0.5)) as png:
        placed = {"crs": "EPSG:3857", "transform": png.transform, "dtype": "uint8"}
        with rasterio.open(tmp_path / "own.tif", "w", "GTiff", png.width, png.height, png.count, **placed) as tiff:
            tiff.write(png.read())
    assert project.ask(MARKED, picture=MapImage.open(tmp_path / "own.tif")).features == [23]


def test_an_extent_places_a_picture_with_no_world_file(project, tmp_path):
    path = exported(tmp_path)
    path.with_suffix(".pgw").unlink()
    with pytest.raises(GeoVecError, match=r"no world file \(map.pgw\)"):
        MapImage.open(path)
    picture = MapImage.open(path, (WEST + 100, SOUTH, WEST + 172, SOUTH + 40))
    assert project.ask(MARKED, picture=picture).features == [17]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("map.png", "text", "cannot read the picture"),
        ("map.pgw", "1 0 0", "six numbers"),
        ("map.pgw", "1\n" * 6, "area"),
        ("map.pgw", "\ufeff1\n0.1\n0.1\n-1\n0\n0\n", "byte-order mark"),
    ],
)
def test_a_faulty_picture_is_refused(tmp_path, name, content, cause):
    path = exported(tmp_path)
    (tmp_path / name).write_text(content)
    with pytest.raises(GeoVecError, match=cause):
        MapImage.open(path)


def test_a_follow_up_measures_the_pick_and_says_whose_it_is(project, tmp_path):
    first = project.ask("Which parcel is under the red marker?", picture=MapImage.open(exported(tmp_path)))
    size = project.ask("How big is it?", after=first.query)
    assert (size.source, size.features, size.value) == ("measured", [23], approx(400, rel=5e-3))
    beside = project.ask("What borders it?", after=size.query)
    assert beside.features == [13, 22, 24, 33]
    assert all(answer.notes[0].startswith("The model picked parcel 23 from the picture") for answer in (size, beside))


def test_with_a_selection_the_choice_is_among_those_in_view(project, tmp_path):
    picture = MapImage.open(exported(tmp_path))
    answer = project.ask(MARKED, [99, 22, 23], picture=picture)
    assert (answer.features, answer.model.text, len(project.engine._loaded_model.scene.parcels)) == ([23], "C", 2)
    assert "no such parcel" in project.ask(MARKED, [22, 12], picture=picture).text
    assert "No selected parcel is in view" in project.ask(MARKED, [99], picture=picture).text


@pytest.mark.parametrize(
    ("view", "select", "said"),
    [
        (looking_at(1, 1, 99, 59), [], "at most 16 parcels"),
        (looking_at(-900, -900, 900, 900), [1, 2], "too small"),
        (looking_at(-90_000, 0, 90_000, 900), [], "too small"),
        (looking_at(900, 900, 950, 950), [], "No parcel is in view"),
        (looking_at(5, 5, 5, 5), [], "No parcel is in view"),
        (looking_at(0, 0, 1e30, 1e30), [], "not on the Earth"),
    ],
)
def test_a_view_that_the_model_cannot_use_is_asked_back(project, view, select, said):
    answer = picture_scene(MARKED, project.workspace(select), view)
    assert answer.status == "unclear"
    assert said in answer.text


def test_the_window_is_the_square_around_the_canvas(project):
    scene = picture_scene(MARKED, project.workspace(), looking_at(5, 25, 75, 55))
    assert (scene.selected, scene.window.side) == (16, approx(72, abs=1))


@pytest.mark.parametrize(
    ("reply", "said"),
    [
        ({"parcel": None, "value": "several"}, "several such"),
        ({"confidence": 0.4}, "not sure"),
        ({"parcel": None, "value": "north"}, "not sure"),
    ],
)
def test_a_doubtful_model_asks_back_and_leaves_no_pick(project, tmp_path, reply, said):
    picture = MapImage.open(exported(tmp_path))
    earlier = project.ask(MARKED, picture=picture).query
    project.engine._loaded_model = Eye(**reply)
    answer = project.ask(earlier, picture=picture)
    assert (answer.status, answer.features, answer.query) == ("unclear", [], MARKED)
    assert said in answer.text


def test_a_checkpoint_that_was_not_trained_on_pictures_picks_nothing(project, tmp_path, monkeypatch):
    monkeypatch.setattr(Eye, "reads_pictures", False)
    answer = project.ask(MARKED, picture=MapImage.open(exported(tmp_path)))
    assert (answer.status, answer.features) == ("unsupported", [])
    assert "switch to the shipped one" in answer.text


def test_free_text_is_marked_as_the_models_own(project, tmp_path):
    picture = MapImage.open(exported(tmp_path))
    marking = "In the model's own words, which nothing has checked: "
    assert project.ask(MARKED, picture=picture, explain=True).explanation == f"{marking}“It is red.”"
    answer = from_picture(DESCRIBED, project.workspace(), looking_at(0, 0, 200, 200), picture.image, Eye)
    assert (answer.status, answer.source, answer.text) == ("answered", "model", f"{marking}“16 fields.”")


def test_without_a_picture_or_a_model_the_answer_says_why(project, tmp_path, monkeypatch):
    def exhausted(*arguments):
        raise MemoryError

    picture = MapImage.open(exported(tmp_path))
    assert "needs a picture" in project.ask(MARKED).text
    assert "turned off" in project.ask(MARKED, picture=picture, model=False).text
    monkeypatch.setattr(Eye, "overlays", exhausted)
    answer = project.ask(MARKED, picture=picture)
    assert (answer.features, answer.overlays) == ([23], None)
    assert answer.notes[-1].startswith("No overlays: the model failed (MemoryError")
    monkeypatch.setattr(Eye, "answer", exhausted)
    answer = project.ask(MARKED, picture=picture)
    assert answer.status == "error"
    assert "MemoryError" in answer.text


def test_the_command_prints_overlays_only_on_request_and_saves_the_pick(tmp_path, monkeypatch):
    def ask(*arguments):
        return CliRunner().invoke(app, ["ask", str(tmp_path / "lots.gpkg"), *map(str, arguments)]).stdout

    monkeypatch.setattr(LocalEngine, "_loaded_model", Eye())
    geopandas.GeoSeries([shapely.box(WEST, SOUTH, WEST + 80, SOUTH + 60)], crs=CRS).to_file(tmp_path / "lots.gpkg")
    marked = ["Which lot has the red dot?", "--picture", exported(tmp_path)]
    assert "Use --picture FILE." in ask(marked[0])
    assert "own words" in ask(*marked, "--explain", "--save", tmp_path / "pick.json")
    assert "The model picked parcel 1" in ask("How big is it?", "--after", tmp_path / "pick.json", "--no-model")
    assert json.loads(ask(*marked, "--json"))["overlays"] is None
    assert np.shape(json.loads(ask(*marked, "--json", "--overlays"))["overlays"]["attribution"]) == (32, 32)


def test_a_pick_among_stacked_parcels_names_the_others(tmp_path):
    lot = shapely.box(WEST + 60, SOUTH + 40, WEST + 80, SOUTH + 60)
    project = Project(geopandas.GeoDataFrame(geometry=[lot, lot], crs=CRS))
    project.engine._loaded_model = Eye()
    assert project.ask(MARKED, picture=MapImage.open(exported(tmp_path))).notes[1].endswith("same ground: parcel 1.")
