"""Set-up with real venv and pip, and tiny stand-ins for what is large. `make screenshots` sets up the real thing."""

import hashlib
import io
import os
import re
import tarfile
import threading
import zipfile
from collections import defaultdict
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from plugin.backend import installer, own_python, processes
from plugin.backend.computer import Computer
from plugin.backend.connection import Connection
from plugin.backend.installation import Installation
from plugin.settings.backend_page import BackendPage
from qgis.PyQt.QtWidgets import QApplication

FETCH = """import os, pathlib, signal, sys
if sys.argv[1] == "backbone" and pathlib.Path(os.environ["KILL_THE_DOWNLOAD"]).exists():
    print("12%", flush=True)
    os.kill(os.getpid(), signal.SIGKILL)
"""
SOCKS = """PROXY_TYPE_SOCKS5 = 2
class ProxyError(OSError): pass
def create_connection(*_, **__): raise ConnectionRefusedError
"""


def write_wheel(path, modules):
    name, version = path.name.split("-")[:2]
    with zipfile.ZipFile(path, "w") as wheel:
        for module, source in modules.items():
            wheel.writestr(module, source)
        info = f"{name}-{version}.dist-info"
        wheel.writestr(f"{info}/METADATA", f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n")
        wheel.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
        wheel.writestr(f"{info}/RECORD", "")


def checksum(content):
    return f"sha256:{hashlib.sha256(content).hexdigest()}"


def python_archive():
    """Laid out as python-build-standalone's, round a script that runs the backend's Python."""
    script, stream = f'#!/bin/sh\nexec "{os.environ["GEOVEC_PYTHON"]}" "$@"\n'.encode(), io.BytesIO()
    member = tarfile.TarInfo("python/bin/python3")
    member.size, member.mode = len(script), 0o755
    with tarfile.open(fileobj=stream, mode="w:gz") as archive:
        archive.addfile(member, io.BytesIO(script))
    return stream.getvalue()


class Releases(BaseHTTPRequestHandler):
    """Redirects to the file, as GitHub does, and sends `content` as though it were the whole archive."""

    def do_GET(self):
        self.server.requested = True
        self.send_response(200 if self.path == "/file" else 302)
        self.send_header("Location", "/file")
        self.send_header("Content-Length", str(len(self.server.archive) if self.path == "/file" else 0))
        self.end_headers()
        if self.path == "/file":
            self.wfile.write(self.server.content)


@pytest.fixture
def releases(monkeypatch):
    """A computer with no Python, and a server of our own from which set-up fetches one."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Releases) as server:
        server.archive = server.content = python_archive()
        server.requested = False
        monkeypatch.setattr(installer, "installed_pythons", lambda _: [])
        monkeypatch.setattr(own_python, "ARCHIVE", f"http://127.0.0.1:{server.server_port}/{{target}}.tar.gz")
        monkeypatch.setattr(own_python, "CHECKSUMS", defaultdict(lambda: checksum(server.archive)))
        threading.Thread(target=server.serve_forever).start()
        yield server
        server.shutdown()


@pytest.fixture
def fresh(releases, tmp_path, monkeypatch):
    modules = {"geovec/server/fetch.py": FETCH, "geovec/server/app.py": "", "geovec/model/answerer.py": ""}
    write_wheel(tmp_path / "geovec-1-py3-none-any.whl", modules)
    write_wheel(tmp_path / f"{installer.TORCH.replace('==', '-')}-py3-none-any.whl", {})
    write_wheel(socks := tmp_path / "PySocks-1-py3-none-any.whl", {"socks.py": SOCKS})
    monkeypatch.setattr(installer, "PYSOCKS", socks.as_uri())
    monkeypatch.setattr(installer, "PYSOCKS_CHECKSUM", checksum(socks.read_bytes()))
    monkeypatch.setattr(installer, "GPU_QUERY", ["false"])
    monkeypatch.delenv("GEOVEC_PYTHON")
    pip = {"PIP_CONFIG_FILE": os.devnull, "PIP_NO_INDEX": "1", "PIP_FIND_LINKS": str(tmp_path)}
    for name, value in {**pip, "KILL_THE_DOWNLOAD": str(tmp_path / "kill")}.items():
        monkeypatch.setenv(name, value)
    return Connection(Installation(tmp_path / "home", tmp_path))


@pytest.fixture
def set_up(open_dock, fresh, until):
    """Presses the button, and gives what the box says at the end; None if it has gone."""

    def set_up():
        set_up.box.install()
        until(lambda: not set_up.box.running)
        return set_up.box.message.text() if set_up.box.isVisible() else None

    set_up.box = open_dock(fresh).setup
    return set_up


def test_a_python_that_is_cut_short_or_altered_is_not_used(set_up, releases, fresh):
    releases.content = releases.archive[:50]
    assert "Fetching Python failed" in set_up()
    releases.content = releases.archive[::-1]
    assert "damaged or altered" in set_up()
    assert not own_python.own_python(fresh.installation.folder).exists()


def test_one_button_brings_python_and_recovers_from_a_cancel_a_kill_and_damage(set_up, fresh, until, tmp_path):
    box = set_up.box
    assert box.isVisible()
    box.start.click()
    until(lambda: "Making a Python environment" in box.message.text())
    box.cancel.click()
    assert "cancelled" in box.message.text()
    assert own_python.own_python(fresh.installation.folder).exists()
    assert fresh.needs_setup

    (tmp_path / "kill").touch()
    assert "Fetching the vision-language model failed (it was stopped)" in set_up()
    assert not fresh.needs_setup  # Measured answers do not wait for the backbone.

    (tmp_path / "kill").unlink()
    installed = next(tmp_path.rglob("answerer.py"))
    installed.write_text("kept = True")
    assert set_up() is None
    assert installed.read_text() == "kept = True"

    installed.write_text("broken(")
    assert set_up() is None
    assert installed.read_text() == ""
    (tmp_path / "geovec-1-py3-none-any.whl").rename(tmp_path / "geovec-2-py3-none-any.whl")
    assert not Installation(tmp_path / "home", tmp_path).ready


def test_a_computer_that_cannot_run_pytorch_is_told_before_any_download(open_dock, fresh, releases, until, monkeypatch):
    monkeypatch.setattr(Computer, "detect", lambda: Computer("Darwin", "x86_64", "23.6.0"))
    box = open_dock(fresh).setup
    assert "Intel Macs" in box.message.text()
    box.install()
    until(lambda: not box.running)
    assert "Intel Macs" in box.message.text()
    assert not releases.requested
    assert not fresh.installation.folder.exists()


def test_a_disk_with_too_little_room_is_named_before_any_download(set_up, releases, monkeypatch):
    monkeypatch.setattr(installer, "free_gigabytes", lambda _: 0.3)
    assert re.search(r"needs 2 GB in .*home, and 0.3 GB is free", set_up())
    assert not releases.requested


def test_a_failure_names_its_cause_and_its_diagnostics_hold_no_secret(set_up, fresh, closed_port, monkeypatch):
    """pip fails at a SOCKS proxy that is down, which it can try only once set-up has brought it PySocks."""
    monkeypatch.delenv("PIP_NO_INDEX")
    monkeypatch.delenv("PIP_FIND_LINKS")
    secrets = {
        "https_proxy": f"socks5h://clerk:pass%20word@127.0.0.1:{closed_port}",
        "PIP_INDEX_URL": f"https://index-token@127.0.0.1:{closed_port}/simple",
        "HF_TOKEN": "office-token",
    }
    for name, value in {**secrets, "PIP_RETRIES": "1", "no_proxy": "", "NO_PROXY": ""}.items():
        monkeypatch.setenv(name, value)
    monkeypatch.setattr(processes, "proxy_variables", dict)
    assert not set_up.box.diagnostics.isVisible()
    assert set_up().startswith("Installing PyTorch failed. The proxy does not answer")

    fresh.installation.log.write_text(
        "Token: one-token\n  File \"layer.py\", line 7, in row_of\nKeyError: 'Jane Roe'\nImportError: office-token"
    )
    set_up.box.diagnostics.click()
    copied = QApplication.clipboard().text()
    told = ("geovec-1-py3", "glibc", "Proxy: socks5h", "HF_TOKEN", "No matching distribution", "layer.py", "KeyError")
    assert [part for part in told if part not in copied] == []
    private = ("clerk", "pass word", "pass%20word", "-token", "Jane Roe", str(Path.home()))
    assert [part for part in private if part in copied + fresh.installation.setup_log.read_text()] == []


def test_the_chosen_device_reaches_the_backend(dock):
    page = BackendPage(dock.session.connection)
    page.device.setCurrentText("CPU")
    page.apply()
    assert dock.session.connection.environment()["GEOVEC_DEVICE"] == "cpu"
    assert BackendPage(dock.session.connection).device.currentText() == "CPU"
