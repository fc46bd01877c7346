"""One-click set-up of the local backend, in a Python environment of its own."""

from __future__ import annotations

import os
import re
import shutil
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from qgis.PyQt.QtCore import QObject, pyqtSignal

from ..common.flow import in_background
from ..common.messages import UserError, tr
from .causes import explain_failure
from .computer import CPU_GIGABYTES, GPU_GIGABYTES, GPU_QUERY, Computer, free_gigabytes, torch_build, version_of
from .diagnostics import redacted
from .downloads import download
from .installation import Installation
from .own_python import fetch_python, own_python
from .processes import Process, start
from .proxies import proxy_scheme

TORCH = "torch==2.13.0"
TORCH_INDEX = "https://download.pytorch.org/whl/{build}"
BUILDS_ON_PYPI = {"Linux": "cu130", "Windows": "cpu", "Darwin": "cpu"}
# pip needs this to pass a SOCKS proxy, so it cannot fetch it itself.
PYSOCKS = (
    "https://files.pythonhosted.org/packages/8d/59/b4572118e098ac8e46e399a1dd0f2d85403ce8bbaad9ec79373ed6badaf9/"
    "PySocks-1.7.1-py3-none-any.whl"
)
PYSOCKS_CHECKSUM = "sha256:2725bd0a9925919b9b51739eea5f9e2bae91e83288108a9ad338b2e3a4435ee5"
# pip can use the system's certificates from the first of these versions, and does so unasked from the second.
PIP_MAY_TRUST_SYSTEM, PIP_TRUSTS_SYSTEM = (23, 3), (24, 2)
# On Windows, only sys.version tells an Intel Python from the ARM computer that it may run on.
DESCRIBE_PYTHON = (
    "import ensurepip, platform, sys; processor = 'AMD64' if 'AMD64' in sys.version else platform.machine(); "
    "print(platform.python_version(), ensurepip.version(), processor if sys.maxsize > 2**32 else '32-bit')"
)
SOUND_ENVIRONMENT = "import geovec.server.app, geovec.model.answerer"


class Outcome(NamedTuple):
    succeeded: bool
    lines: list[str]


def installed_pythons(path: str) -> list[str]:
    """Those on the PATH, and the one that QGIS was built with. sys.executable may be QGIS itself."""
    names = ["python3", "python", "python3.14", "python3.13", "python3.12", "python3.11"]
    folders = [*path.split(os.pathsep), sys.base_prefix, f"{sys.base_prefix}/bin"]
    return [found for folder in folders for name in names if (found := shutil.which(name, path=folder))]


def is_suitable(description: str, computer: Computer) -> bool:
    """Judge a Python by its answer to DESCRIBE_PYTHON. The compiled packages lag behind a new one."""
    python, pip, processor = [*description.split(), "", "", ""][:3]
    # Linux names its certificates in a file, which any pip can be given.
    trusts_system = computer.system == "Linux" or version_of(pip) >= PIP_MAY_TRUST_SYSTEM
    return (3, 11) <= version_of(python) < (3, 15) and processor == computer.processor and trusts_system


def certificate_arguments(pip_version: str) -> list[str]:
    return ["--use-feature=truststore"] * (PIP_MAY_TRUST_SYSTEM <= version_of(pip_version) < PIP_TRUSTS_SYSTEM)


def torch_arguments(system: str, build: str, pip_settings: Sequence[str]) -> list[str]:
    """An office that has given pip sources of its own is not sent to any other."""
    own_sources = any(re.search(r"(index-url|no-index|find-links)=", line) for line in pip_settings)
    if own_sources or build == BUILDS_ON_PYPI[system]:
        return [TORCH]
    return [TORCH, "--extra-index-url", TORCH_INDEX.format(build=build)]


