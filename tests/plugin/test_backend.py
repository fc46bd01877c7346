"""Reaching the local backend, and a remote one."""

import subprocess
import sys
import uuid

import pytest
from plugin.backend.connection import BackendSettings, Connection
from plugin.backend.installation import Installation
from plugin.backend.processes import child_environment
from plugin.settings.dialog import SettingsDialog
from qgis.core import QgsApplication, QgsAuthCertUtils, QgsNetworkAccessManager, QgsSettings
from qgis.PyQt.QtNetwork import QNetworkProxy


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
        assert ask(dock, queries.where()).status == "answered"
    finally:
        manager.setFallbackProxyAndExcludes(before, [], [])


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
    assert ask(dock, queries.where(queries.field_is("use", "shop"))).features == [3, 5]


def test_a_server_that_is_down_or_unencrypted(dock, street, try_connection, ask, closed_port):
    assert "https://" in try_connection("http://gpu.invalid:8765", "a-token")  # Refused before any request.
    assert "needs a token" in try_connection(f"http://127.0.0.1:{closed_port}", "")

    BackendSettings(url=f"http://127.0.0.1:{closed_port}").save()
    assert ask(dock, "How big is A?") is None
    assert "Cannot reach the GeoVec server" in dock.question.error.text()
    assert dock.question.input.text() == "How big is A?"
