"""`geovec serve`."""

import os
import secrets
import socket
import sys
from pathlib import Path
from typing import Annotated

from platformdirs import user_data_path
from typer import Option

from geovec.device_option import DeviceOption
from geovec.errors import GeoVecError
from geovec.language_model_options import (
    LanguageModelName,
    LanguageModelTimeout,
    LanguageModelUrl,
    chosen_language_model,
)
from geovec.rules.language_model import DEFAULT_TIMEOUT
from geovec.server.access import LOOPBACK, analyst_id
from geovec.server.parent_watch import when_input_closes

MIN_TOKEN_LENGTH = 16
OWNER = "owner"


def serve(
    host: Annotated[str, Option(help="The address to listen on. Any but loopback needs a token.")] = "127.0.0.1",
    port: Annotated[int, Option(min=0, max=65535, help="0 takes any free port.")] = 8765,
    token: Annotated[str | None, Option(envvar="GEOVEC_TOKEN", help="By default, a random one.")] = None,
    tokens_file: Annotated[Path | None, Option(exists=True, dir_okay=False, help="One analyst's token a line.")] = None,
    certificate: Annotated[Path | None, Option(exists=True, dir_okay=False, help="A PEM chain, for TLS.")] = None,
    key: Annotated[Path | None, Option(exists=True, dir_okay=False, help="The certificate's private key.")] = None,
    checkpoint: Annotated[Path | None, Option(exists=True, help="In place of the shipped weights.")] = None,
    device: DeviceOption = "auto",
    storage: Annotated[
        Path | None, Option(envvar="GEOVEC_STORAGE", file_okay=False, help="The folder for the analysts' checkpoints.")
    ] = None,
    language_model: LanguageModelName = None,
    language_model_url: LanguageModelUrl = None,
    language_model_timeout: LanguageModelTimeout = DEFAULT_TIMEOUT,
    managed: Annotated[bool, Option(help="End when standard input closes, as the plugin's backend does.")] = False,
) -> None:
    """Run the backend that the QGIS plugin talks to. Its URL is printed on standard output."""
    if managed:
        when_input_closes(lambda: os._exit(0))  # What is on disk is whole at every moment, so the exit is immediate.
    analysts = _analysts(token, tokens_file)
    if key and not certificate:
        raise GeoVecError("A --key alone does not turn TLS on; give its --certificate too.")
    if not analysts:
        if host not in LOOPBACK:
            raise GeoVecError(f"Other machines can reach {host}, so it needs a token; give --token or --tokens-file.")
        token = secrets.token_urlsafe()
        analysts = {token: OWNER}
        print(f"Token: {token}", file=sys.stderr)
    if checkpoint:
        from geovec.model.checkpoint import read_description

        read_description(checkpoint)
    fallback = chosen_language_model(language_model, language_model_url, language_model_timeout)
    listener = _listen(host, port)

    import uvicorn

    from geovec.server.app import create_app
    from geovec.server.limits import Limits
    from geovec.server.models import Models
    from geovec.server.storage import Storage

    folder = storage or user_data_path("geovec", appauthor=False)
    app = create_app(analysts, Models(checkpoint, fallback), Storage(folder), Limits())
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


def _analysts(token: str | None, tokens_file: Path | None) -> dict[str, str]:
    """Each token's name in the storage. The owner's does not depend on the token, which may be new at each start."""
    lines = tokens_file.read_text(encoding="utf-8-sig", errors="replace").splitlines() if tokens_file else []
    tokens = {found: analyst_id(found)[:32] for line in lines if (found := line.partition("#")[0].strip())}
    if token:
        tokens.setdefault(token, OWNER)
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