class Installer(QObject):
    """Keeps a sound environment and builds any other afresh, so that one button also repairs and upgrades."""

    STEPS = 5
    step_started = pyqtSignal(int, str)
    progressed = pyqtSignal(str)
    usable = pyqtSignal()

    def __init__(self, installation: Installation, environment: dict[str, str]) -> None:
        super().__init__()
        self._installation = installation
        self._environment = environment
        self._computer = Computer.detect()

    async def install(self) -> None:
        place = self._installation
        if obstacle := self._computer.obstacle():
            raise UserError(obstacle)
        if place.wheel is None:
            raise UserError(tr("This copy of the plugin has no backend inside: install GeoVec from its zip file."))
        try:
            place.folder.mkdir(parents=True, exist_ok=True)
            place.setup_log.unlink(missing_ok=True)
            await self._install(place.wheel)
        except OSError as error:
            self._log(f"# {error}")
            raise UserError(explain_failure(tr("Set-up"), [str(error)])) from error
        except UserError as error:
            self._log(f"# {error}")
            raise

    async def _install(self, wheel: Path) -> None:
        place, build = self._installation, await self._torch_build()
        # A GPU build runs on the CPU too, so it is kept.
        is_current = place.ready and build in (place.torch_build, "cpu")
        if not is_current or not (await self._run([place.python, "-c", SOUND_ENVIRONMENT])).succeeded:
            await self._build(wheel, build)
        fetch: list[str | Path] = [place.python, "-m", "geovec.server.fetch"]
        await self._step(4, tr("Fetching the question reader"), [*fetch, "reader"])
        place.receipt.write_text(wheel.name)
        self.usable.emit()
        await self._step(5, tr("Fetching the vision-language model"), [*fetch, "backbone"])

    async def _torch_build(self) -> str:
        if self._environment.get("GEOVEC_DEVICE") == "cpu":
            return "cpu"
        gpus = await self._run(GPU_QUERY, quiet=True)
        self._log(f"# GPU: {gpus.lines[0] if gpus.succeeded else None}")
        return torch_build(gpus.lines if gpus.succeeded else [])

    async def _build(self, wheel: Path, build: str) -> None:
        place = self._installation
        if not place.environment.exists():  # One that is there is cleared, which frees its room.
            self._check_room(build)
        python = await self._base_python()
        place.receipt.unlink(missing_ok=True)
        await self._step(1, tr("Making a Python environment"), [python, "-m", "venv", "--clear", place.environment])
        pip: list[str | Path] = [place.python, "-m", "pip", "--no-input", "--disable-pip-version-check"]
        settings = await self._run([*pip, "config", "list"], quiet=True)  # They may hold a password.
        install = [*pip, "install", *certificate_arguments((await self._run([*pip, "--version"])).lines[-1])]
        if proxy_scheme(self._environment).startswith("socks"):
            title, socks = tr("Fetching pip's SOCKS support"), place.environment / PYSOCKS.rpartition("/")[2]
            socks.write_bytes(await download(title, PYSOCKS, PYSOCKS_CHECKSUM, self.progressed.emit))
            await self._step(1, title, [*install, "--no-index", socks])
        torch = torch_arguments(self._computer.system, build, settings.lines)
        await self._step(2, tr("Installing PyTorch"), [*install, *torch])
        place.torch_receipt.write_text(build)
        await self._step(3, tr("Installing GeoVec"), [*install, wheel])

    def _check_room(self, build: str) -> None:
        folder, needed = self._installation.folder, CPU_GIGABYTES if build == "cpu" else GPU_GIGABYTES
        if (free := free_gigabytes(folder)) < needed:
            message = tr("Set-up needs {needed} GB in {folder}, and {free:.1f} GB is free: make room, then try again.")
            smaller = "" if build == "cpu" else " " + tr("It needs less if you choose the CPU under Settings.")
            raise UserError(message.format(needed=needed, folder=folder, free=free) + smaller)

    async def _base_python(self) -> str | Path:
        folder = self._installation.folder
        for python in (str(own_python(folder)), *installed_pythons(self._environment.get("PATH", ""))):
            described = await self._run([python, "-c", DESCRIBE_PYTHON], quiet=True)
            if described.succeeded and is_suitable(described.lines[-1], self._computer):
                self._log(f"# Python: {python}, {described.lines[-1]}")
                return python
        self.step_started.emit(1, tr("Fetching Python"))
        return await fetch_python(self._computer, folder, self.progressed.emit)

    async def _step(self, number: int, title: str, command: Sequence[str | Path]) -> None:
        self.step_started.emit(number, title)
        self._log(f"# {title}")
        outcome = await self._run(command)
        if not outcome.succeeded:
            raise UserError(explain_failure(title, outcome.lines))

    async def _run(self, command: Sequence[str | Path], quiet: bool = False) -> Outcome:
        try:
            process = start(command, self._environment)
        except OSError as error:
            return Outcome(False, [str(error)])
        try:
            return await in_background(self._follow, process, quiet)
        finally:
            process.kill()

    def _follow(self, process: Process[str], quiet: bool) -> Outcome:
        lines = []
        with process:
            for line in filter(None, map(str.strip, process.stdout or ())):
                lines.append(line if quiet else redacted(line, self._environment))
                if not quiet:
                    self._log(lines[-1])
                    self.progressed.emit(lines[-1])
        if process.returncode < 0 or not lines:
            lines.append(tr("it was stopped"))
        return Outcome(process.returncode == 0, lines)

    def _log(self, line: str) -> None:
        with suppress(OSError), self._installation.setup_log.open("a", encoding="utf-8") as log:  # As on a full disk.
            print(line, file=log)
