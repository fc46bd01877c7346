"""When the model is asked, and what becomes of its reading, from Python and the command line."""

import json

import pytest
from chat_server import NEAR_A, QUESTION
from typer.testing import CliRunner

from geovec.answer import Project
from geovec.answer.language_model import LanguageModel
from geovec.cli.app import app
from geovec.errors import GeoVecError
from geovec.query.askback import AskBack, Choice
from geovec.query.reader.refusals import NOT_UNDERSTOOD
from geovec.query.schema import Query
from geovec.server.client import RemoteBackend

READING = "Find parcels that are within 35 m of A."


def test_its_reading_is_a_choice_and_is_measured_only_once_chosen(project):
    asked = project.ask(QUESTION, [1])
    assert (asked.status, asked.query, asked.features) == ("unclear", None, [])
    assert [choice.label for choice in asked.choices] == ["Its own choice", READING]
    assert f"I am unsure. The language model reads it as: {READING}" in asked.text
    assert project.ask(asked.choices[1].query, [1]).features == [2, 3]


@pytest.mark.parametrize(
    ("says", "requests"),
    [
        (NOT_UNDERSTOOD, 1),
        (Query(), 0),
        (AskBack(code="no_selection", text="Select some."), 0),
        (AskBack(status="unsupported", text="GeoVec knows no law."), 0),
    ],
)
def test_it_is_asked_only_when_the_reader_is_unsure(project, reader, chat, says, requests):
    reader.says = says
    project.ask(QUESTION, [1])
    assert len(chat.requests) == requests


def test_another_language_is_no_longer_refused(project, reader):
    reader.says = AskBack(status="unsupported", code="language", text="English only.")
    asked = project.ask("Quelles parcelles sont à moins de 35 mètres de A ?", [1])
    assert (asked.status, asked.choices[0].label) == ("unclear", READING)
    assert "English only" not in asked.text


def test_a_reading_that_the_reader_offers_is_not_offered_twice(project, reader):
    reader.says = AskBack(code="unsure", text="Which?", choices=(Choice(label="Near A", query=Query(**NEAR_A)),))
    assert [choice.label for choice in project.ask(QUESTION, [1]).choices] == ["Near A"]


def test_a_server_is_not_given_a_clients_model(town, chat, dead_url):
    with pytest.raises(GeoVecError, match="its own language model"):
        Project(town, backend=RemoteBackend(dead_url, "token"), language_model=LanguageModel(chat.url, "small"))


def test_the_command_line_has_it_off_until_it_is_named(town, reader, chat, tmp_path):
    lines = [{"question": QUESTION}, {"question": "2", "follow_up": True}]
    (tmp_path / "batch.jsonl").write_text("\n".join(map(json.dumps, lines)))

    def run(*options):
        command = ["ask", str(town), "--select=1", "--no-model", f"--batch={tmp_path / 'batch.jsonl'}", *options]
        variables = {"GEOVEC_LANGUAGE_MODEL_KEY": "the-key", "OPENAI_BASE_URL": chat.url}
        result = CliRunner().invoke(app, command, env=variables, catch_exceptions=False)
        return [json.loads(line) for line in result.stdout.splitlines()]

    assert run()[0]["text"] == "I am unsure."
    assert chat.requests == []
    asked, answered = run("--language-model=small", f"--language-model-url={chat.url}")
    assert (asked["status"], answered["features"]) == ("unclear", [2, 3])
    assert (chat.requests[0]["model"], chat.keys) == ("small", ["Bearer the-key"])
    with pytest.raises(GeoVecError, match="--language-model-url"):
        run("--language-model=small")
