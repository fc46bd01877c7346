"""Finding the layers in a file, also inside a zip."""

import gzip
import re
import warnings
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, NamedTuple, cast

import pyogrio
from pyogrio.errors import DataLayerError, DataSourceError

from geovec.errors import GeoVecError
from geovec.geometry import limits

# GDAL's default of 4 degrees a chord loses 8 parts in 10,000 of a circle's area.
ARC_STEP_DEGREES = "0.25"
ZIPPED = (".shp", ".gpkg", ".geojson", ".fgb", ".gml", ".kml", ".tab", ".gdb")
TABLES = (".csv", ".tsv")


class Source(NamedTuple):
    """One layer of a file, or of that `member` of a zip."""

    path: Path
    member: str | None = None
    name: str = ""

    @property
    def is_gzipped(self) -> bool:
        return self.path.suffix.lower() == ".gz"

    @property
    def unpacked(self) -> Path:
        return Path(self.member) if self.member else self.path.with_suffix("") if self.is_gzipped else self.path

    @property
    def suffix(self) -> str:
        return self.unpacked.suffix.lower()

    @property
    def dataset(self) -> str:
        """What GDAL opens."""
        if self.member:
            return f"/vsizip/{self.path}/{self.member}"
        return f"/vsigzip/{self.path}" if self.is_gzipped else str(self.path)

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        if self.member:
            with zipfile.ZipFile(self.path) as archive, archive.open(self.member) as member:
                yield member
        else:
            with gzip.open(self.path) if self.is_gzipped else self.path.open("rb") as file:
                yield cast(IO[bytes], file)


@contextmanager
def reading_file(path: Path) -> Iterator[None]:
    """Sets GDAL up, and puts whatever goes wrong into a sentence."""
    if not path.exists():
        raise GeoVecError(f"GeoVec cannot read {path}: there is no such file; check the path.")
    if path.is_file() and not path.stat().st_size:
        raise GeoVecError(f"GeoVec cannot read {path.name}: the file is empty; export or download it again.")
    # pyogrio takes "!" for the end of an archive's name.
    if "!" in str(path) and pyogrio.util.vsi_path(path) != str(path):
        raise GeoVecError(f"GeoVec cannot read {path}, as its path has a '!' in it; rename it.")
    pyogrio.set_gdal_config_options({"OGR_ARC_STEPSIZE": ARC_STEP_DEGREES})
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except UnicodeError as error:
        raise GeoVecError(
            f"GeoVec cannot read the text in {path.name}; save it as UTF-8, or give --encoding."
        ) from error
    except MemoryError as error:
        raise GeoVecError(f"GeoVec cannot read {path.name} in the memory that is free; use a part of it.") from error
    except (DataSourceError, DataLayerError, zipfile.BadZipFile, zlib.error, EOFError, LookupError, OSError) as error:
        # GDAL goes on to advise on its own settings, which are not the user's to change here.
        cause = re.split(r"; It might help|\. Set |\. You may", " ".join(str(error).split()))[0].rstrip(".")
        beside = ", with its .shx, .dbf and .prj" * (path.suffix.lower() == ".shp")
        raise GeoVecError(f"GeoVec cannot read {path} ({cause}); export or download it again{beside}.") from error


def list_sources(path: str | Path) -> list[Source]:
    """The file's layers that may have geometry."""
    path = Path(path)
    with reading_file(path):
        limits.check_size(path.name, file_bytes=_unpacked_size(path))
        return [file._replace(name=name) for file in _files(path) for name in _layer_names(file)]


def choose_source(sources: list[Source], name: str) -> Source:
    for matches in (lambda other: other == name, lambda other: other.casefold() == name.casefold()):
        if found := [source for source in sources if matches(source.name)]:
            return found[0]
    raise GeoVecError(f"There is no layer '{name}'; give one of {', '.join(source.name for source in sources)}.")


def _unpacked_size(path: Path) -> int:
    if path.suffix.lower() == ".zip":
        with zipfile.ZipFile(path) as archive:
            return sum(member.file_size for member in archive.infolist())
    if Source(path).is_gzipped:
        with gzip.open(path) as file:
            return file.seek(limits.MAX_FILE_BYTES + 1)  # It stops at the end.
    return path.stat().st_size


def _files(path: Path) -> list[Source]:
    """GDAL looks only at the top of a zip, and people zip folders. Beside other layers, a table only describes them."""
    if path.suffix.lower() != ".zip":
        return [Source(path)]
    with zipfile.ZipFile(path) as archive:
        members = [Path(name) for name in archive.namelist() if "__MACOSX" not in name]
    found = {part for member in members for part in (member, member.parent) if part.suffix.lower() in ZIPPED}
    found = found or {member for member in members if member.suffix.lower() in TABLES}
    return [Source(path, member.as_posix()) for member in sorted(found)] or [Source(path)]


def _layer_names(file: Source) -> list[str]:
    if file.suffix in TABLES:
        return [file.unpacked.stem]
    return [str(name) for name, geometry_type in pyogrio.list_layers(file.dataset) if geometry_type]
