"""A stand-in for an OpenAI-compatible server, on loopback. It keeps what it is sent, and replies as a test says."""

import json
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

QUESTION = "Parcels that A is 35 m or so off"
TO_A = {"kind": "distance", "to": {"source": "selection", "letters": ["A"]}}
NEAR_A = {
    "subject": {"where": [{"kind": "compare", "measure": TO_A, "op": "<=", "value": {"value": 35, "unit": "m"}}]},
    "output": {"kind": "list"},
}


def completion(content, finish_reason="stop"):
    return json.dumps({"choices": [{"message": {"content": content}, "finish_reason": finish_reason}]}).encode()


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        self.server.requests.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
        self.server.keys.append(self.headers["Authorization"])
        with suppress(ConnectionError):
            self.server.reply(self)

    def send(self, body, status=200, **headers):
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


class ChatServer(ThreadingHTTPServer):
    """`reply` is called with each request's handler."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.requests, self.keys, self.released = [], [], threading.Event()
        self.writes(NEAR_A)

    def writes(self, query):
        self.reply = lambda handler: handler.send(completion(json.dumps({"query": query})))

    def hangs(self):
        self.reply = lambda _: self.released.wait()

    @property
    def sent(self):
        return json.dumps(self.requests, ensure_ascii=False)


@contextmanager
def chat_server():
    with ChatServer() as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield server
        finally:
            server.released.set()
            server.shutdown()
