"""Questions about the picture, overlays and explanations, through the API and through its Python client."""

import base64
import io

import numpy as np
import pytest
import shapely
from PIL import Image, ImageDraw

from geovec.answer import Layer, MapImage, Workspace, from_picture, picture_scene
from geovec.model.answerer import Answerer, Generated
from geovec.query.schema import Query
from geovec.server.client import RemoteBackend
from geovec.server.models import Models

MARKED = {"output": {"kind": "picture", "asks": "parcel", "question": "Which parcel is under the red marker?"}}
WEST, SOUTH, EAST, NORTH = EXTENT = 499_990, 5e6 - 60, 500_140, 5e6 + 90
VIEW = {"corners": [[WEST, SOUTH], [EAST, SOUTH], [EAST, NORTH], [WEST, NORTH]]}


@pytest.fixture
def models(tiny_checkpoints, monkeypatch):
    """The tiny model is untrained, so its choice is made for it: the parcel nearest the picture's reddest pixel."""

    def choose(self, scene, image, question, point):
        pixels = np.asarray(image, dtype=int)
        row, column = np.unravel_index((pixels[..., 0] - pixels[..., 1]).argmax(), pixels.shape[:2])
        drawn = [shapely.affinity.affine_transform(parcel, scene.window.world_to_image) for parcel in scene.parcels]
        index = int(shapely.distance(drawn, shapely.Point(column, row)).argmin())
        return Generated("ABCD"[index], None, index, 0.9)

    monkeypatch.setattr(Answerer, "answer", choose)
    return Models(tiny_checkpoints[0])


def marked(x):
    """A map of EXTENT with a red marker at this easting, on the row of lots."""
    image = Image.new("RGB", (512, 512), "white")
    ImageDraw.Draw(image).circle(((x - WEST) / 150 * 512, 80 / 150 * 512), 8, "red")
    return image


def png(image):
    stream = io.BytesIO()
    image.save(stream, "PNG")
    return stream.getvalue()


def test_the_view_gives_a_window_and_its_render_gives_the_models_answer(analyst):
    request = analyst.question() | {"query": MARKED, "selection": [], "view": VIEW, "in_parcel_crs": True}
    reply = analyst.post("answer", json=request).json()
    assert reply["answer"] is None
    assert reply["scene"]["centre"] == pytest.approx([500_065, 5e6 + 15], abs=0.1)
    for lot, x in enumerate((500_010, 500_115)):
        job = analyst.start_job(**request, image=analyst.upload(png(marked(x)))).json()["id"]
        answer = analyst.finished(job)
        assert (answer["source"], answer["features"], answer["explanation"]) == ("model", [lot], None)
        assert (answer["overlays"]["feature"], answer["overlays"]["bounds"]) == (lot, reply["scene"]["bounds"])
        assert np.array(answer["overlays"]["association"]).ndim == np.array(answer["overlays"]["attribution"]).ndim == 2


def test_a_crowded_view_asks_back_and_no_view_is_declined(analyst):
    request = analyst.question([20] * 17) | {"query": MARKED, "selection": []}
    wide = {"corners": [[WEST, SOUTH], [502_000, SOUTH], [502_000, NORTH], [WEST, NORTH]]}
    reply = analyst.post("answer", json=request | {"view": wide}).json()
    assert (reply["answer"]["status"], reply["scene"]) == ("unclear", None)
    assert analyst.post("answer", json=request).json()["answer"]["status"] == "unsupported"
    assert analyst.finished(analyst.start_job(**request).json()["id"])["status"] == "unsupported"


def test_an_ordinary_answer_gets_overlays_and_an_explanation_on_request(analyst):
    plain = analyst.finished(analyst.start_job().json()["id"])
    assert (plain["overlays"], plain["explanation"]) == (None, None)
    full = analyst.finished(analyst.start_job(overlays=True, explain=True).json()["id"])
    assert (full["source"], full["overlays"]["feature"]) == ("measured", full["model"]["features"][0])
    assert "own words" in full["explanation"]


def test_the_python_client_gets_the_local_answer_and_sends_only_the_view(server, models, tmp_path):
    lots = np.array([shapely.box(500_000 + x, 5e6, 500_020 + x, 5e6 + 20) for x in (4000, 0, 100)])
    workspace = Workspace([Layer("lots", lots, "EPSG:32632", ["far", "west", "east"])], "lots")
    marked(500_110).save(tmp_path / "map.png")
    picture, query, crs = MapImage.open(tmp_path / "map.png", EXTENT), Query(**MARKED), workspace.parcels.crs
    backend = RemoteBackend(server.url, server.tokens[0])
    remote = backend.ask("", workspace, query=query, picture=picture, explain=True)
    image = picture.render(picture_scene(query, workspace, picture.view(crs)), crs)
    local = from_picture(query, workspace, picture.view(crs), image, lambda: models.answerer(models.own), True)
    assert remote.features == ["east"]
    assert remote.model_dump_json() == local.model_dump_json()
    held = b"".join(next(iter(server.app.state.analysts.values())).uploads._contents.values())
    assert [base64.b64encode(lot.wkb) in held for lot in lots] == [False, True, True]
    assert "turned off" in backend.ask("", workspace, False, query, picture=picture).text
    assert backend.ask("", workspace, query=query).status == "unsupported"
