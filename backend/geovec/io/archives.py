"""The data files at a path: the file itself, or those in a zip or tar archive."""

import gzip
import shutil
import tarfile
import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from typing import IO, NamedTuple, cast

from geovec.errors import GeoVecError
from geovec.geometry import limits

TARS = (".tar", ".tar.gz", ".tgz", ".tar.bz2", ".tbz2", ".tar.xz", ".txz")
DELIMITED = (".csv", ".tsv", ".txt")
WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
PARQUET = (".parquet", ".geoparquet")
# An archive's data are its files of the first kind that it holds. Beside them, a table only describes them.
KINDS = (
    (".shp", ".gpkg", ".geojson", ".fgb", ".gml", ".kml", ".tab", ".gdb"),
    (".dxf", ".geojsonl", ".mif", *PARQUET),
    (".csv", ".tsv"),
    (".dbf", *WORKBOOKS),
    (".json", ".sqlite"),
    (".txt",),
)
TABLES = (".csv", ".tsv", ".dbf", *WORKBOOKS)
MAX_MEMBERS = 100_000


class DataFile(NamedTuple):
    """The file at `path`, or that `member` of it. A tar file's members are read from the zip file `repacked`."""

    path: Path
    member: str | None = None
    repacked: Path | None = None
    is_companion: bool = False

    @property
    def is_gzipped(self) -> bool:
        return not self.member and self.path.suffix.lower() == ".gz"

    @property
    def unpacked(self) -> Path:
        return Path(self.member) if self.member else self.path.with_suffix("") if self.is_gzipped else self.path

    @property
    def name(self) -> str:
        return self.unpacked.name

    @property
    def suffix(self) -> str:
        return self.unpacked.suffix.lower()

    @property
    def dataset(self) -> str:
        """What GDAL opens."""
        if self.member:
            return f"/vsizip/{self.repacked or self.path}/{self.member}"
        return f"/vsigzip/{self.path}" if self.is_gzipped else str(self.path)

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        if self.member:
            with zipfile.ZipFile(self.repacked or self.path) as archive, archive.open(self.member) as member:
                yield member
        else:
            with gzip.open(self.path) if self.is_gzipped else self.path.open("rb") as file:
                yield cast(IO[bytes], file)

    def sidecar(self, suffix: str) -> "DataFile | None":
        """Find the file of the same name with another ending, in the archive or else beside it."""
        endings = (suffix, suffix.upper())
        if self.member:
            wanted = {self.unpacked.with_suffix(ending).as_posix() for ending in endings}
            with zipfile.ZipFile(self.repacked or self.path) as archive:
                if found := wanted.intersection(archive.namelist()):
                    return self._replace(member=found.pop())
        return next((DataFile(path) for path in map(self.path.with_suffix, endings) if path.is_file()), None)

    def projection(self) -> str | None:
        """Read the CRS from a .prj file beside it."""
        if sidecar := self.sidecar(".prj"):
            with sidecar.open() as file:
                return file.read().decode("utf-8-sig")
        return None


@contextmanager
def data_files(path: Path) -> Iterator[list[DataFile]]:
    """List the files that may hold layers or tables. They can be read until the block ends."""
    if path.name.lower().endswith(TARS):
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
            _repack(path, repacked := Path(folder, "repacked.zip"))
            yield _members(path, repacked)
    elif path.suffix.lower() == ".zip":
        yield _members(path) or [DataFile(path)]
    else:
        limits.check_size(path.name, file_bytes=_unpacked_size(DataFile(path)))
        yield [DataFile(path)]


def check_unpacked_size(name: str, archive: zipfile.ZipFile) -> None:
    limits.check_size(name, file_bytes=sum(member.file_size for member in archive.infolist()))


def _unpacked_size(file: DataFile) -> int:
    if not file.is_gzipped:
        return file.path.stat().st_size
    with file.open() as content:
        return content.seek(limits.MAX_FILE_BYTES + 1)  # It stops at the end.


def _repack(path: Path, repacked: Path) -> None:
    """GDAL reads no bzip2 or xz. Copying into a zip, rather than a folder, gives members' names no say over paths."""
    size = 0
    with tarfile.open(path) as source, zipfile.ZipFile(repacked, "w") as target:
        for count, member in enumerate(source, 1):
            limits.check_size(path.name, file_bytes=(size := size + member.size))
            if count > MAX_MEMBERS:
                raise GeoVecError(f"{path.name} holds over {MAX_MEMBERS:,} files; unpack those that you need.")
            if member.isfile() and (content := source.extractfile(member)):
                name = PurePosixPath(member.name.lstrip("/")).as_posix()
                with target.open(name, "w", force_zip64=member.size > zipfile.ZIP64_LIMIT) as copy:
                    shutil.copyfileobj(content, copy)


def _members(path: Path, repacked: Path | None = None) -> list[DataFile]:
    """GDAL looks only at the top of a zip, and people pack folders. macOS and Office add files of their own."""
    with zipfile.ZipFile(repacked or path) as archive:
        check_unpacked_size(path.name, archive)
        members = [Path(name) for name in archive.namelist() if "__MACOSX" not in name]
    found = sorted({part for one in members if not one.name.startswith(("._", "~$")) for part in (one, one.parent)})
    data = next(filter(None, ([one for one in found if one.suffix.lower() in kind] for kind in KINDS)), [])
    owned = {one.with_suffix(ending) for one in data for ending in (one.suffix, ".dbf", ".DBF")}
    companions = [one for one in found if one.suffix.lower() in TABLES and one not in owned]
    return [DataFile(path, one.as_posix(), repacked, one not in owned) for one in (*data, *companions)]
