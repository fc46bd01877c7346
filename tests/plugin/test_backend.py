"""The local backend's life, its set-up, and a remote one."""

import os
import socket
import subprocess
import sys
import uuid
import zipfile

import pytest
from plugin.backend import installer
from plugin.backend.connection import BackendSettings, Connection
from plugin.backend.installer import Installation
from plugin.backend.processes import child_environment
from plugin.settings.dialog import SettingsDialog
from qgis.core import QgsApplication, QgsAuthCertUtils, QgsNetworkAccessManager, QgsSettings
from qgis.PyQt.QtNetwork import QNetworkProxy


@pytest.fixture
def closed_port():
    """A port that we hold, and on which nothing listens."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield held.getsockname()[1]


def test_a_crashed_backend_is_restarted_by_the_next_question(dock, connection, street, ask, queries):
    assert len(ask(dock, queries.where())["features"]) == 5
    connection.local.process.kill()
    connection.local.process.wait()
    assert len(ask(dock, queries.where())["features"]) == 5


def test_a_backend_killed_under_the_model_leaves_the_measured_answer(dock, connection, street, select, ask, queries):
    select(dock, street, 1, 2)
    dock.session.answered.connect(connection.local.stop)
    assert ask(dock, queries.largest())["features"] == [2]
    assert "ask again to restart it" in dock.history.cards[0].record.answer["notes"][-1]


def test_a_backend_that_cannot_start_is_explained(open_dock, street, ask, tmp_path, monkeypatch):
    monkeypatch.setenv("GEOVEC_PYTHON", sys.executable)  # QGIS's Python has no backend.
    dock = open_dock(Connection(Installation(tmp_path)))
    assert ask(dock, "How big is A?") is None
    assert "No module named geovec" in dock.question.error.text()
    assert dock.question.input.text() == "How big is A?"


def test_the_proxy_serves_downloads_but_never_the_local_backend(dock, street, ask, queries, closed_port):
    manager = QgsNetworkAccessManager.instance()
    before = QNetworkProxy(manager.fallbackProxy())
    manager.setFallbackProxyAndExcludes(
        QNetworkProxy(QNetworkProxy.ProxyType.HttpProxy, "127.0.0.1", closed_port), [], []
    )
    try:
        assert child_environment()["HTTPS_PROXY"] == f"http://127.0.0.1:{closed_port}"
        assert ask(dock, queries.where())["status"] == "answered"
    finally:
        manager.setFallbackProxyAndExcludes(before, [], [])


def write_wheel(path, modules):
    name, version = path.name.split("-")[:2]
    with zipfile.ZipFile(path, "w") as wheel:
        for module, source in modules.items():
            wheel.writestr(module, source)
        info = f"{name}-{version}.dist-info"
        wheel.writestr(f"{info}/METADATA", f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n")
        wheel.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
        wheel.writestr(f"{info}/RECORD", "")


def test_set_up_is_cancelled_fails_and_is_repaired_by_one_button(open_dock, until, tmp_path, monkeypatch):
    """Real venv and pip, with two tiny wheels for the large ones. `make screenshots` sets up the real thing."""
    offline = tmp_path / "offline"
    fetch = f"import os, sys\nif sys.argv[1] == 'backbone' and os.path.exists({str(offline)!r}): sys.exit('No route.')"
    modules = {"geovec/server/fetch.py": fetch, "geovec/server/app.py": "", "geovec/model/answerer.py": ""}
    write_wheel(tmp_path / "geovec-1-py3-none-any.whl", modules)
    write_wheel(tmp_path / f"{installer.CPU_TORCH.replace('==', '-')}-py3-none-any.whl", {})
    monkeypatch.delenv("GEOVEC_PYTHON")
    for name, value in {"PIP_CONFIG_FILE": os.devnull, "PIP_NO_INDEX": "1", "PIP_FIND_LINKS": str(tmp_path)}.items():
        monkeypatch.setenv(name, value)
    connection = Connection(Installation(tmp_path / "home", tmp_path))
    setup = open_dock(connection).setup
    assert setup.isVisible()

    setup.start.click()
    until(lambda: "Step 1" in setup.message.text())
    setup.cancel.click()
    assert "cancelled" in setup.message.text()
    assert connection.needs_setup

    offline.touch()
    setup.start.click()
    until(lambda: not setup.running)
    assert "No route" in setup.message.text()
    assert not connection.needs_setup  # Measured answers do not wait for the backbone.

    offline.unlink()
    installed = next(tmp_path.rglob("answerer.py"))
    installed.write_text("kept = True")
    setup.start.click()
    until(lambda: not setup.running)
    assert not setup.isVisible()
    assert installed.read_text() == "kept = True"

    installed.write_text("broken(")
    setup.install()
    until(lambda: not setup.running)
    assert installed.read_text() == ""
    (tmp_path / "geovec-1-py3-none-any.whl").rename(tmp_path / "geovec-2-py3-none-any.whl")
    assert not Installation(tmp_path / "home", tmp_path).ready


@pytest.fixture
def settings(dock):
    dialog = SettingsDialog(dock.session, dock)
    dialog.backend.remote.setChecked(True)
    return dialog


@pytest.fixture
def try_connection(settings, until):
    def try_connection(url, token):
        page = settings.backend
        page.url.setText(url)
        page.token.setText(token)
        page.outcome.clear()
        page.test.click()
        until(lambda: page.outcome.text() not in ("", "Connecting…"))
        return page.outcome.text()

    return try_connection


def test_a_remote_backend_over_tls(dock, street, settings, try_connection, start_server, ask, queries, tmp_path):
    certificate, key = tmp_path / "certificate.pem", tmp_path / "key.pem"
    # The name is new each time, as the tests' QGIS profile keeps the certificates of earlier runs.
    make = f"openssl req -x509 -newkey rsa:2048 -nodes -subj /CN={uuid.uuid4()} -addext subjectAltName=IP:127.0.0.1"
    subprocess.run([*make.split(), "-out", certificate, "-keyout", key], check=True, capture_output=True)
    url, token = start_server("--certificate", certificate, "--key", key)
    assert "add its certificate" in try_connection(url, token)

    store = QgsApplication.authManager()
    assert store.setMasterPassword("for the tests", True)
    store.storeCertAuthority(QgsAuthCertUtils.certFromFile(str(certificate)))
    store.rebuildCaCertsCache()
    store.rebuildTrustedCaCertsCache()
    assert "does not know this token" in try_connection(url, "another-token-altogether")
    assert try_connection(url, token).startswith("Connected. Runs on 127.0.0.1")

    settings.accept()
    assert BackendSettings.load().url == url
    assert not any(token in str(QgsSettings().value(name)) for name in QgsSettings().allKeys())
    assert ask(dock, queries.where(queries.field_is("use", "shop")))["features"] == [3, 5]


def test_a_server_that_is_down_or_unencrypted(dock, street, try_connection, ask, closed_port):
    assert "https://" in try_connection("http://gpu.invalid:8765", "a-token")  # Refused before any request.
    assert "needs a token" in try_connection(f"http://127.0.0.1:{closed_port}", "")

    BackendSettings(url=f"http://127.0.0.1:{closed_port}").save()
    assert ask(dock, "How big is A?") is None
    assert "Cannot reach the GeoVec server" in dock.question.error.text()
    assert dock.question.input.text() == "How big is A?"
