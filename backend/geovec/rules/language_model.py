"""The settings of the optional language model: what they may be, and the variables that carry them to a backend."""

from __future__ import annotations

import re
from urllib.parse import urlsplit

URL_VARIABLE = "GEOVEC_LANGUAGE_MODEL_URL"
NAME_VARIABLE = "GEOVEC_LANGUAGE_MODEL"
KEY_VARIABLE = "GEOVEC_LANGUAGE_MODEL_KEY"
TIMEOUT_VARIABLE = "GEOVEC_LANGUAGE_MODEL_TIMEOUT"
DEFAULT_TIMEOUT = 30  # Seconds. QGIS gives up on a server after 60.
MAX_TIMEOUT = 600
EXAMPLE_URL = "http://localhost:11434/v1"
LOOPBACK = ("127.0.0.1", "localhost", "::1")
VISIBLE_ASCII = re.compile(r"[!-~]*")


def settings_fault(url: str, name: str, key: str, timeout: float) -> str | None:
    """Why these cannot be used. It quotes neither the key nor the address, which may hold one."""
    try:
        address = urlsplit(url)
        is_address = address.scheme in ("http", "https") and address.hostname and address.port != 0
    except ValueError:
        is_address = False
    if not (is_address and VISIBLE_ASCII.fullmatch(url)):
        return f"GeoVec cannot read the language model's address; give one such as {EXAMPLE_URL}."
    if re.search("[@?#]", url):
        return "The language model's address may hold no login or parameters; give the API key on its own."
    if address.scheme == "http" and address.hostname not in LOOPBACK:
        return "The language model would get your questions unencrypted; use an https:// address."
    if not name:
        return "The language model has no name; give the one that its server lists."
    if not VISIBLE_ASCII.fullmatch(key):
        return "The language model's API key has a space or a character that is not ASCII; copy it again."
    if not 0 < timeout <= MAX_TIMEOUT:
        return f"The language model's time-out is out of range; give up to {MAX_TIMEOUT} seconds."
    return None
