"""Starting programs that must not inherit QGIS's Python, GDAL or Qt."""

from __future__ import annotations

import os
import subprocess  # nosec B404
from collections.abc import Sequence
from pathlib import Path
from typing import IO

from qgis.core import QgsProjUtils

from .proxies import proxy_variables

QGIS_VARIABLES = ("PYTHON", "PROJ_", "GDAL_", "QT_", "LD_LIBRARY_PATH", "DYLD_", "OPENSSL_ENGINES")
CERTIFICATE_VARIABLES = ("SSL_CERT_FILE", "SSL_CERT_DIR", "CURL_CA_BUNDLE", "REQUESTS_CA_BUNDLE")
OWN_VARIABLES = {
    "PYTHONUTF8": "1",
    "PYTHONUNBUFFERED": "1",
    "PYTHONSAFEPATH": "1",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "HF_HUB_DISABLE_XET": "1",  # Xet has an HTTP client of its own, and further hosts for a firewall to allow.
}

Process = subprocess.Popen


def child_environment() -> dict[str, str]:
    """QGIS's environment without its libraries and certificates, and with its proxy and its datum grids."""
    added = {**OWN_VARIABLES, **proxy_variables(), "GEOVEC_GRIDS": os.pathsep.join(QgsProjUtils.searchPaths())}
    kept = {
        name: value
        for name, value in os.environ.items()
        # A proxy's name in lower case would go before ours.
        if not (name.startswith(QGIS_VARIABLES) or name.upper() in added or _is_bundled_certificates(name, value))
    }
    return {**kept, **added}


def _is_bundled_certificates(name: str, value: str) -> bool:
    """QGIS's own list would hide the system's store, where an office keeps the certificate of its proxy."""
    roots = filter(None, map(os.environ.get, ("OSGEO4W_ROOT", "CONDA_PREFIX")))
    return name in CERTIFICATE_VARIABLES and (value.startswith(tuple(roots)) or ".app/Contents/" in value)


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
