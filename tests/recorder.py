"""A relay that keeps every byte on its way to a server, and a made-up town's private values to look for in them."""

import socket
import socketserver
import threading
from contextlib import contextmanager, suppress
from select import select

# One owner holds most lots, and the others begin like the words of a question.
OWNERS = ["Withers", "Borden", "Parcells", "Bigelow", "Quillfeather", "Quillfeather", *["Harbour Holdings"] * 14]
ADDRESSES = [f"{7001 + n} {'Juniper Lane' if n < 5 else 'Larkspur Road'}" for n in range(20)]
PHONES = [f"617-555-01{n:02}" for n in range(20)]
PINS = [f"90817263{n:04}" for n in range(20)]
PRICES = [7_654_000 + n for n in range(20)]
SECRETS = [*OWNERS, "Juniper", "Larkspur", "617-555", "90817263", "76540", "Okonkwo"]


class Recorder(socketserver.BaseRequestHandler):
    def handle(self):
        with socket.create_connection(("127.0.0.1", self.server.backend)) as backend, suppress(OSError):
            while data := (source := select([self.request, backend], [], [])[0][0]).recv(65536):
                if source is self.request:
                    self.server.sent += data
                (self.request if source is backend else backend).sendall(data)


@contextmanager
def recording(port):
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Recorder) as relay:
        relay.backend, relay.sent, relay.daemon_threads = port, b"", True
        relay.url = f"http://127.0.0.1:{relay.server_address[1]}"
        relay.leaked = lambda: {secret for secret in SECRETS if secret.lower().encode() in relay.sent.lower()}
        threading.Thread(target=relay.serve_forever, args=(0.02,), daemon=True).start()
        yield relay
        relay.shutdown()
