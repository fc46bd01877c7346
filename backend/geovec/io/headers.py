"""Finding the header among a table's first rows, and the columns that hold its geometry."""

import re
from collections.abc import Sequence
from statistics import median_high
from typing import NamedTuple

MAX_TITLE_ROWS = 50
SAMPLE_ROWS = 200
SHAPES = ("wkt", "geometry", "geom", "the_geom", "wkt_geom")
DEGREES = ("lon", "lng", "long", "longitude", "longitud", "longitudine"), ("lat", "latitude", "latitud", "latitudine")
GRID = ("x", "easting"), ("y", "northing")
# What is added to a coordinate's name: "Latitude (deg)", "LAT_DD", "POINT_X", "xcoord".
QUALIFIERS = re.compile(r"\s*[(\[].*[)\]]$|^(point|coord|gps|decimal)[ _]?|[ _]?(coord|coordinate|dd|dms|deg|wgs ?84)$")
WKT = re.compile(r"(SRID=\d+;)?(MULTI)?(POINT|LINESTRING|POLYGON)\s*Z?M?\s*\(", re.IGNORECASE)
NUMBER_LIKE = re.compile(r"[-+−$€£]?\s?\d[\d\s.,/:%-]*")

Sample = Sequence[Sequence[str]]


class Header(NamedTuple):
    """`geometry` is the place of the column of shapes, or those of x and y, or empty."""

    row: int
    names: list[str]
    geometry: tuple[int, ...] = ()
    in_degrees: bool = False


def find_header(sample: Sample) -> Header | None:
    """Find the first row that names a geometry, or else the first that is as full as those below. Titles are not."""
    plain = _first_full_row(sample)
    for at in range(min(len(sample), MAX_TITLE_ROWS + 1)):
        header = _naming_geometry(at, _names(sample[at]))
        # In a table with no geometry, X and Y may be a record's ticks.
        if header and (plain is None or at <= plain or _has_places(header, sample[at + 1 :])):
            return header
    if plain is None:
        return None
    below = (at for row in sample[plain + 1 :] for at, cell in enumerate(row[: len(sample[plain])]) if WKT.match(cell))
    return Header(plain, _names(sample[plain]), tuple(sorted(set(below))[:1]))


def _names(row: Sequence[str]) -> list[str]:
    return [" ".join(cell.split()) if "\n" in cell else cell for cell in row]


def _naming_geometry(row: int, names: list[str]) -> Header | None:
    """Outlines go before coordinates, as a table of parcels often has their centres too."""
    exact = [name.lower().lstrip("# ") for name in names]
    for spelt in (exact, [QUALIFIERS.sub("", name[:100]) for name in exact]):
        for wanted in ((SHAPES,), DEGREES, GRID):
            places = [[at for at, name in enumerate(spelt) if name in choices] for choices in wanted]
            if all(places):
                return Header(row, names, tuple(found[0] for found in places), wanted is DEGREES)
    return None


def _has_places(header: Header, rows: Sample) -> bool:
    return any(all(at < len(row) and re.search(r"\d", row[at]) for at in header.geometry) for row in rows)


def _first_full_row(sample: Sample) -> int | None:
    filled = [[at for at, cell in enumerate(row) if cell] for row in sample]
    reaches = [cells[-1] + 1 for cells in filled if len(cells) > 1]
    if not reaches:
        return next((at for at, cells in enumerate(filled) if cells), None)
    reach, count = median_high(reaches), median_high(len(cells) for cells in filled if len(cells) > 1)
    # Excel and pandas leave the odd column unnamed, and a title above two columns fills one.
    full = [
        at for at, cells in enumerate(filled) if 3 * len(cells) >= 2 * count and cells[-1] + 1 >= reach - (count > 3)
    ]
    first, *rest = full
    if rest and not filled[first + 1] and _is_all_words(sample[rest[0]]) and not _is_all_words(sample[full[-1]]):
        return rest[0]  # The first is a title with a comma in it, set off by an empty row.
    return first


def _is_all_words(row: Sequence[str]) -> bool:
    return not any(map(NUMBER_LIKE.fullmatch, row))
