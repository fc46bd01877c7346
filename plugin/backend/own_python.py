"""A Python of the backend's own, for a computer that has none: a portable CPython from python-build-standalone."""

from __future__ import annotations

import os
import shutil
import tempfile
from collections.abc import Callable
from pathlib import Path

from ..common.flow import in_background
from ..common.messages import tr
from .computer import Computer
from .downloads import download

ARCHIVE = (
    "https://github.com/astral-sh/python-build-standalone/releases/download/20261215/"
    "cpython-3.11.18%2B20261215-{target}-install_only_stripped.tar.gz"
)
TARGETS = {
    ("Linux", "x86_64"): "x86_64-unknown-linux-gnu",
    ("Linux", "aarch64"): "aarch64-unknown-linux-gnu",
    ("Windows", "AMD64"): "x86_64-pc-windows-msvc",
    ("Darwin", "arm64"): "aarch64-apple-darwin",
}
# With the algorithm's name in front, a scan for secrets does not take a checksum for one.
CHECKSUMS = {
    "x86_64-unknown-linux-gnu": "sha256:5f30d27b1b62ad31d6a229d8da25a8d331fecde5ee64f8aef0ed53be0dadd0a3",
    "aarch64-unknown-linux-gnu": "sha256:d7724ebe89a9e37ebd1e973f618c691dc434dd588994b41847215689a2e3bba0",
    "x86_64-pc-windows-msvc": "sha256:6d08094757f2f7a0dc7bd6f64bdbd4cab2210c4ba203344cd496b1d506c0379e",
    "aarch64-apple-darwin": "sha256:4532afc17efb9c01267f8ff8e691b5cbd7479e5dfa77c8987043c8d6124af2c8",
}


def own_python(folder: Path) -> Path:
    return folder / ("python/python.exe" if os.name == "nt" else "python/bin/python3")


async def fetch_python(computer: Computer, folder: Path, report: Callable[[str], None]) -> Path:
    """Puts it in `folder`, whole or not at all, and gives its program."""
    target = TARGETS[computer.system, computer.processor]
    archive = await download(tr("Fetching Python"), ARCHIVE.format(target=target), CHECKSUMS[target], report)
    await in_background(_unpack, archive, folder)
    return own_python(folder)


def _unpack(archive: bytes, folder: Path) -> None:
    with tempfile.TemporaryDirectory(dir=folder) as temporary:
        draft = Path(temporary)
        (draft / "python.tar.gz").write_bytes(archive)
        shutil.unpack_archive(draft / "python.tar.gz", draft)
        shutil.rmtree(folder / "python", ignore_errors=True)
        (draft / "python").rename(folder / "python")
