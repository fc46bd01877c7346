"""Where the local backend lives."""

from __future__ import annotations

import os
from pathlib import Path

from qgis.PyQt.QtCore import QStandardPaths


class Installation:
    """The folder is outside the plugin's, which an upgrade deletes."""

    def __init__(self, folder: Path | None = None, wheels: Path = Path(__file__).parents[1]) -> None:
        data = QStandardPaths.writableLocation(QStandardPaths.StandardLocation.GenericDataLocation)
        self.folder = folder or Path(data) / "geovec"
        self.wheel = next(wheels.glob("geovec-*.whl"), None)
        self.environment = self.folder / "env"
        self.receipt = self.environment / "installed-wheel"
        self.torch_receipt = self.environment / "torch-build"
        self.storage = self.folder / "storage"
        self.log = self.folder / "backend.log"
        self.setup_log = self.folder / "setup.log"

    @property
    def python(self) -> Path:
        return self.environment / ("Scripts/python.exe" if os.name == "nt" else "bin/python")

    @property
    def ready(self) -> bool:
        """Whether this plugin's own wheel was installed to the end."""
        installed = self.receipt.read_text() if self.receipt.exists() and self.python.exists() else None
        return self.wheel is not None and installed == self.wheel.name

    @property
    def torch_build(self) -> str | None:
        return self.torch_receipt.read_text() if self.torch_receipt.exists() else None
