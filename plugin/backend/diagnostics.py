"""What a report of a failed set-up needs, with no password, token or user's data in it."""

from __future__ import annotations

import platform
import re
from collections.abc import Iterable
from pathlib import Path
from urllib.parse import unquote

from qgis.core import Qgis, QgsApplication
from qgis.PyQt.QtCore import QT_VERSION_STR

from .computer import Computer, free_gigabytes
from .installation import Installation
from .proxies import proxy_scheme

LINES_KEPT = 60
SECRET_NAME = re.compile(r"TOKEN|PASSW|SECRET|KEY|CREDENTIAL", re.IGNORECASE)
MIN_SECRET_LENGTH = 4
# An address's login, its query and the token of a private index in its path; and the usual shapes of a token.
SECRET_SHAPES = re.compile(r"(?<=://)[^/\s]*(?=@)|(?<=\w\?)[^\s'\"]+|(?<=/t/)[^/\s]+|\bhf_\w{20,}|(?<=Bearer )\S+")
TELLING_NAME = re.compile(r"GEOVEC_|PIP_|HF_|CUDA_|SSL_|.*_PROXY|.*CA_BUNDLE", re.IGNORECASE)
# An error's message may quote a layer's values, unless it is about loading a library.
SAFE_IN_LOG = re.compile(
    r'\s*File ".*", line \d+.*|(ImportError|ModuleNotFoundError|OSError: \[WinError|The GPU is not used).*'
    r"|[\w.]+(Error|Exception)(?=:|$)"
)


def redacted(text: str, environment: dict[str, str]) -> str:
    secrets = [value for name, value in environment.items() if SECRET_NAME.search(name)]
    logins = re.findall(r"://[^/\s:]*:([^/\s]+)@", " ".join(environment.values()))
    for secret in sorted({*secrets, *logins, *map(unquote, logins)}, key=len, reverse=True):
        if len(secret) >= MIN_SECRET_LENGTH:
            text = text.replace(secret, "***")
    home = str(Path.home())  # It holds the user's name, and Python's messages double a backslash.
    return SECRET_SHAPES.sub("***", text).replace(home, "~").replace(repr(home)[1:-1], "~")


def diagnostics(installation: Installation, environment: dict[str, str]) -> str:
    """Variables go by their names alone."""
    facts = {
        "Backend": f"{installation.wheel.name if installation.wheel else None}, installed: {installation.ready}",
        "QGIS": f"{Qgis.version()}, Qt {QT_VERSION_STR}, Python {platform.python_version()} on {platform.machine()}",
        "Computer": ", ".join(Computer.detect()),
        "Memory": f"{QgsApplication.systemMemorySizeMb():,} MB",
        "Folder": f"{installation.folder}, {free_gigabytes(installation.folder):.1f} GB free",
        "Device": environment.get("GEOVEC_DEVICE", "auto"),
        "PyTorch build": installation.torch_build,
        "Proxy": proxy_scheme(environment) or None,
        "Variables": ", ".join(sorted(filter(TELLING_NAME.match, environment))),
    }
    set_up = _lines(installation.setup_log)
    safe = [found[0] for line in _lines(installation.log) if (found := SAFE_IN_LOG.match(line))]
    parts = [
        "\n".join(f"{name}: {value}" for name, value in facts.items()),
        _section("Set-up", [line for line in set_up[:-LINES_KEPT] if line.startswith("#")] + set_up[-LINES_KEPT:]),
        _section("Backend", safe[-LINES_KEPT:]),
    ]
    return redacted("\n\n".join(parts), environment)


def _lines(log: Path) -> list[str]:
    return log.read_text(encoding="utf-8", errors="replace").splitlines() if log.is_file() else []


def _section(title: str, lines: Iterable[str]) -> str:
    return "\n".join([f"{title} log:", *lines])
