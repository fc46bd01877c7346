"""The geometry in a table's cells: WKT or WKB in one column, or coordinates in two."""

import csv
import re
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import shapely

from geovec.errors import GeoVecError
from geovec.geometry.frame import Geometries
from geovec.io.gdal_layers import read_dataset
from geovec.io.numerals import PLAIN_MARKS, Cells
from geovec.rules.numbers import as_text

EWKT = re.compile(r"SRID=(\d+);", re.IGNORECASE)
HEX_EWKB = re.compile(r"01[0-9A-F]{6}[26AE]0([0-9A-F]{8})", re.IGNORECASE)
PLAIN_WKT = re.compile(r"$|(MULTI)?(POINT|LINESTRING|POLYGON)", re.IGNORECASE)
# 68.9998 W, N 42° 21.76', 42°21'45.7"N, 42:21:45.7 or -68 59 59. Only the last part may have decimals.
ANGLE = re.compile(
    r"""(?P<before>[NSEWO]?)\ ?(?P<sign>[-+]?)
    (?P<parts>(\d{1,3}\ ?[°ºD:\ -]\ ?([0-5]?\d\ ?['′’:\ -]\ ?)?(?=[0-5]?\d(?!\d)))?\d{1,3}(\.\d+)?)
    \ ?[°º'′’"″”]{0,2}\ ?(?P<after>[NSEWO]?)""",
    re.VERBOSE,
)


def shapes(name: str, cells: Cells) -> tuple[Geometries, str | None]:
    """Parse WKT, EWKT, hex WKB or GeoJSON. Also give the CRS, if the shapes name one."""
    split = [_split_srid(as_text(cell).replace("\xa0", " ")) for cell in cells]
    srids = {srid for _, srid in split} - {0}
    if len(srids) > 1:
        raise GeoVecError(f"The rows of {name} are in more than one CRS, by their SRID; export them in one.")
    with tempfile.TemporaryDirectory() as folder:  # GDAL reads more kinds of shape than GEOS does.
        with (path := Path(folder, "shapes.csv")).open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows([("row", "shape"), *enumerate(text for text, _ in split)])
        may_have_arcs = not all(PLAIN_WKT.match(text) for text, _ in split)
        options = {
            "GEOM_POSSIBLE_NAMES": "shape",
            "KEEP_GEOM_COLUMNS": "NO",
            "SEPARATOR": "COMMA",
            "MAX_LINE_SIZE": "-1",
        }
        read = read_dataset(name, path, may_have_arcs, columns=[], **options)
    return np.asarray(read.geometries), f"EPSG:{srids.pop()}" if srids else None


def points(name: str, x_cells: Cells, y_cells: Cells) -> Geometries:
    """Make a point of each row, or None where a cell holds no coordinate or both hold 0, which is for "unknown"."""
    x = np.array([_coordinate(name, cell, "EW") for cell in x_cells], dtype=float)
    y = np.array([_coordinate(name, cell, "NS") for cell in y_cells], dtype=float)
    found = shapely.points(x, y)
    found[((x == 0) & (y == 0)) | ~np.isfinite(x + y)] = None
    return found


def check_some_place(name: str, geometries: Geometries, cells: Cells) -> None:
    """Refuse a table whose places are all written in a form that is not understood."""
    if shapely.is_missing(geometries).all():
        for row in cells:
            if all(re.search("[1-9]", as_text(cell)) for cell in row):
                example = ", ".join(as_text(cell)[:40] for cell in row)
                raise GeoVecError(f"GeoVec cannot read the places in {name}, such as {example}; give WKT or numbers.")


def _coordinate(name: str, cell: Any, hemispheres: str) -> float:
    if isinstance(cell, float):
        return cell
    text = as_text(cell).translate(PLAIN_MARKS).replace(",", ".")
    try:
        return float(text)
    except ValueError:
        angle = ANGLE.fullmatch(text.upper())
    if angle is None:
        return np.nan
    letter = angle["before"] + angle["after"]
    # O is west in French and Spanish, and east in German.
    if letter not in ("", *hemispheres) or (angle["sign"], letter) == ("-", hemispheres[0]):
        raise GeoVecError(
            f"GeoVec cannot tell where {cell} in {name} lies; "
            f"in that column, use {' or '.join(hemispheres)}, or else a sign."
        )
    degrees = sum(float(part) / 60**place for place, part in enumerate(re.findall(r"[\d.]+", angle["parts"])))
    return -degrees if angle["sign"] == "-" or letter == hemispheres[1] else degrees


def _split_srid(shape: str) -> tuple[str, int]:
    """PostGIS writes the CRS into each shape, where GDAL either overlooks it or drops the shape. 0 is no CRS."""
    if found := EWKT.match(shape):
        return shape[found.end() :], int(found[1])
    found = HEX_EWKB.match(shape)
    return shape, int.from_bytes(bytes.fromhex(found[1]), "little") if found else 0
