"""Starting programs that must not inherit QGIS's Python, GDAL or Qt."""

from __future__ import annotations

import os
import subprocess  # nosec B404
from collections.abc import Sequence
from pathlib import Path
from typing import IO
from urllib.parse import quote

from qgis.core import QgsNetworkAccessManager
from qgis.PyQt.QtNetwork import QNetworkProxy

QGIS_VARIABLES = ("PYTHON", "PROJ_", "GDAL_", "QT_", "LD_LIBRARY_PATH", "DYLD_")

Process = subprocess.Popen


def child_environment() -> dict[str, str]:
    """QGIS's environment without its libraries, and with its proxy for downloads."""
    environment = {name: value for name, value in os.environ.items() if not name.startswith(QGIS_VARIABLES)}
    environment.update(PYTHONUTF8="1", PYTHONUNBUFFERED="1", PYTHONSAFEPATH="1", HF_HUB_DISABLE_TELEMETRY="1")
    proxy = QgsNetworkAccessManager.instance().fallbackProxy()
    if proxy.type() == QNetworkProxy.ProxyType.HttpProxy:
        login = f"{quote(proxy.user(), safe='')}:{quote(proxy.password(), safe='')}@" if proxy.user() else ""
        environment["HTTPS_PROXY"] = environment["HTTP_PROXY"] = f"http://{login}{proxy.hostName()}:{proxy.port()}"
    return environment


def start(command: Sequence[str | Path], environment: dict[str, str], log: IO[str] | None = None) -> Process[str]:
    """Standard output is piped. Standard error goes to the log, or else into the same pipe."""
    # Commands are our own fixed lists, and no shell is involved.
    return subprocess.Popen(  # nosec B603
        [str(part) for part in command],
        env=environment,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=log or subprocess.STDOUT,
        encoding="utf-8",
        errors="replace",
        creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
    )
