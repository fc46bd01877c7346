"""What the model is sent by a backend that holds all the data, and by a shared server."""

import json
import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest
import uvicorn
from chat_server import QUESTION, chat_server, completion
from recorder import PINS, SECRETS

from geovec.answer import Project
from geovec.answer.language_model import LanguageModel
from geovec.query.catalogue import Term
from geovec.query.reader.language_model.endpoint import MAX_OPEN_REQUESTS
from geovec.query.schema import Query
from geovec.server.app import create_app
from geovec.server.client import RemoteBackend
from geovec.server.limits import Limits
from geovec.server.models import Models
from geovec.server.storage import Storage

TOKEN = "a-token-for-the-tests"
FRIENDLY = Term(word="friendly", layer="parcels", field="owner", values=["Withers", "Bigelow"])


@pytest.fixture
def server(reader, chat, tmp_path, monkeypatch):
    monkeypatch.setenv("no_proxy", "*")
    models = Models(None, LanguageModel(chat.url, "small", key="the-servers-key"))
    app = create_app({TOKEN: "analyst"}, models, Storage(tmp_path), Limits())
    running = uvicorn.Server(uvicorn.Config(app, log_config=None, ws="none"))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        thread = threading.Thread(target=running.run, args=([listener],))
        thread.start()
        yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        running.should_exit = True
        thread.join()


@pytest.fixture(params=["local", "shared"])
def backend(request, reader, chat):
    if request.param == "local":
        return {"language_model": LanguageModel(chat.url, "small")}
    return {"backend": RemoteBackend(request.getfixturevalue("server"), TOKEN)}


def leaked(chat):
    return {secret for secret in SECRETS if secret.lower() in chat.sent.lower()}


def copies(chat, subject):
    """Plays a model that makes its query's subject from what it was told."""

    def reply(handler):
        told = json.loads(chat.requests[-1]["messages"][-1]["content"])
        handler.send(completion(json.dumps({"query": {"subject": subject(told)}})))

    chat.reply = reply


def holding(field, values):
    return {"where": [{"kind": "field_is", "field": field, "values": values}]}


def test_categories_and_public_places_go_and_private_values_do_not(town, backend, chat):
    project = Project(town, terms=[FRIENDLY], **backend)
    project.ask("Which parcels within 300 ft border A, or customers, or are big?", [1])  # Near Withers and Borden.
    assert leaked(chat) == set()
    assert "orchard" in chat.sent
    assert "Hilltop Academy" in chat.sent


def test_a_term_for_private_values_goes_as_marks_and_still_works(town, backend, chat):
    copies(chat, lambda told: holding("owner", told["data"]["terms"][0]["values"]))
    project = Project(town, terms=[FRIENDLY], **backend)
    choice = project.ask("the friendly lots").choices[-1]
    assert leaked(chat) == set()
    assert "“Withers”" in choice.label
    assert project.ask(choice.query).features == [1, 4]


def test_a_named_parcel_goes_as_a_mark_and_still_works(town, backend, chat):
    copies(chat, lambda told: holding("address", told["data"]["named_parcels"][0]["fields"]["address"]))
    project = Project(town, **backend)
    choice = project.ask("show 7003 Juniper Ln").choices[-1]
    assert "Juniper Lane" not in chat.sent
    assert project.ask(choice.query).features == [3]


def test_the_previous_query_goes_without_its_values_or_ids(town, backend, chat):
    copies(chat, lambda told: told["previous"]["subject"])
    previous = Query(subject={"ids": [PINS[4]], **holding("owner", ["Quillfeather"])})
    project = Project(town, id_field="pin", **backend)
    choice = project.ask("the same again", after=previous).choices[-1]
    assert leaked(chat) == set()
    assert project.ask(choice.query).features == [PINS[4]]


def test_a_client_learns_the_models_host_and_cannot_choose_another(town, server, chat):
    request = {"question": QUESTION, "catalogue": Project(town).workspace([1]).catalogue().model_dump(mode="json")}
    with httpx.Client(base_url=f"{server}/v1/", headers={"Authorization": f"Bearer {TOKEN}"}, timeout=60) as client:
        status = client.get("status")
        assert status.json()["language_model"] == "127.0.0.1"
        assert "the-servers-key" not in status.text
        with chat_server() as own:
            assert client.post("read", json=request | {"language_model_url": own.url}).status_code == 422
            assert client.post("read", json=request, params={"language_model_url": own.url}).is_success
        assert (own.requests, chat.keys) == ([], ["Bearer the-servers-key"])


def test_a_slow_model_holds_up_no_other_question(town, server, chat):
    def ask():
        return Project(town, backend=RemoteBackend(server, TOKEN)).ask(QUESTION, [1]).text

    chat.hangs()
    with ThreadPoolExecutor(MAX_OPEN_REQUESTS) as pool:
        waiting = [pool.submit(ask) for _ in range(MAX_OPEN_REQUESTS)]
        while len(chat.requests) < MAX_OPEN_REQUESTS and not any(one.done() for one in waiting):
            time.sleep(0.02)
        assert "is busy" in ask()
        chat.released.set()
    assert "is busy" not in ask()
