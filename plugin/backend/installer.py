"""One-click set-up of the local backend, in a Python environment of its own."""

from __future__ import annotations

import os
import re
import shutil
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from qgis.PyQt.QtCore import QObject, QStandardPaths, pyqtSignal

from ..common.flow import in_background
from ..common.messages import UserError, tr
from .own_python import fetch_python, own_python
from .processes import Process, start

CPU_TORCH = "torch==2.13.0"
# By platform and whether there is a GPU. For the other pairs pip's usual index has the right build.
TORCH_INDEXES = {
    ("linux", False): "https://download.pytorch.org/whl/cpu",
    ("win32", True): "https://download.pytorch.org/whl/cu130",
}
# The compiled packages lag behind a new Python.
SUITABLE_PYTHON = "import ensurepip, sys; sys.exit(not (3, 11) <= sys.version_info < (3, 15) or sys.maxsize < 2**32)"
SOUND_ENVIRONMENT = "import geovec.server.app, geovec.model.answerer"


class Installation:
    """Where the backend lives. The folder is outside the plugin's, which an upgrade deletes."""

    def __init__(self, folder: Path | None = None, wheels: Path = Path(__file__).parents[1]) -> None:
        data = QStandardPaths.writableLocation(QStandardPaths.StandardLocation.GenericDataLocation)
        self.folder = folder or Path(data) / "geovec"
        self.wheel = next(wheels.glob("geovec-*.whl"), None)
        self.environment = self.folder / "env"
        self.receipt = self.environment / "installed-wheel"
        self.storage = self.folder / "storage"
        self.log = self.folder / "backend.log"

    @property
    def python(self) -> Path:
        return self.environment / ("Scripts/python.exe" if os.name == "nt" else "bin/python")

    @property
    def ready(self) -> bool:
        """Whether this plugin's own wheel was installed to the end."""
        installed = self.receipt.read_text() if self.receipt.exists() and self.python.exists() else None
        return self.wheel is not None and installed == self.wheel.name


class Outcome(NamedTuple):
    succeeded: bool
    lines: list[str]


def installed_pythons(path: str) -> list[str]:
    """Those on the PATH, and the one that QGIS was built with. sys.executable may be QGIS itself."""
    names = ["python3", "python", "python3.14", "python3.13", "python3.12", "python3.11"]
    folders = [*path.split(os.pathsep), sys.base_prefix, f"{sys.base_prefix}/bin"]
    return [found for folder in folders for name in names if (found := shutil.which(name, path=folder))]


def torch_arguments(system: str, gpu: bool, pip_settings: Sequence[str]) -> list[str]:
    """An office that has given pip sources of its own is not sent to any other."""
    index = TORCH_INDEXES.get((system, gpu))
    own_sources = any(re.search(r"(index-url|no-index|find-links)=", line) for line in pip_settings)
    return ["torch" if gpu else CPU_TORCH, *(["--extra-index-url", index] if index and not own_sources else [])]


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

    async def install(self) -> None:
        place = self._installation
        if place.wheel is None:
            raise UserError(tr("This copy of the plugin has no backend inside: install GeoVec from its zip file."))
        if not place.ready or not (await self._run([place.python, "-c", SOUND_ENVIRONMENT])).succeeded:
            await self._build(place.wheel)
        fetch: list[str | Path] = [place.python, "-m", "geovec.server.fetch"]
        await self._step(4, tr("Fetching the question reader"), [*fetch, "reader"])
        place.receipt.write_text(place.wheel.name)
        self.usable.emit()
        await self._step(5, tr("Fetching the vision-language model"), [*fetch, "backbone"])

    async def _build(self, wheel: Path) -> None:
        place, python = self._installation, await self._base_python()
        place.receipt.unlink(missing_ok=True)
        await self._step(1, tr("Making a Python environment"), [python, "-m", "venv", "--clear", place.environment])
        pip: list[str | Path] = [place.python, "-m", "pip", "--no-input", "--disable-pip-version-check"]
        settings = await self._run([*pip, "config", "list"], quiet=True)  # They may hold a password.
        torch = torch_arguments(sys.platform, bool(shutil.which("nvidia-smi")), settings.lines)
        await self._step(2, tr("Installing PyTorch"), [*pip, "install", *torch])
        await self._step(3, tr("Installing GeoVec"), [*pip, "install", wheel])

    async def _base_python(self) -> str | Path:
        folder = self._installation.folder
        for python in (str(own_python(folder)), *installed_pythons(self._environment.get("PATH", ""))):
            if (await self._run([python, "-c", SUITABLE_PYTHON], quiet=True)).succeeded:
                return python
        self.step_started.emit(1, tr("Fetching Python"))
        return await fetch_python(folder, self.progressed.emit)

    async def _step(self, number: int, title: str, command: Sequence[str | Path]) -> None:
        self.step_started.emit(number, title)
        outcome = await self._run(command)
        if not outcome.succeeded:
            message = tr("{step} failed ({cause}): check the network and free disk space, then press Set up.")
            raise UserError(message.format(step=title, cause=outcome.lines[-1].rstrip(".")))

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
                lines.append(line)
                if not quiet:
                    self.progressed.emit(line)
        if process.returncode < 0 or not lines:
            lines.append(tr("it was stopped"))
        return Outcome(process.returncode == 0, lines)
