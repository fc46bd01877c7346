"""Real servers on loopback ports of their own, in a thread or as a process, and clients that play analysts."""

import base64
import hashlib
import json
import os
import shutil
import socket
import subprocess
import sys
import threading
import time
from contextlib import ExitStack
from pathlib import Path
from types import SimpleNamespace

import httpx
import pytest
import shapely
import uvicorn
from pyproj import CRS

from geovec.errors import GeoVecError
from geovec.server.app import create_app
from geovec.server.limits import MIB, Limits
from geovec.server.models import Models
from geovec.server.storage import Storage

TOKENS = ("the-first-analysts-token", "the-second-analysts-token")
UTM = CRS.from_epsg(32632).to_wkt()
LARGEST = {
    "subject": {
        "source": "selection",
        "rank": {"by": {"kind": "shape", "name": "area"}, "order": "descending", "limit": 1},
    }
}


def until(found, seconds=600):
    """The first true value. The limit only keeps a fault from hanging the run."""
    end = time.monotonic() + seconds
    while not (value := found()):
        assert time.monotonic() < end
        time.sleep(0.05)
    return value


class HeldModels(Models):
    """Its model loads for as long as a test likes, and then fails as the test says."""

    def __init__(self):
        super().__init__()
        self.release = threading.Event()
        self.loads = 0
        self.failure = GeoVecError("The backbone is not here.")

    def answerer(self, checkpoint):
        self.loads += 1
        self.release.wait()
        raise self.failure


