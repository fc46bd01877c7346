"""Tidying a CSV file as spreadsheets and databases save it, into one that GDAL reads rightly."""

import csv
import re
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from geovec.errors import GeoVecError
from geovec.geometry.limits import check_size

DELIMITERS = "\t,;|"
MAX_TITLE_LINES = 50
MAX_CELL_LENGTH = 10_000_000
SHAPES = ("wkt", "geometry", "geom", "the_geom", "wkt_geom")
DEGREES = ("lon", "lng", "long", "longitude"), ("lat", "latitude")
GRID = ("x", "easting"), ("y", "northing")
EWKT = re.compile(r"SRID=(\d+);", re.IGNORECASE)
HEX_EWKB = re.compile(r"01[0-9A-F]{6}[26AE]0([0-9A-F]{8})", re.IGNORECASE)


class Header(NamedTuple):
    """`geometry` is the place of the column of shapes, or those of x and y."""

    delimiter: str
    names: list[str]
    geometry: tuple[int, ...]
    in_degrees: bool = False

    @property
    def has_shapes(self) -> bool:
        return len(self.geometry) == 1

    @property
    def gdal_options(self) -> dict[str, str]:
        shapes = {"GEOM_POSSIBLE_NAMES": self.names[self.geometry[0]], "KEEP_GEOM_COLUMNS": "NO"}
        return {"HEADERS": "YES", "SEPARATOR": "COMMA", "MAX_LINE_SIZE": "-1"} | (shapes if self.has_shapes else {})


def tidy_table(name: str, lines: Iterable[str], tidied: Path) -> tuple[Header, str | None]:
    """Writes the header and the rows alone, parted by commas. Also gives the CRS, if the table itself tells it."""
    csv.field_size_limit(MAX_CELL_LENGTH)
    lines = _checked(name, lines)
    header, above = _find_header(name, lines)
    srids: set[int] = set()
    with tidied.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, quoting=csv.QUOTE_ALL)
        writer.writerow(header.names)
        for count, row in enumerate(_rows(name, lines, header, above), 1):
            check_size(name, features=count)
            if header.has_shapes:
                row[header.geometry[0]], srid = _split_srid(row[header.geometry[0]].replace("\xa0", " "))
                srids.add(srid)
            writer.writerow(row)
    srids.discard(0)
    if len(srids) > 1:
        raise GeoVecError(f"The rows of {name} are in more than one CRS, by their SRID; export them in one.")
    return header, f"EPSG:{srids.pop()}" if srids else "EPSG:4326" if header.in_degrees else None


def _checked(name: str, lines: Iterable[str]) -> Iterator[str]:
    for line in lines:
        if "\0" in line:  # GDAL would drop such a row in silence.
            raise GeoVecError(f"GeoVec cannot read {name}, which holds NUL bytes; save it again as UTF-8 CSV.")
        yield line


def _find_header(name: str, lines: Iterator[str]) -> tuple[Header, int]:
    """The first line that names the geometry, and its number. Titles and Excel's `sep=` line stand above it."""
    for number, line in enumerate(islice(lines, MAX_TITLE_LINES + 1), 1):
        headers = [_as_header(line.lstrip("\ufeff#")[:100_000], delimiter) for delimiter in DELIMITERS]
        if found := [header for header in headers if header]:
            return max(found, key=lambda header: len(header.names)), number
    raise GeoVecError(f"GeoVec cannot read any geometry in {name}; its header must name a WKT column, or lon and lat.")


def _as_header(line: str, delimiter: str) -> Header | None:
    """Outlines go before coordinates, as a table of parcels often has their centres too."""
    names = [cell.strip() for cell in next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])]
    for wanted in ((SHAPES,), DEGREES, GRID):
        places = [[at for at, name in enumerate(names) if name.lower() in choices] for choices in wanted]
        if all(places):
            return Header(delimiter, names, tuple(found[0] for found in places), wanted is DEGREES)
    return None


def _rows(name: str, lines: Iterator[str], header: Header, above: int) -> Iterator[list[str]]:
    """Each as wide as the header. Empty rows and repeats of the header are no features, and take no id."""
    reader = csv.reader(lines, delimiter=header.delimiter, skipinitialspace=True, strict=True)
    width = len(header.names)
    try:
        for cells in reader:
            row = [cell.strip() for cell in cells] + [""] * (width - len(cells))
            if any(row[width:]):
                raise csv.Error("it has more cells than the header")
            if any(row) and row[:width] != header.names:
                yield row[:width]
    except csv.Error as error:
        raise GeoVecError(
            f"GeoVec cannot read line {above + reader.line_num} of {name} ({error}); check its quotation marks."
        ) from error


def _split_srid(shape: str) -> tuple[str, int]:
    """PostGIS writes the CRS into each shape, where GDAL either overlooks it or drops the shape. 0 is no CRS."""
    if found := EWKT.match(shape):
        return shape[found.end() :], int(found[1])
    found = HEX_EWKB.match(shape)
    return shape, int.from_bytes(bytes.fromhex(found[1]), "little") if found else 0
