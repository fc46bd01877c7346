"""A real server on a loopback port of its own."""

import base64
import hashlib
import json
import socket
import threading
from types import SimpleNamespace

import httpx
import pytest
import shapely
import uvicorn
from pyproj import CRS

from geovec.errors import GeoVecError
from geovec.server.app import create_app
from geovec.server.limits import Limits
from geovec.server.models import Models

TOKENS = ("the-first-analysts-token", "the-second-analysts-token")
UTM = CRS.from_epsg(32632).to_wkt()
LARGEST = {
    "subject": {
        "source": "selection",
        "rank": {"by": {"kind": "shape", "name": "area"}, "order": "descending", "limit": 1},
    }
}


class HeldModels(Models):
    """Its model loads for as long as a test likes, and then fails as the test says."""

    def __init__(self):
        super().__init__()
        self.release = threading.Event()
        self.loads = 0
        self.failure = GeoVecError("The backbone is not here.")

    def answerer(self):
        self.loads += 1
        self.release.wait()
        raise self.failure


class Analyst(httpx.Client):
    def upload(self, content):
        digest = hashlib.sha256(content).hexdigest()
        self.put(f"uploads/{digest}", content=content).raise_for_status()
        return digest

    def question(self, widths=(20, 30), crs=UTM):
        """Uploads a row of lots, and gives the request that asks which is the largest."""
        lots = [shapely.box(500_000 + 100 * n, 5e6, 500_000 + 100 * n + w, 5e6 + 20) for n, w in enumerate(widths)]
        page = {"ids": list(range(len(lots))), "wkb": [base64.b64encode(lot.wkb).decode() for lot in lots]}
        layer = {"name": "lots", "crs": crs, "pages": [self.upload(json.dumps(page).encode())]}
        return {"query": LARGEST, "layers": [layer], "parcels": "lots", "selection": [["lots", n] for n in page["ids"]]}

    def start_job(self, **more):
        return self.post("jobs", json={**self.question(), "question": "Which is larger?", **more})

    def finished(self, job):
        while (reply := self.get(f"jobs/{job}").raise_for_status().json())["state"] != "done":
            threading.Event().wait(0.01)
        return reply["answer"]


@pytest.fixture
def limits():
    return Limits(request_bytes=1 << 20, upload_bytes=2 << 20, layer_bytes=2 << 20, queued_jobs=3)


@pytest.fixture
def server(limits):
    models = HeldModels()
    listener = socket.create_server(("127.0.0.1", 0))
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    running = uvicorn.Server(uvicorn.Config(create_app(TOKENS, models, limits), log_level="critical", ws="none"))
    thread = threading.Thread(target=running.run, args=([listener],))
    thread.start()
    port = listener.getsockname()[1]
    yield SimpleNamespace(url=f"http://127.0.0.1:{port}", port=port, models=models, tokens=TOKENS)
    models.release.set()
    running.should_exit = True
    thread.join()


def _analyst(server, token):
    return Analyst(
        base_url=f"{server.url}/v1/", headers={"Authorization": f"Bearer {token}"}, timeout=120, trust_env=False
    )


@pytest.fixture
def analyst(server):
    with _analyst(server, TOKENS[0]) as client:
        yield client


@pytest.fixture
def colleague(server):
    with _analyst(server, TOKENS[1]) as client:
        yield client
