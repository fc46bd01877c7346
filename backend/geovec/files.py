"""Writing a file so that it is whole or absent."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from geovec.errors import GeoVecError


@contextmanager
def replacing(path: Path, *faults: type[Exception]) -> Iterator[Path]:
    """Yield a draft that takes the place of `path` once it is whole, so that a full disk leaves the old file as it was.

    `faults` are what the writer raises for a failed write, besides OSError.
    """
    failures: tuple[type[Exception], ...] = (OSError, *faults)
    # Not mkdtemp: on Windows, a file that is moved out of such a folder keeps its owner-only ACL.
    folder = path.parent / f".geovec-{secrets.token_hex(6)}"
    try:
        folder.mkdir()
        draft = folder / path.name
        yield draft
        with draft.open("rb+") as file:
            os.fsync(file.fileno())  # Or a power cut could leave an empty file in place of the old one.
        if path.is_file():
            shutil.copymode(path, draft)
        draft.replace(path)
    except failures as error:
        cause = getattr(error, "strerror", None) or error
        raise GeoVecError(f"GeoVec cannot write {path} ({cause}); free some space or choose another place.") from error
    finally:
        shutil.rmtree(folder, ignore_errors=True)