class Analyst(httpx.Client):
    def __init__(self, url, token):
        super().__init__(base_url=f"{url}/v1/", headers={"Authorization": f"Bearer {token}"}, timeout=600)
        self.url, self.token = url, token

    def upload(self, content):
        digest = hashlib.sha256(content).hexdigest()
        self.put(f"uploads/{digest}", content=content).raise_for_status()
        return digest

    def layer(self, lots, crs=UTM):
        page = {"ids": list(range(len(lots))), "wkb": [base64.b64encode(lot.wkb).decode() for lot in lots]}
        return {"name": "lots", "crs": crs, "pages": [self.upload(json.dumps(page).encode())]}

    def question(self, widths=(20, 30), crs=UTM):
        """Uploads a row of lots, and gives the request that asks which is the largest."""
        lots = [shapely.box(500_000 + 100 * n, 5e6, 500_000 + 100 * n + w, 5e6 + 20) for n, w in enumerate(widths)]
        selection = [["lots", n] for n in range(len(lots))]
        return {"query": LARGEST, "layers": [self.layer(lots, crs)], "parcels": "lots", "selection": selection}

    def is_answered(self):
        return self.post("answer", json=self.question()).json()["answer"]["features"] == [1]

    def start_job(self, **more):
        return self.post("jobs", json={**self.question(), "question": "Which is larger?", **more})

    def finished(self, job):
        return until(lambda: self.get(f"jobs/{job}").raise_for_status().json()["answer"])

    def start_training(self, **more):
        return self.post("trainings", json={"layer": self.question()["layers"][0], **more})

    def training_when(self, reached):
        """The latest training, once it has ended or `reached` holds for it."""

        def found():
            (training,) = self.get("trainings").json()["trainings"]
            return training if training["state"] != "running" or reached(training) else None

        return until(found)

    def half_trained(self, **more):
        self.start_training(**more).raise_for_status()
        return self.training_when(lambda training: training["stage"] == "Saving")

    def ended_training(self):
        return self.training_when(lambda _: False)

    def checkpoints(self):
        return self.get("checkpoints").json()["checkpoints"]

    def import_zip(self, content, name="Ours"):
        parts = [self.upload(content[start : start + MIB // 2]) for start in range(0, len(content), MIB // 2)]
        return self.post("checkpoints", json={"name": name, "parts": parts})


@pytest.fixture(autouse=True)
def _no_proxy(monkeypatch):
    monkeypatch.setenv("no_proxy", "*")


@pytest.fixture
def wait_until():
    return until


@pytest.fixture
def storage(tmp_path):
    return tmp_path / "storage"


@pytest.fixture
def limits():
    return Limits(request_bytes=MIB, upload_bytes=2 * MIB, layer_bytes=2 * MIB, queued_jobs=3, checkpoints=2)


@pytest.fixture
def models():
    held = HeldModels()
    yield held
    held.release.set()


@pytest.fixture
def server(models, storage, limits):
    listener = socket.create_server(("127.0.0.1", 0))
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    gate = create_app(dict(zip(TOKENS, ("first", "second"), strict=True)), models, Storage(storage), limits)
    running = uvicorn.Server(uvicorn.Config(gate, log_config=None, access_log=False, ws="none"))
    thread = threading.Thread(target=running.run, args=([listener],))
    thread.start()
    port = listener.getsockname()[1]
    yield SimpleNamespace(url=f"http://127.0.0.1:{port}", port=port, tokens=TOKENS, app=gate.app)
    running.should_exit = True
    thread.join()
    for analyst in gate.app.state.analysts.values():
        if analyst.trainings.latest:
            analyst.trainings.latest.cancel()


@pytest.fixture
def analyst(server):
    with Analyst(server.url, TOKENS[0]) as client:
        yield client


@pytest.fixture
def colleague(server):
    with Analyst(server.url, TOKENS[1]) as client:
        yield client


@pytest.fixture
def launch(storage):
    """Starts `geovec serve` with a new token, and gives its analyst, whose `server` is the process."""

    def start(*options, token=None):
        command = [sys.executable, "-m", "geovec", "serve", "--managed", "--port=0", "--storage", storage, *options]
        own = os.urandom(16).hex()
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        process = started.enter_context(subprocess.Popen(command, env=os.environ | {"GEOVEC_TOKEN": own}, **pipes))
        client = started.enter_context(Analyst(process.stdout.readline().strip(), token or own))
        client.server = process
        return client

    with ExitStack() as started:
        yield start


@pytest.fixture
def trainer(tmp_path, monkeypatch):
    """Puts stand_in_trainer.py in the place of geovec_train for new processes."""
    control = tmp_path / "control"
    (control / "geovec_train").mkdir(parents=True)
    (control / "geovec_train" / "__init__.py").touch()
    shutil.copy(Path(__file__).with_name("stand_in_trainer.py"), control / "geovec_train" / "__main__.py")
    monkeypatch.setenv("PYTHONPATH", str(control))
    monkeypatch.setenv("STAND_IN_CONTROL", str(control))
    return SimpleNamespace(
        given=control / "given",
        run=lambda: json.loads((control / "run.json").read_text()),
        end=lambda how="well": (control / f"end-{how}").touch(),
    )


@pytest.fixture(scope="session")
def untrained_checkpoint(tmp_path_factory):
    import torch

    from geovec.model.backbone.adapters import load_backbone
    from geovec.model.checkpoint import Description, save_checkpoint
    from geovec.model.config import ModelConfig
    from geovec.model.download import backbone_checksum
    from geovec.model.vlm import GeoVecVLM

    def save(settings, seed=0):
        torch.manual_seed(seed)
        config, folder = ModelConfig(**settings), tmp_path_factory.mktemp("checkpoint")
        model = GeoVecVLM(config, load_backbone(config, torch.float32))
        checksum = backbone_checksum(model.backbone.folder)
        description = Description(model=config, backbone_checksum=checksum, recipe={}, training_regions=[], scores={})
        save_checkpoint(model, description, folder)
        return folder

    return save


@pytest.fixture(scope="session")
def tiny_checkpoints(untrained_checkpoint, tiny_settings):
    """Two of one tiny model."""
    return [untrained_checkpoint(tiny_settings(), seed) for seed in (0, 1)]
