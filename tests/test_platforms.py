"""What other platforms need of the backend, as far as a fake device, pipe or hub can show it."""

import json
import os
import socket
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import huggingface_hub
import pytest
import shapely
import torch
from geopandas import GeoDataFrame
from typer.testing import CliRunner

from geovec.cli.app import app
from geovec.errors import GeoVecError
from geovec.model import hardware
from geovec.model.download import DEFAULT_BACKBONE, fetch_backbone
from geovec.query.reader.network.base import fetch_base
from geovec_train.cli import app as training_app

CPU, GPU = torch.device("cpu"), torch.device("cuda")
NO_KERNEL = "CUDA error: no kernel image is available for execution on the device"


@pytest.fixture
def gpu(monkeypatch):
    """A GPU that computes on the CPU, unless it is given a `fault`."""
    ones = torch.ones

    def on_gpu(*shape, device):
        if on_gpu.fault:
            raise RuntimeError(f"{on_gpu.fault}\nFor debugging consider passing CUDA_LAUNCH_BLOCKING=1")
        return ones(*shape)

    on_gpu.fault, on_gpu.free = None, 2**33
    monkeypatch.setenv("GEOVEC_DEVICE", "auto")
    monkeypatch.setattr(torch, "ones", on_gpu)
    monkeypatch.setattr(torch.accelerator, "current_accelerator", lambda check_available: GPU)
    monkeypatch.setattr(torch.cuda, "mem_get_info", lambda _: (on_gpu.free, 2**33))
    hardware._gpu_fault.cache_clear()
    yield on_gpu
    hardware._gpu_fault.cache_clear()


@pytest.mark.parametrize(("choice", "device"), [("auto", GPU), ("gpu", GPU), ("cpu", CPU)])
def test_a_sound_gpu_is_used_unless_the_cpu_is_chosen(gpu, monkeypatch, choice, device):
    monkeypatch.setenv("GEOVEC_DEVICE", choice)
    assert hardware.best_device() == device


@pytest.mark.parametrize(("fault", "free", "cause"), [(NO_KERNEL, 2**33, "no kernel"), (None, 2**29, "only 512 MB")])
def test_a_gpu_that_cannot_run_gives_way_to_the_cpu(gpu, monkeypatch, caplog, fault, free, cause):
    gpu.fault, gpu.free = fault, free
    assert hardware.best_device() == CPU
    assert cause in caplog.text
    monkeypatch.setenv("GEOVEC_DEVICE", "gpu")
    with pytest.raises(GeoVecError, match=f"{cause}.*auto or cpu"):
        hardware.best_device()


@pytest.mark.parametrize(
    ("command", "arguments"),
    [
        (app, ["ask", "absent.gpkg", "Why?", "--device", "cpu"]),
        (app, ["serve", "--token", "short", "--device", "cpu"]),
        (training_app, ["--device", "cpu", "dataset", "--help"]),
    ],
)
def test_each_command_takes_the_device(gpu, command, arguments):
    CliRunner().invoke(command, arguments)
    assert hardware.best_device() == CPU


def test_a_pipe_that_lacks_a_character_gets_its_likeness(tmp_path):
    lots = GeoDataFrame(
        {"use": ["Café", "住宅 🏠"]}, geometry=shapely.box([5e5, 5e5 + 20], 0, [5e5 + 20, 5e5 + 50], 30)
    )
    lots.set_crs(32654).to_file(tmp_path / "lots.gpkg")
    command = [sys.executable, "-m", "geovec", "ask", "--no-model", tmp_path / "lots.gpkg", "Total area by use"]
    printed = subprocess.check_output(command, env=os.environ | {"PYTHONIOENCODING": "cp932"}).decode("cp932")
    assert all(part in printed for part in ("600.5 m2", "Cafe", r"住宅 \U0001f3e0"))


def test_nothing_reads_standard_input_while_the_parent_is_watched():
    script = """import os, time
from geovec.server.parent_watch import when_input_closes
when_input_closes(lambda: os._exit(7))
print(os.path.samestat(os.fstat(0), os.stat(os.devnull)), flush=True)
time.sleep(60)"""
    with subprocess.Popen([sys.executable, "-c", script], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as child:
        assert child.stdout.readline().strip() == b"True"
        assert child.poll() is None
    assert child.returncode == 7


@pytest.mark.parametrize("fetch", [fetch_backbone, fetch_base])
def test_a_model_is_fetched_at_a_fixed_commit(fetch, monkeypatch, tmp_path):
    revisions = []
    monkeypatch.delenv("GEOVEC_BACKBONE", raising=False)
    monkeypatch.setattr(huggingface_hub, "try_to_load_from_cache", lambda *_, revision: revisions.append(revision))
    monkeypatch.setattr(
        huggingface_hub, "snapshot_download", lambda _, revision, **__: revisions.append(revision) or tmp_path
    )
    with pytest.raises(GeoVecError, match="some of its files are missing"):
        fetch()
    assert revisions[0] == revisions[1]
    assert len(bytes.fromhex(revisions[0])) == 20


def test_a_model_needs_every_shard(tmp_path, monkeypatch):
    monkeypatch.setenv("GEOVEC_BACKBONE", str(tmp_path))
    shards = [f"model-0000{number}-of-00002.safetensors" for number in (1, 2)]
    for name in ("config.json", "tokenizer.json", "tokenizer_config.json", shards[0]):
        (tmp_path / name).touch()
    for _ in ("with no index", "with one"):
        with pytest.raises(GeoVecError, match="no complete model"):
            fetch_backbone()
        (tmp_path / "model.safetensors.index.json").write_text(json.dumps({"weight_map": dict(enumerate(shards))}))
    (tmp_path / shards[1]).touch()
    assert fetch_backbone() == tmp_path


class LockedProxy(BaseHTTPRequestHandler):
    def do_CONNECT(self):
        self.send_error(407)


@pytest.mark.parametrize(("scheme", "cause"), [("http", "407 Proxy Authentication"), ("socks5h", "refused")])
def test_a_failed_download_names_its_cause_and_no_password(tmp_path, scheme, cause):
    with ThreadingHTTPServer(("127.0.0.1", 0), LockedProxy) as proxy, socket.socket() as closed:
        threading.Thread(target=proxy.serve_forever, daemon=True).start()
        closed.bind(("127.0.0.1", 0))
        port = proxy.server_port if scheme == "http" else closed.getsockname()[1]
        environment = {
            "HF_HUB_CACHE": str(tmp_path),
            "HF_ENDPOINT": f"https://127.0.0.1:{closed.getsockname()[1]}",
            "HTTPS_PROXY": f"{scheme}://clerk:hunter2@127.0.0.1:{port}",
        }
        no_waits = "import time; time.sleep = lambda _: None"
        script = f"{no_waits}; from geovec.model.download import fetch_backbone; fetch_backbone()"
        done = subprocess.run([sys.executable, "-c", script], env=environment, capture_output=True, text=True)
        proxy.shutdown()
    message = done.stderr.splitlines()[-1]
    assert all(part in message for part in (DEFAULT_BACKBONE, cause, "GEOVEC_BACKBONE"))
    assert "hunter2" not in message
