"""Set-up with real venv and pip, and tiny stand-ins for what is large. `make screenshots` sets up the real thing."""

import hashlib
import io
import os
import tarfile
import threading
import zipfile
from collections import defaultdict
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from plugin.backend import installer, own_python
from plugin.backend.connection import Connection
from plugin.backend.installer import Installation, torch_arguments

FETCH = """import os, pathlib, signal, sys
if sys.argv[1] == "backbone" and pathlib.Path(os.environ["KILL_THE_DOWNLOAD"]).exists():
    print("12%", flush=True)
    os.kill(os.getpid(), signal.SIGKILL)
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
        monkeypatch.setattr(installer, "installed_pythons", lambda _: [])
        monkeypatch.setattr(own_python, "ARCHIVE", f"http://127.0.0.1:{server.server_port}/{{target}}.tar.gz")
        monkeypatch.setattr(own_python, "SHA256", defaultdict(hashlib.sha256(server.archive).hexdigest))
        threading.Thread(target=server.serve_forever).start()
        yield server
        server.shutdown()


@pytest.fixture
def fresh(releases, tmp_path, monkeypatch):
    modules = {"geovec/server/fetch.py": FETCH, "geovec/server/app.py": "", "geovec/model/answerer.py": ""}
    write_wheel(tmp_path / "geovec-1-py3-none-any.whl", modules)
    write_wheel(tmp_path / f"{installer.CPU_TORCH.replace('==', '-')}-py3-none-any.whl", {})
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


def test_pytorchs_own_index_is_named_only_where_pips_lacks_the_right_build():
    assert torch_arguments("linux", False, [])[-1].endswith("/cpu")
    assert "/cu" in torch_arguments("win32", True, [])[-1]
    assert torch_arguments("linux", True, []) == ["torch"]
    assert torch_arguments("linux", False, ["global.index-url='https://mirror.invalid'"]) == [installer.CPU_TORCH]
