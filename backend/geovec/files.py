"""Writing a file so that it is whole or absent."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from geovec.errors import GeoVecError


@contextmanager
def replacing(path: Path, *faults: type[Exception]) -> Iterator[Path]:
    """A draft that takes the place of `path` once it is whole, so that a full disk leaves the old file as it was.

    `faults` are what the writer raises for a failed write, besides OSError.
    """
    failures: tuple[type[Exception], ...] = (OSError, *faults)
    try:
        with tempfile.TemporaryDirectory(dir=path.parent) as folder:
            draft = Path(folder, path.name)
            yield draft
            draft.replace(path)
    except failures as error:
        cause = getattr(error, "strerror", None) or error
        raise GeoVecError(f"GeoVec cannot write {path} ({cause}); free some space or choose another place.") from error
