"""A backend that is killed, or whose disk is full. Each fault ends in a sentence, and the next try works."""

import io
import sys
import zipfile

import httpx
import numpy as np
import psutil
import pytest
import requests
import shapely

from geovec.answer import Layer, Workspace
from geovec.errors import GeoVecError
from geovec.query.schema import Query
from geovec.server.client import RemoteBackend
from geovec.server.limits import MIB
from geovec.server.storage import Storage

LARGEST = {"by": {"kind": "shape", "name": "area"}, "order": "descending", "limit": 1}


def ask(analyst, model):
    lots = np.array([shapely.box(500_000, 5e6, 500_020, 5e6 + 20), shapely.box(500_030, 5e6, 500_060, 5e6 + 20)])
    workspace = Workspace([Layer("lots", lots, "EPSG:32632")], "lots", [("lots", 0), ("lots", 1)])
    query = Query(subject={"source": "selection", "rank": LARGEST})
    return RemoteBackend(analyst.url, analyst.token).ask("Which is larger?", workspace, model, query)


def kill(analyst):
    analyst.server.kill()
    analyst.server.wait()


def kill_during(analyst, call, patch):
    """Kills the server when half of the first such request has been sent."""
    send = requests.Session.send

    def halves(body):
        yield body[: len(body) // 2]
        kill(analyst)
        yield body[len(body) // 2 :]

    def send_fatally(session, request, **options):
        if f"{request.method} {request.path_url}".startswith(call):
            request.body = halves(request.body or b"")
        return send(session, request, **options)

    patch.setattr(requests.Session, "send", send_fatally)


def test_killed_during_an_upload_an_answer_or_the_models_turn(launch, monkeypatch):
    analyst = launch()
    for call in ("PUT /v1/uploads/", "POST /v1/answer"):
        with monkeypatch.context() as patch, pytest.raises(GeoVecError, match="check that the server is running"):
            kill_during(analyst, call, patch)
            ask(analyst, model=False)
        analyst = launch()
        assert ask(analyst, model=False).features == [1]
    kill_during(analyst, "POST /v1/jobs", monkeypatch)
    answer = ask(analyst, model=True)
    assert (answer.features, answer.model) == ([1], None)
    assert answer.notes[-1].startswith("Measured only: GeoVec cannot reach")


def test_killed_during_a_checkpoints_write_or_its_download(launch, trainer, storage, monkeypatch, wait_until):
    monkeypatch.setenv("STAND_IN_BYTES", str(30 * MIB))  # More than the sockets' buffers hold.
    analyst = launch()
    lost = analyst.half_trained()["id"]
    kill(analyst)
    trainer_pid = trainer.run()["pid"]
    wait_until(lambda: not psutil.pid_exists(trainer_pid), seconds=60)
    assert list(storage.glob(".geovec-scratch/*/out/weights.safetensors"))

    analyst = launch()
    assert "restarted; train again" in analyst.get(f"trainings/{lost}").json()["detail"]
    assert (analyst.checkpoints(), list(storage.glob(".geovec-scratch/*"))) == ([], [])
    trainer.end()
    analyst.start_training()
    kept = analyst.ended_training()["checkpoint"]
    with pytest.raises(httpx.TransportError), analyst.stream("GET", f"checkpoints/{kept['id']}") as download:
        kill(analyst)
        download.read()

    analyst = launch()
    assert analyst.checkpoints() == [kept]
    whole = zipfile.ZipFile(io.BytesIO(analyst.get(f"checkpoints/{kept['id']}").content))
    assert len(whole.read("weights.safetensors")) == 30 * MIB


def test_a_second_server_leaves_the_firsts_training_and_the_users_folders_alone(analyst, trainer, storage):
    analyst.half_trained()
    (storage / "scratch" / "notes").mkdir(parents=True)
    Storage(storage).sweep()
    assert (storage / "scratch" / "notes").exists()
    trainer.end()
    assert analyst.ended_training()["state"] == "done"


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux changes a running process's limits.")
def test_a_full_disk_fails_the_training_and_nothing_else(launch, trainer, storage, monkeypatch):
    monkeypatch.setenv("STAND_IN_BYTES", str(2 * MIB))
    analyst = launch()
    server = psutil.Process(analyst.server.pid)
    for room, cause in ((10_000, "free some space"), (MIB, "File too large")):  # Too little for the layer; the weights.
        server.rlimit(psutil.RLIMIT_FSIZE, (room, psutil.RLIM_INFINITY))
        analyst.start_training()
        assert cause in analyst.ended_training()["error"]
        assert (analyst.checkpoints(), list(storage.glob(".geovec-scratch/*"))) == ([], [])
        assert analyst.is_answered()
    server.rlimit(psutil.RLIMIT_FSIZE, (psutil.RLIM_INFINITY, psutil.RLIM_INFINITY))
    trainer.end()
    analyst.start_training()
    assert analyst.ended_training()["state"] == "done"
