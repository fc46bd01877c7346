"""A Python of the backend's own, for a computer that has none: a portable CPython from python-build-standalone."""

from __future__ import annotations

import hashlib
import os
import platform
import shutil
import tempfile
from collections.abc import Callable
from pathlib import Path

from qgis.core import QgsNetworkAccessManager
from qgis.PyQt.QtCore import QUrl
from qgis.PyQt.QtNetwork import QNetworkReply, QNetworkRequest

from ..common.flow import in_background, signalled
from ..common.messages import UserError, tr

ARCHIVE = (
    "https://github.com/astral-sh/python-build-standalone/releases/download/20261215/"
    "cpython-3.11.18%2B20261215-{target}-install_only_stripped.tar.gz"
)
TARGETS = {
    ("Linux", "x86_64"): "x86_64-unknown-linux-gnu",
    ("Linux", "aarch64"): "aarch64-unknown-linux-gnu",
    ("Windows", "AMD64"): "x86_64-pc-windows-msvc",
    ("Darwin", "arm64"): "aarch64-apple-darwin",
    # PyTorch has no build for Intel Macs, so what says x86_64 and can work is an Intel QGIS on Apple silicon.
    ("Darwin", "x86_64"): "aarch64-apple-darwin",
}
SHA256 = {
    "x86_64-unknown-linux-gnu": "5f30d27b1b62ad31d6a229d8da25a8d331fecde5ee64f8aef0ed53be0dadd0a3",
    "aarch64-unknown-linux-gnu": "d7724ebe89a9e37ebd1e973f618c691dc434dd588994b41847215689a2e3bba0",
    "x86_64-pc-windows-msvc": "6d08094757f2f7a0dc7bd6f64bdbd4cab2210c4ba203344cd496b1d506c0379e",
    "aarch64-apple-darwin": "4532afc17efb9c01267f8ff8e691b5cbd7479e5dfa77c8987043c8d6124af2c8",
}


def own_python(folder: Path) -> Path:
    return folder / ("python/python.exe" if os.name == "nt" else "python/bin/python3")


async def fetch_python(folder: Path, report: Callable[[str], None]) -> Path:
    """Puts it in `folder`, whole or not at all, and gives its program."""
    target = TARGETS.get((platform.system(), platform.machine()))
    if target is None:
        raise UserError(tr("Set-up has no Python for this kind of computer: install Python 3.11, or use a server."))
    archive = await _download(ARCHIVE.format(target=target), report)
    try:
        await in_background(_unpack, archive, SHA256[target], folder)
    except OSError as error:
        message = tr("Python could not be unpacked ({cause}): check the free disk space, then press Set up.")
        raise UserError(message.format(cause=error)) from error
    return own_python(folder)


async def _download(url: str, report: Callable[[str], None]) -> bytes:
    request = QNetworkRequest(QUrl(url))
    request.setAttribute(QNetworkRequest.Attribute.CacheSaveControlAttribute, False)
    request.setAttribute(
        QNetworkRequest.Attribute.RedirectPolicyAttribute, QNetworkRequest.RedirectPolicy.NoLessSafeRedirectPolicy
    )
    reply = QgsNetworkAccessManager.instance().get(request)
    reply.downloadProgress.connect(lambda done, total: report(f"{done / 1e6:.0f} / {max(done, total) / 1e6:.0f} MB"))
    try:
        await signalled(reply.finished)
        if reply.error() != QNetworkReply.NetworkError.NoError:
            message = tr(
                "Fetching Python failed ({cause}): check the network or install Python 3.11, then press Set up."
            )
            raise UserError(message.format(cause=reply.errorString()))
        return bytes(reply.readAll())
    finally:
        reply.abort()
        reply.deleteLater()


def _unpack(archive: bytes, sha256: str, folder: Path) -> None:
    if hashlib.sha256(archive).hexdigest() != sha256:
        raise UserError(tr("Python's download was damaged or altered on the way: press Set up to fetch it again."))
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder) as temporary:
        draft = Path(temporary)
        (draft / "python.tar.gz").write_bytes(archive)
        shutil.unpack_archive(draft / "python.tar.gz", draft)
        shutil.rmtree(folder / "python", ignore_errors=True)
        (draft / "python").rename(folder / "python")
