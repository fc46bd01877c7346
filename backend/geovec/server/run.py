"""`geovec serve`."""

import os
import secrets
import socket
import sys
import threading
from pathlib import Path
from typing import Annotated

from typer import Option

from geovec.errors import GeoVecError
from geovec.server.access import LOOPBACK

MIN_TOKEN_LENGTH = 16


def serve(
    host: Annotated[str, Option(help="The address to listen on. Any but loopback needs a token.")] = "127.0.0.1",
    port: Annotated[int, Option(min=0, max=65535, help="0 takes any free port.")] = 8765,
    token: Annotated[str | None, Option(envvar="GEOVEC_TOKEN", help="By default, a random one.")] = None,
    tokens_file: Annotated[Path | None, Option(exists=True, dir_okay=False, help="One analyst's token a line.")] = None,
    certificate: Annotated[Path | None, Option(exists=True, dir_okay=False, help="A PEM chain, for TLS.")] = None,
    key: Annotated[Path | None, Option(exists=True, dir_okay=False, help="The certificate's private key.")] = None,
    checkpoint: Annotated[Path | None, Option(exists=True, help="In place of the shipped weights.")] = None,
    managed: Annotated[bool, Option(help="End when standard input closes, as the plugin's backend does.")] = False,
) -> None:
    """Run the backend that the QGIS plugin talks to. Its URL is printed on standard output."""
    if managed:
        threading.Thread(target=_end_with_parent, daemon=True).start()
    tokens = _given_tokens(token, tokens_file)
    if key and not certificate:
        raise GeoVecError("A --key alone does not turn TLS on; give its --certificate too.")
    if not tokens:
        if host not in LOOPBACK:
            raise GeoVecError(f"Other machines can reach {host}, so it needs a token; give --token or --tokens-file.")
        tokens = [secrets.token_urlsafe()]
        print(f"Token: {tokens[0]}", file=sys.stderr)
    listener = _listen(host, port)

    import uvicorn

    from geovec.server.app import create_app
    from geovec.server.models import Models

    app = create_app(tokens, Models(checkpoint))
    # A client that reuses a connection just as the server closes it loses its request, so idle ones are kept long.
    config = uvicorn.Config(
        app, ssl_certfile=certificate, ssl_keyfile=key, log_level="warning", ws="none", timeout_keep_alive=300
    )
    try:
        config.load()
    except OSError as error:
        raise GeoVecError(f"TLS cannot start ({error}); give a PEM --certificate and its --key.") from error
    name = f"[{host}]" if ":" in host else host
    print(f"{'https' if config.ssl else 'http'}://{name}:{listener.getsockname()[1]}", flush=True)
    uvicorn.Server(config).run([listener])


def _given_tokens(token: str | None, tokens_file: Path | None) -> list[str]:
    lines = tokens_file.read_text(encoding="utf-8-sig", errors="replace").splitlines() if tokens_file else []
    tokens = [found for line in lines if (found := line.partition("#")[0].strip())] + ([token] if token else [])
    if tokens_file and not tokens:
        raise GeoVecError(f"{tokens_file} is empty; write one token a line.")
    if any(len(found) < MIN_TOKEN_LENGTH or not all("!" <= letter <= "~" for letter in found) for found in tokens):
        raise GeoVecError(
            f"A token needs {MIN_TOKEN_LENGTH} or more ASCII characters and no spaces; make one with "
            "`openssl rand -hex 24`."
        )
    return tokens


def _listen(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise GeoVecError(
            f"GeoVec cannot listen on {host}:{port} ({error.strerror}); choose another --port."
        ) from error
    # Connections inherit this. Without it, each reply's body waits 40 ms for its headers to be acknowledged.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _end_with_parent() -> None:
    """The pipe closes however the parent ends. Nothing here is worth saving, so the exit is immediate."""
    while os.read(sys.stdin.fileno(), 1024):
        pass
    os._exit(0)
