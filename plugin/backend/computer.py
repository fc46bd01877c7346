"""Whether this computer can have the backend, and which build of PyTorch suits it."""

from __future__ import annotations

import os
import platform
import re
import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from ..common.messages import tr

MIN_DARWIN = (23,)  # macOS 14
MIN_GLIBC = (2, 28)
# PyTorch loads these, and does not bring them.
WINDOWS_LIBRARIES = ("msvcp140.dll", "msvcp140_atomic_wait.dll")
VISUAL_CPP = "https://aka.ms/vs/17/release/vc_redist.x64.exe"
GPU_QUERY = ("nvidia-smi", "--query-gpu=name,compute_cap,driver_version", "--format=csv,noheader")
CPU_GIGABYTES, GPU_GIGABYTES = 2, 7


class Computer(NamedTuple):
    """`processor` is the one that the backend's Python must be built for, which need not be QGIS's."""

    system: str
    processor: str
    release: str

    @classmethod
    def detect(cls) -> Computer:
        system, processor, release = platform.system(), platform.machine(), platform.release()
        if system == "Darwin" and "ARM64" in platform.version():  # An Intel QGIS is told that it runs on Intel.
            processor = "arm64"
        elif system == "Windows" and processor == "ARM64":  # It emulates Intel, for which every package is built.
            processor = "AMD64"
        elif system == "Linux":
            library, version = platform.libc_ver()
            release = f"glibc {version}" if library == "glibc" else "no glibc"
        return cls(system, processor, release)

    def obstacle(self) -> str | None:
        """Say why PyTorch cannot run here, if it cannot."""
        if self.system == "Windows" and self.processor == "AMD64":
            folder = Path(os.environ.get("SYSTEMROOT", "C:/Windows"), "System32")
            return None if all((folder / name).exists() for name in WINDOWS_LIBRARIES) else missing_visual_cpp()
        if self.system == "Darwin" and self.processor != "arm64":
            cause = tr("PyTorch no longer runs on Intel Macs")
        elif self.system == "Darwin" and version_of(self.release) < MIN_DARWIN:
            cause = tr("PyTorch needs macOS 14 or later")
        elif self.system != "Darwin" and (self.system != "Linux" or self.processor not in ("x86_64", "aarch64")):
            cause = tr("PyTorch has no build for {system} on {processor}").format(**self._asdict())
        elif self.system == "Linux" and version_of(self.release) < MIN_GLIBC:
            cause = tr("PyTorch needs glibc 2.28 or later, and this Linux has {release}").format(release=self.release)
        else:
            return None
        return tr("GeoVec's backend cannot run here, as {cause}: use a server, under Settings.").format(cause=cause)


def missing_visual_cpp() -> str:
    message = tr("PyTorch needs Microsoft's Visual C++ Redistributable: install it from {url}, then press Set up.")
    return message.format(url=VISUAL_CPP)


def version_of(text: str) -> tuple[int, ...]:
    """The first dotted number in a text, or () if there is none."""
    found = re.search(r"\d+(\.\d+)*", text)
    return tuple(map(int, found[0].split("."))) if found else ()


def torch_build(gpus: Sequence[str]) -> str:
    """Name the build for the first GPU in the answer to GPU_QUERY. CUDA 13 dropped every card before Turing."""
    cells = gpus[0].split(",") if gpus else []
    capability, driver = map(version_of, cells[-2:]) if len(cells) > 2 else ((), ())
    if capability >= (7, 5) and driver >= (580,):
        return "cu130"
    return "cu126" if (5,) <= capability < (10,) and driver >= (528,) else "cpu"


def free_gigabytes(folder: Path) -> float:
    return shutil.disk_usage(next(place for place in (folder, *folder.parents) if place.exists())).free / 1e9
