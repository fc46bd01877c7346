"""The backend as a child process of QGIS."""

from __future__ import annotations

import secrets
import threading
from pathlib import Path

from ..common.messages import UserError, tr
from .client import Address
from .diagnostics import redacted
from .processes import Process, start


class LocalBackend:
    """Starts on demand and again after a crash. The child ends when its input closes, so even a killed QGIS ends it."""

    def __init__(self) -> None:
        self.process: Process[str] | None = None
        self._address = Address("")
        self._starting = threading.Lock()

    @property
    def is_running(self) -> bool:
        return self.process is not None and self.process.poll() is None

    def address(self, python: Path, environment: dict[str, str], log: Path) -> Address:
        """Blocks while the backend starts, so call it in the background."""
        with self._starting:
            if not self.is_running:
                self._address = self._start(python, environment, log)
            return self._address

    def stop(self) -> None:
        process, self.process = self.process, None
        if process is not None:
            with process:  # Closes its pipes and reaps it.
                process.kill()

    def _start(self, python: Path, environment: dict[str, str], log: Path) -> Address:
        token = secrets.token_urlsafe()
        command: list[str | Path] = [python, "-m", "geovec", "serve", "--managed", "--port", "0"]
        try:
            log.parent.mkdir(parents=True, exist_ok=True)
            with log.open("w", encoding="utf-8") as stream:
                self.process = process = start(command, {**environment, "GEOVEC_TOKEN": token}, stream)
        except OSError as error:
            raise _not_started([str(error)]) from error
        url = process.stdout.readline().strip() if process.stdout else ""
        if not url:
            process.wait()
            raise _not_started(redacted(log.read_text("utf-8", "replace").strip(), environment).splitlines())
        return Address(url, token, local=True)


def _not_started(lines: list[str]) -> UserError:
    cause = lines[-1] if lines else tr("it was stopped")
    return UserError(
        tr("GeoVec's backend did not start ({cause}): press Set up in GeoVec's settings to repair it.").format(
            cause=cause
        )
    )
