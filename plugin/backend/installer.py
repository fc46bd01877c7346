"""One-click set-up of the local backend, in a Python environment of its own."""

from __future__ import annotations

import os
import shutil
import sys
from collections.abc import Sequence
from pathlib import Path

from qgis.PyQt.QtCore import QObject, QStandardPaths, pyqtSignal

from ..flow import in_background
from ..messages import UserError, tr
from .processes import Process, start

CPU_TORCH = "torch==2.13.0"
SUITABLE_PYTHON = "import ensurepip, sys; sys.exit(sys.version_info < (3, 11))"
SOUND_ENVIRONMENT = "import geovec.server.app, geovec.model.answerer"


class Installation:
    """Where the backend lives. The folder is outside the plugin's, which an upgrade deletes."""

    def __init__(self, folder: Path | None = None, wheels: Path = Path(__file__).parents[1]) -> None:
        data = QStandardPaths.writableLocation(QStandardPaths.StandardLocation.GenericDataLocation)
        self.folder = folder or Path(data) / "geovec"
        self.wheel = next(wheels.glob("geovec-*.whl"), None)
        self.environment = self.folder / "env"
        self.receipt = self.environment / "installed-wheel"
        self.log = self.folder / "backend.log"

    @property
    def python(self) -> Path:
        return self.environment / ("Scripts/python.exe" if os.name == "nt" else "bin/python")

    @property
    def ready(self) -> bool:
        """Whether this plugin's own wheel was installed to the end."""
        installed = self.receipt.read_text() if self.receipt.exists() and self.python.exists() else None
        return self.wheel is not None and installed == self.wheel.name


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
        if not place.ready or await self._run([place.python, "-c", SOUND_ENVIRONMENT]) is not None:
            await self._build(place.wheel)
        fetch: list[str | Path] = [place.python, "-m", "geovec.server.fetch"]
        await self._step(4, tr("Fetching the question reader"), [*fetch, "reader"])
        place.receipt.write_text(place.wheel.name)
        self.usable.emit()
        await self._step(5, tr("Fetching the vision-language model"), [*fetch, "backbone"])

    async def _build(self, wheel: Path) -> None:
        place, python = self._installation, await self._find_python()
        pip: list[str | Path] = [place.python, "-m", "pip", "install", "--no-input", "--disable-pip-version-check"]
        torch = "torch" if shutil.which("nvidia-smi") else CPU_TORCH
        place.receipt.unlink(missing_ok=True)
        await self._step(1, tr("Making a Python environment"), [python, "-m", "venv", "--clear", place.environment])
        await self._step(2, tr("Installing PyTorch"), [*pip, torch])
        await self._step(3, tr("Installing GeoVec"), [*pip, wheel])

    async def _find_python(self) -> Path:
        """Any Python that is new enough, the one QGIS was built with included. sys.executable may be QGIS itself."""
        names = ["python3", "python", "python3.13", "python3.12", "python3.11"]
        folders = os.pathsep.join([self._environment.get("PATH", ""), sys.base_prefix, f"{sys.base_prefix}/bin"])
        for folder in folders.split(os.pathsep):
            for found in filter(None, (shutil.which(name, path=folder) for name in names)):
                if await self._run([found, "-c", SUITABLE_PYTHON]) is None:
                    return Path(found)
        raise UserError(tr("Set-up needs Python 3.11 or later with its venv module: install it and press Set up."))

    async def _step(self, number: int, title: str, command: Sequence[str | Path]) -> None:
        self.step_started.emit(number, title)
        failure = await self._run(command)
        if failure is not None:
            raise UserError(
                tr("{step} failed ({cause}): check the network and free disk space, then press Set up.").format(
                    step=title, cause=failure.rstrip(".")
                )
            )

    async def _run(self, command: Sequence[str | Path]) -> str | None:
        """The last line of a command that failed, or None."""
        process = start(command, self._environment)
        try:
            return await in_background(self._follow, process)
        finally:
            process.kill()

    def _follow(self, process: Process[str]) -> str | None:
        last = ""
        with process:
            for line in filter(None, map(str.strip, process.stdout or ())):
                last = line
                self.progressed.emit(line)
        return last if process.returncode else None
