"""Opening a file of any format, and reading its layers and tables."""

import json
import logging
import lzma
import re
import tarfile
import warnings
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import NamedTuple
from xml.etree.ElementTree import ParseError

import pyogrio
from pyarrow import ArrowException
from pyogrio.errors import DataLayerError, DataSourceError
from python_calamine import CalamineError

from geovec.errors import GeoVecError
from geovec.geometry.layer import Layer
from geovec.geometry.table import Table
from geovec.io.archives import DELIMITED, PARQUET, WORKBOOKS, DataFile, data_files
from geovec.io.contents import Part
from geovec.io.delimited import delimited_parts
from geovec.io.drawings import drawing_parts
from geovec.io.gdal_layers import gdal_parts
from geovec.io.parquet import parquet_parts
from geovec.io.text_encodings import Encodings
from geovec.io.workbooks import workbook_parts

logger = logging.getLogger(__name__)

# For the arcs that GDAL alone can follow, as in a DXF. Its default of 4 degrees loses 8 parts in 10,000 of a circle.
ARC_STEP_DEGREES = "0.25"
FORMAT_FAULTS = (DataSourceError, DataLayerError, CalamineError, ArrowException, json.JSONDecodeError, ParseError)
ARCHIVE_FAULTS = (zipfile.BadZipFile, tarfile.TarError, zlib.error, lzma.LZMAError, EOFError)


class Source(NamedTuple):
    """A layer or table of a file, not yet read."""

    file: DataFile
    part: Part

    @property
    def name(self) -> str:
        return self.part.name

    @property
    def is_table(self) -> bool:
        """Whether it is known beforehand to have no geometry."""
        return self.part.is_table or self.file.is_companion

    def read(self, crs: str | None = None) -> Table:
        """Read a `Layer` if it has geometry. `crs` is for one that has none, or one that it cannot be in."""
        with _reading(self.file.path):
            ids, columns, geometries, declared = self.part.read()
            if geometries is None:
                return Table(self.name, ids, columns)
            return Layer(self.name, geometries, declared, ids, columns, fallback_crs=crs)


@contextmanager
def open_sources(path: Path, encodings: Encodings) -> Iterator[list[Source]]:
    """List a file's layers and tables, which can be read until the block ends."""
    _check_path(path)
    sources = []
    with ExitStack() as stack:
        with _reading(path):
            files = stack.enter_context(data_files(path))
        for file in files:
            try:
                with _reading(path):
                    sources += [Source(file, part) for part in _parts(file, encodings)]
            except GeoVecError as error:
                if not file.is_companion:
                    raise
                logger.warning("Left out: %s", error)
        yield sources


def choose_source(sources: list[Source], name: str) -> Source:
    for matches in (lambda other: other == name, lambda other: other.casefold() == name.casefold()):
        if found := [source for source in sources if matches(source.name)]:
            return found[0]
    raise GeoVecError(f"There is no layer '{name}'; give one of {', '.join(source.name for source in sources)}.")


def read_layer(path: str | Path, name: str | None = None, crs: str | None = None) -> Layer:
    """Read the named layer, or the first."""
    with open_sources(Path(path), Encodings()) as sources:
        sources = [source for source in sources if not source.is_table]
        layer = (choose_source(sources, name) if name else sources[0]).read(crs) if sources else None
    if not isinstance(layer, Layer):
        raise no_geometry(Path(path))
    return layer


def no_geometry(path: Path) -> GeoVecError:
    if path.suffix.lower() in (*DELIMITED, *WORKBOOKS):
        return GeoVecError(f"{path.name} has no geometry; its header must name a WKT column, or lon and lat.")
    return GeoVecError(f"{path.name} is empty of layers with geometry; give a file of parcels.")


def _parts(file: DataFile, encodings: Encodings) -> list[Part]:
    encodings.named_for(file)  # It counts as used, even if the format needs none.
    if file.suffix in DELIMITED:
        return delimited_parts(file, encodings)
    if file.suffix in WORKBOOKS:
        return workbook_parts(file)
    if file.suffix in PARQUET:
        return parquet_parts(file)
    return drawing_parts(file, encodings) if file.suffix == ".dxf" else gdal_parts(file, encodings)


def _check_path(path: Path) -> None:
    if not path.exists():
        raise GeoVecError(f"GeoVec cannot read {path}: there is no such file; check the path.")
    if path.is_file() and not path.stat().st_size:
        raise GeoVecError(f"GeoVec cannot read {path.name}: the file is empty; export or download it again.")
    if path.suffix.lower() in (".dwg", ".7z", ".rar"):
        remedy = "save the drawing as DXF" if path.suffix.lower() == ".dwg" else "unpack it first"
        raise GeoVecError(f"GeoVec cannot read {path.suffix} files such as {path.name}; {remedy}.")
    # pyogrio takes "!" for the end of an archive's name.
    if "!" in str(path) and pyogrio.util.vsi_path(path) != str(path):
        raise GeoVecError(f"GeoVec cannot read {path}, as its path has a '!' in it; rename it.")


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    """Set GDAL up, and put whatever goes wrong into a sentence."""
    pyogrio.set_gdal_config_options({"OGR_ARC_STEPSIZE": ARC_STEP_DEGREES})
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except UnicodeError as error:
        raise GeoVecError(
            f"GeoVec cannot read the text in {path.name}; save it as UTF-8, or name its encoding, "
            f"as in --encoding {path.name}=cp1252 (utf-16 for Excel's Unicode text)."
        ) from error
    except MemoryError as error:
        raise GeoVecError(f"GeoVec cannot read {path.name} in the memory that is free; use a part of it.") from error
    except (*FORMAT_FAULTS, *ARCHIVE_FAULTS, LookupError, OSError) as error:
        # GDAL goes on to advise on its own settings, which are not the user's to change here.
        cause = re.split(r"; It might help|\. Set |\. You may|: - method", " ".join(str(error).split()))[0].rstrip(".")
        beside = ", with its .shx, .dbf and .prj" * (path.suffix.lower() == ".shp")
        raise GeoVecError(f"GeoVec cannot read {path} ({cause}); export or download it again{beside}.") from error
