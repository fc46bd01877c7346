"""Reading and writing the file of an office's corrections and terms."""

from pathlib import Path

from geovec.errors import GeoVecError
from geovec.files import replacing
from geovec.io.inputs import check_replaceable
from geovec.rules.wordings import MAX_FILE_BYTES, Wordings, WordingsError


def load_wordings(path: Path, missing_ok: bool = False) -> Wordings:
    if missing_ok and not path.exists():
        return Wordings()
    try:
        with path.open("rb") as file:
            return Wordings.from_json(file.read(MAX_FILE_BYTES + 1))
    except OSError as error:
        raise GeoVecError(f"GeoVec cannot read the wordings {path} ({error.strerror}); check the path.") from error
    except WordingsError as error:
        raise GeoVecError(f"GeoVec cannot read the wordings {path.name}. {error}") from error


def save_wordings(wordings: Wordings, path: Path) -> None:
    """The only file that it replaces is another of wordings."""
    check_replaceable(path)
    load_wordings(path, missing_ok=True)
    with replacing(path) as draft:
        draft.write_bytes(wordings.to_json())
