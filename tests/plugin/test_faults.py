"""Each fault ends in a clear message, and the next try works."""

import contextlib
import socket
import socketserver
import threading
from select import select as readable

import pytest
from plugin.backend.client import Client
from plugin.backend.connection import BackendSettings
from qgis.core import QgsApplication

STOPPED = "backend stopped: try again"


@pytest.fixture
def during(monkeypatch):
    """Does something once, as soon as a request of this kind has been handed to the network."""
    pending, send = {}, Client._send

    def spy(self, method, path, body):
        reply = send(self, method, path, body)
        pending.pop(f"{method} {path.partition('/')[0]}", lambda: None)()
        return reply

    monkeypatch.setattr(Client, "_send", spy)
    return pending.__setitem__


def test_the_backend_is_killed(dock, connection, street, select, ask, queries, during, until):
    def kill():
        connection.local.process.kill()
        connection.local.process.wait()

    until(lambda: "Runs on" in dock.footer.backend.text())
    kill()
    assert len(ask(dock, queries.where()).features) == 5

    for request, use, count in (("POST answer", "shop", 2), ("PUT uploads", "house", 3)):
        during(request, kill)
        street.dataProvider().changeAttributeValues({1: {0: request}})  # So that there is something new to upload.
        query = queries.where(
            queries.field_is("use", use), {"kind": "not", "condition": queries.field_is("lot_id", "?")}
        )
        assert ask(dock, query) is None
        assert STOPPED in dock.question.error.text()
        assert len(ask(dock, query).features) == count

    during("POST jobs", kill)
    select(dock, street, 1, 2)
    assert ask(dock, queries.largest()).features == [2]
    assert STOPPED in dock.history.cards[0].record.answer.notes[-1]


def test_a_training_whose_backend_is_killed(dock, connection, street, hold, until):
    train = dock.footer.training.train
    train.start.click()
    until(lambda: train.plot.losses)
    connection.local.process.kill()
    until(lambda: not train.running)
    assert STOPPED in train.status.text()
    hold.unlink()
    train.start.click()
    until(lambda: not train.running)
    assert train.status.text().startswith("Done")


@pytest.mark.parametrize("request_kind", ["POST read", "PUT uploads", "POST answer"])
def test_stop_ends_a_question(dock, street, ask, queries, during, request_kind):
    street.dataProvider().changeAttributeValues({1: {1: f"stopped at {request_kind}"}})
    shops = queries.where(queries.field_is("use", "shop"))
    during(request_kind, dock.question.stop.click)
    dock.session.ask("Stopped", shops)
    assert ask(dock, None) is None
    assert "Stopped" in dock.question.error.text()
    assert ask(dock, shops).features == [3, 5]
    assert len(dock.history.cards) == 1


class Relay(socketserver.BaseRequestHandler):
    """Passes bytes to and from the backend. While `cutting`, it hangs up in the middle of each reply."""

    def handle(self):
        with socket.create_connection(self.server.backend) as backend, contextlib.suppress(OSError):
            while True:
                source = readable([self.request, backend], [], [])[0][0]
                data, cut = source.recv(65536), source is backend and self.server.cutting
                (self.request if source is backend else backend).sendall(data[:-10] if cut else data)
                if cut or not data:
                    return


@pytest.fixture
def relay(start_server):
    url, token = start_server()
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Relay) as server:
        server.backend, server.cutting = ("127.0.0.1", int(url.rpartition(":")[2])), False
        server.daemon_threads = True
        threading.Thread(target=server.serve_forever).start()
        settings = BackendSettings(url=f"http://127.0.0.1:{server.server_address[1]}")
        assert QgsApplication.authManager().setMasterPassword("for the tests", True)
        settings.store_token(token)
        settings.save()
        yield server
        server.shutdown()


def test_the_connection_to_a_server_drops(relay, dock, street, ask, queries, during, hold, until):
    during("POST answer", lambda: setattr(relay, "cutting", True))
    assert ask(dock, queries.where()) is None
    assert "Cannot reach the GeoVec server" in dock.question.error.text()
    relay.cutting = False
    assert len(ask(dock, queries.where()).features) == 5

    train = dock.footer.training.train
    train.start.click()
    until(lambda: train.plot.losses)
    relay.cutting = True
    until(lambda: not train.running)
    assert "Cannot reach the GeoVec server" in train.status.text()
    relay.cutting = False
    dock.footer.train.click()  # The server has gone on, and the window finds the training again.
    until(lambda: "5 min left" in train.status.text())
    assert "It runs on 127.0.0.1" in train.disclosure.text()
    hold.unlink()
    until(lambda: dock.footer.training.checkpoints.list.count() == 2)
