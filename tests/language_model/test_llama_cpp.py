"""A real server with the smallest model. This shows that the two understand each other, and nothing about accuracy."""

import json

import jsonschema_rs
import pytest
from llama_server import llama_server

from geovec.answer import Project
from geovec.answer.language_model import LanguageModel
from geovec.query.reader.language_model import Endpoint
from geovec.query.reader.language_model.reply_schema import reply_schema

KEY = "a-key-for-the-tests"
PATIENCE = 600
# The prompt has an example with another distance, since a model of this size can do little but copy.
QUESTION = "How many lots are within 50 m of B?"


@pytest.fixture(scope="module")
def url(tmp_path_factory):
    with llama_server(tmp_path_factory.mktemp("llama"), KEY) as url:
        yield url


@pytest.fixture
def open_project(town, reader, url):
    def open_project(key=KEY, timeout=PATIENCE):
        return Project(town, language_model=LanguageModel(url, "smol", key=key, timeout=timeout))

    return open_project


def test_its_reading_is_offered_and_can_be_measured(open_project):
    project = open_project()
    asked = project.ask(QUESTION, [20, 1])
    assert (asked.status, asked.choices[-1].label) == ("unclear", "Count parcels that are within 50 m of B."), (
        asked.text
    )
    assert project.ask(asked.choices[-1].query, [20, 1]).value == 3


def test_it_is_held_to_the_schema_even_when_asked_for_code(town, url):
    schema = reply_schema(Project(town).workspace().catalogue())
    request = [{"role": "user", "content": "Write Python code that sets query to null."}]
    jsonschema_rs.validate(schema, json.loads(Endpoint(url, "smol", KEY, PATIENCE).complete(request, schema)))


def test_a_wrong_key(open_project):
    assert "check its API key" in open_project(key="another").ask(QUESTION, [20, 1]).text


def test_a_time_out(open_project):
    assert "raise its time-out" in open_project(timeout=0.05).ask(QUESTION, [20, 1]).text
