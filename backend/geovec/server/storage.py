"""The server's folder on disk, which holds the analysts' checkpoints and the work in progress."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock

from geovec.errors import GeoVecError

LOCK = "in-use.lock"


class Storage:
    """Several servers may share one, as two QGIS windows do. Nothing is made on disk until it is needed."""

    def __init__(self, root: Path) -> None:
        self._root = root.absolute()
        self._scratch = self._root / ".geovec-scratch"  # It gets emptied, so no folder of the user's has its name.

    def checkpoints(self, analyst: str) -> Path:
        return self._root / "checkpoints" / analyst

    @contextmanager
    def scratch(self) -> Iterator[Path]:
        """A folder that goes afterwards. It is on the checkpoints' disk, so what is whole moves there in one step."""
        try:
            self._scratch.mkdir(parents=True, exist_ok=True)
            with (
                tempfile.TemporaryDirectory(dir=self._scratch, ignore_cleanup_errors=True) as folder,
                FileLock(Path(folder, LOCK)),
            ):
                yield Path(folder)
        except OSError as error:
            raise GeoVecError(
                f"The backend cannot write in {self._root} ({error.strerror or error}); "
                "free some space there and try again."
            ) from error

    def discard(self, folder: Path) -> None:
        """It leaves its place in one step. Nothing new is written, so this works on a full disk."""
        self._scratch.mkdir(exist_ok=True)
        shutil.rmtree(folder.rename(self._scratch / folder.name), ignore_errors=True)

    def sweep(self) -> None:
        """Removes what killed servers left behind. A living server holds the lock of each folder that it uses."""
        for folder in self._scratch.glob("*"):
            with suppress(OSError):
                with FileLock(folder / LOCK, timeout=0):
                    pass
                shutil.rmtree(folder)
