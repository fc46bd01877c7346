"""Reading, measuring, and the model's jobs."""

import io
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import shapely
from PIL import Image
from pyproj import Transformer

from geovec.answer import Layer, Workspace, measure
from geovec.errors import GeoVecError
from geovec.query.schema import Query
from geovec.server.client import RemoteBackend

CATALOGUE = {"parcels": "lots", "layers": [{"name": "lots", "kind": "polygon", "count": 2}], "selection": ["lots"]}


def png(side):
    stream = io.BytesIO()
    Image.new("RGB", (side, side)).save(stream, "PNG")
    return stream.getvalue()


def test_a_question_is_read_into_what_it_needs(analyst):
    reply = analyst.post(
        "read", json={"question": "Which parcels are within 50 m of A?", "catalogue": CATALOGUE}
    ).json()
    assert [(need["layer"], need["fields"]) for need in reply["needs"]] == [("lots", [])]
    assert reply["needs"][0]["reach"] == pytest.approx(50, abs=1)


def test_a_saved_query_is_checked_against_the_catalogue(analyst):
    query = {"subject": {"source": "selection", "letters": ["C"]}}
    answer = analyst.post("read", json={"query": query, "catalogue": CATALOGUE}).json()["answer"]
    assert answer["status"] == "unclear"
    assert "no parcel C" in answer["text"]


def test_the_answer_names_a_square_window_round_the_selection(analyst):
    reply = analyst.post("answer", json=analyst.question()).json()
    assert reply["answer"]["features"] == [1]
    west, south, east, north = reply["scene"]["bounds"]
    assert east - west == pytest.approx(north - south)
    to_scene = Transformer.from_crs(32632, reply["scene"]["crs"], always_xy=True)
    corners = shapely.points([to_scene.transform(500_000, 5e6), to_scene.transform(500_130, 5e6 + 20)])
    assert shapely.box(west, south, east, north).contains(corners).all()


def test_beyond_the_models_training_there_is_no_scene(analyst):
    reply = analyst.post("answer", json=analyst.question(range(1, 18))).json()
    assert (reply["answer"]["features"], reply["scene"]) == ([16], None)
    assert reply["answer"]["model"] is None


def test_measured_answers_do_not_wait_behind_the_model(analyst, models):
    job = analyst.start_job(image=analyst.upload(png(512))).json()["id"]
    assert analyst.post("answer", json=analyst.question()).json()["answer"]["features"] == [1]
    assert analyst.get(f"jobs/{job}").json()["state"] != "done"
    models.release.set()
    assert "The backbone is not here" in analyst.finished(job)["notes"][-1]


def test_a_model_out_of_memory_leaves_the_measured_answer(analyst, models):
    models.failure = MemoryError()
    models.release.set()
    answer = analyst.finished(analyst.start_job().json()["id"])
    assert (answer["features"], answer["model"]) == ([1], None)
    assert "memory" in answer["notes"][-1].lower()
    analyst.finished(analyst.start_job().json()["id"])
    assert models.loads == 2


def test_the_queue_is_limited_and_a_cancelled_job_never_runs(analyst, colleague, models):
    first, second, third = (analyst.start_job().json()["id"] for _ in range(3))
    assert analyst.start_job().status_code == 429
    theirs = colleague.start_job().json()["id"]
    assert analyst.delete(f"jobs/{second}").json()["state"] == "cancelled"
    assert analyst.get(f"jobs/{second}").status_code == 404
    last = analyst.start_job().json()["id"]
    models.release.set()
    assert all(analyst.finished(job)["features"] == [1] for job in (first, third, last))
    colleague.finished(theirs)
    assert models.loads == 4


@pytest.mark.parametrize("picture", [png(513), png(512)[:200], b"GIF89a"], ids=["large", "cut", "gif"])
def test_only_a_whole_png_of_the_scenes_size_is_taken(analyst, picture):
    assert "512 × 512" in analyst.start_job(image=analyst.upload(picture)).json()["detail"]


def test_answers_at_the_same_time_are_not_crossed(analyst, colleague):
    def largest(n):
        client = (analyst, colleague)[n % 2]
        widths = [50 if lot == n % 8 else 10 for lot in range(8)]
        return client.post("answer", json=client.question(widths)).json()["answer"]["features"]

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(largest, range(24))) == [[n % 8] for n in range(24)]


@pytest.fixture
def workspace():
    lots = np.array([shapely.box(500_000 + x, 5e6, 500_020 + x, 5e6 + 20) for x in (0, 30, 70, 4000)])
    layer = Layer("lots", lots, "EPSG:32632", ["a", "b", "c", "d"], {"use": ["shop", "shop", "house", "shop"]})
    return Workspace([layer], "lots", [("lots", "c")])


def test_the_python_client_gets_the_local_answer(server, workspace):
    distance = {"kind": "distance", "to": {"source": "selection"}}
    near = {"kind": "compare", "measure": distance, "op": "<=", "value": {"value": 60, "unit": "m"}}
    query = Query(subject={"where": [near, {"kind": "field_is", "field": "use", "values": ["shop"]}]})
    remote = RemoteBackend(server.url, server.tokens[0]).ask("", workspace, query=query)
    local = measure(query, workspace)
    assert sorted(remote.features) == ["a", "b"]
    assert (remote.text, remote.table) == (local.text, local.table)


def test_the_python_client_explains_a_refusal(server, workspace):
    with pytest.raises(GeoVecError, match="does not know this token"):
        RemoteBackend(server.url, "wrong").ask("How big is A?", workspace)
    with pytest.raises(GeoVecError, match="unencrypted"):
        RemoteBackend("http://gpu.invalid", "token")
    with pytest.raises(GeoVecError, match="no checkpoints called 'Ours'"):
        RemoteBackend(server.url, server.tokens[0], "Ours").ask("How big is A?", workspace)
