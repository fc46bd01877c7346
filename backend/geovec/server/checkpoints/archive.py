"""A checkpoint as a zip."""

import io
import shutil
import zipfile
import zlib
from pathlib import Path, PurePosixPath

from geovec.errors import GeoVecError
from geovec.server.limits import MIB

DESCRIPTION, WEIGHTS, REPORT = "checkpoint.json", "weights.safetensors", "report.json"
READER, READER_WEIGHTS = "reader.json", "reader.safetensors"
FILES = (DESCRIPTION, WEIGHTS, REPORT, READER, READER_WEIGHTS)
MAX_JSON_BYTES = MIB
MAX_MEMBERS = 1000
MEMBER_SIGNATURE = b"PK\x01\x02"
REMEDY = "import a checkpoint's zip as it was downloaded"


def pack(folder: Path) -> bytes:
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w", strict_timestamps=False) as archive:
        for name in FILES:
            if (folder / name).exists():
                archive.write(folder / name, name)
    return stream.getvalue()


def unpack(content: bytes, folder: Path, max_bytes: int) -> None:
    """Only a checkpoint's own files are written, and under our names, so a member's name never becomes a path."""
    if content.count(MEMBER_SIGNATURE) > MAX_MEMBERS:  # Counted before zipfile makes an object for each.
        raise GeoVecError(f"The zip holds over {MAX_MEMBERS:,} files; {REMEDY}.")
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            members = _checkpoint_members(archive)
            _check_sizes(members, max_bytes)
            for name, member in members.items():
                with archive.open(member) as source, (folder / name).open("wb") as target:
                    shutil.copyfileobj(source, target)  # zipfile stops at the size that was checked.
    except (zipfile.BadZipFile, zlib.error, EOFError, ValueError, OverflowError, RuntimeError) as error:
        raise GeoVecError(f"The file is not a zip, or is damaged, cut short or encrypted; {REMEDY}.") from error


def _checkpoint_members(archive: zipfile.ZipFile) -> dict[str, zipfile.ZipInfo]:
    """People zip the folder as often as its files."""
    members = {PurePosixPath(member.filename.replace("\\", "/")): member for member in archive.infolist()}
    places = [path.parent for path in members if path.name == DESCRIPTION and path.with_name(WEIGHTS) in members]
    if not places:
        raise GeoVecError(f"The zip holds no {DESCRIPTION} with its {WEIGHTS}; {REMEDY}.")
    place = min(places, key=lambda path: len(path.parts))
    if not all(other.is_relative_to(place) for other in places):
        raise GeoVecError("The zip holds several checkpoints; zip and import them one at a time.")
    return {name: members[place / name] for name in FILES if place / name in members}


def _check_sizes(members: dict[str, zipfile.ZipInfo], max_bytes: int) -> None:
    for name, member in members.items():
        limit = MAX_JSON_BYTES if name.endswith(".json") else max_bytes
        if member.file_size > limit:
            raise GeoVecError(f"The zip's {name} is over {limit / MIB:.0f} MiB; {REMEDY}.")
        # zipfile expands a block of the other methods whole, whatever size was declared.
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise GeoVecError("The zip uses an unusual compression; zip the checkpoint again with Deflate.")
