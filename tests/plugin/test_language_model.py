"""The language model, from its settings to a confirmed answer, through the backend that the plugin starts."""

import os
import zipfile

import pytest
from chat_server import QUESTION, chat_server
from plugin.backend.connection import Connection
from plugin.backend.diagnostics import diagnostics
from plugin.backend.installation import Installation
from plugin.backend.language_model import LanguageModelSettings
from plugin.settings.dialog import SettingsDialog
from qgis.core import QgsApplication, QgsSettings

KEY = "sk-a-key-for-the-tests"
NEVER_SURE = """
import sys
from geovec.cli import main
from geovec.query.reader import Reader
from geovec.query.reader.refusals import NOT_UNDERSTOOD
Reader.load = lambda **_: Reader
Reader.read = lambda *_: NOT_UNDERSTOOD
Reader.is_at_odds = lambda *_: False
del sys.argv[1:3]
main()
"""


@pytest.fixture
def chat():
    with chat_server() as server:
        yield server


@pytest.fixture
def connection(tmp_path, monkeypatch):
    """Its reader is never sure, whatever the shipped weights would say."""
    python = tmp_path / "python"
    python.write_text(f'#!/bin/sh\nexec "{os.environ["GEOVEC_PYTHON"]}" -c "{NEVER_SURE}" "$@"\n')
    python.chmod(0o755)
    monkeypatch.setenv("GEOVEC_PYTHON", str(python))
    assert QgsApplication.authManager().setMasterPassword("for the tests", True)
    connection = Connection(Installation(tmp_path / "backend"))
    yield connection
    connection.local.stop()
    LanguageModelSettings().save()


@pytest.fixture
def set_up(dock):
    def set_up(url, key=""):
        dialog = SettingsDialog(dock.session, dock)
        page = dialog.language_model
        page.on.setChecked(bool(url))
        page.url.setText(url)
        page.name.setText("small")
        page.key.setText(key)
        dialog.accept()
        return page.outcome.text()

    return set_up


def test_from_the_settings_to_a_confirmed_answer(chat, dock, street, select, ask, set_up, project, tmp_path):
    select(dock, street, 1)
    assert not ask(dock, QUESTION).choices
    set_up(chat.url, KEY)
    asked = ask(dock, QUESTION + ", by Quill or Marrow")
    assert (asked.status, chat.keys) == ("unclear", [f"Bearer {KEY}"])
    assert "Quillfeather" not in chat.sent
    assert "Marrowby" not in chat.sent
    dock.session.choose(asked.choices[0])
    assert ask(dock, None).features == [2, 3]

    assert project.write(str(tmp_path / "town.qgz"))
    with zipfile.ZipFile(tmp_path / "town.qgz") as saved:
        written = b"".join(map(saved.read, saved.namelist())).decode("latin-1")
    assert chat.url not in written
    connection, settings = dock.session.connection, QgsSettings()
    written += connection.installation.log.read_text() + diagnostics(connection.installation, connection.environment())
    assert KEY not in written + str([settings.value(name) for name in settings.allKeys()])


def test_a_stored_key_goes_to_no_other_address(chat, set_up):
    set_up(chat.url, KEY)
    set_up(chat.url)
    stored = LanguageModelSettings.load()
    assert KEY in stored.variables().values()
    set_up(f"{chat.url}/other")
    assert KEY not in LanguageModelSettings.load().variables().values()
    assert stored.authcfg not in QgsApplication.authManager().configIds()


def test_an_address_that_the_backend_would_refuse_is_not_kept(set_up):
    assert "give one such as" in set_up("localhost:11434")
    assert LanguageModelSettings.load().url == ""
