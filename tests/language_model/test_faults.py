"""Time-outs, nonsense, dead servers and bad settings."""

import time

import pytest
from chat_server import QUESTION, chat_server, completion

from geovec.answer import Project
from geovec.answer.language_model import LanguageModel
from geovec.errors import GeoVecError

KEY = "sk-a-key-for-the-tests"


@pytest.fixture
def fallen_back(town, reader, caplog):
    """Asks, checks that the reader's own ask-back stands, and gives the sentence that was added to it."""
    caplog.set_level("DEBUG")

    def fallen_back(url, timeout=30):
        asked = Project(town, language_model=LanguageModel(url, "small", key=KEY, timeout=timeout)).ask(QUESTION, [1])
        assert (asked.status, asked.code, tuple(asked.choices)) == ("unclear", "unsure", reader.says.choices)
        assert asked.text.startswith(reader.says.text)
        assert KEY not in asked.text + caplog.text
        return asked.text

    return fallen_back


@pytest.mark.parametrize(
    ("status", "body", "remedy"),
    [
        (200, completion("import os; os.getcwd()"), "takes a JSON schema"),
        (200, completion(None), "takes a JSON schema"),
        (200, completion("[" * 100_000), "takes a JSON schema"),
        (200, completion('{"query": {"subject": {"wh', "length"), "did not finish"),
        (200, b"<html>Welcome</html>", "check its address"),
        (200, b'{"choices": []}', "check its address"),
        (200, completion("x" * 5_000_000), "check its address"),
        (400, b"", "context of 8,192 tokens"),
        (401, f"Incorrect key: {KEY}".encode(), "check its API key"),
        (404, b"", "check its name"),
        (503, b"", "see its server's log"),
    ],
    ids=lambda part: str(part)[:60],
)
def test_nonsense_and_refusals(fallen_back, chat, status, body, remedy):
    chat.reply = lambda handler: handler.send(body, status)
    assert remedy in fallen_back(chat.url)


def test_a_dead_server(fallen_back, dead_url):
    assert "cannot be reached; start its server" in fallen_back(dead_url)


def test_a_server_that_dies_in_mid_reply(fallen_back, chat):
    chat.reply = lambda handler: handler.send(b'{"cho', **{"Content-Length": "900"})
    assert "cannot be reached; start its server" in fallen_back(chat.url)


def test_a_silent_server(fallen_back, chat):
    chat.hangs()
    assert "within 0.2 s; raise its time-out" in fallen_back(chat.url, timeout=0.2)


def test_spaces_that_keep_the_line_open_do_not_extend_the_time_out(fallen_back, chat):
    def drip(handler):
        handler.send(b"")
        for _ in range(200):
            handler.wfile.write(b" ")
            time.sleep(0.05)

    chat.reply = drip
    assert "within 0.5 s; raise its time-out" in fallen_back(chat.url, timeout=0.5)


def test_a_redirect_is_not_followed(fallen_back, chat):
    with chat_server() as other:
        chat.reply = lambda handler: handler.send(b"", 307, Location=f"{other.url}/chat/completions")
        assert "HTTP 307" in fallen_back(chat.url)
        assert other.requests == []


def test_a_local_model_is_not_asked_through_the_offices_proxy(project, chat, monkeypatch):
    with chat_server() as proxy:
        monkeypatch.setenv("http_proxy", proxy.url.removesuffix("/v1"))
        monkeypatch.setenv("no_proxy", "")
        project.ask(QUESTION, [1])
        assert (len(chat.requests), proxy.requests) == (1, [])


@pytest.mark.parametrize(
    ("settings", "remedy"),
    [
        ({"url": "localhost:11434"}, "give one such as"),
        ({"url": "http://localhost:port/v1"}, "give one such as"),
        ({"url": "http://models.invalid/v1"}, "use an https:// address"),
        ({"url": f"http://me:{KEY}@localhost/v1"}, "give the API key on its own"),
        ({"name": ""}, "has no name"),
        ({"key": f"{KEY}\nmore"}, "copy it again"),
        ({"timeout": float("nan")}, "up to 600 seconds"),
    ],
)
def test_bad_settings_are_refused_at_once(dead_url, settings, remedy):
    with pytest.raises(GeoVecError, match=remedy) as refusal:
        LanguageModel(**{"url": dead_url, "name": "small"} | settings)
    assert KEY not in str(refusal.value)
