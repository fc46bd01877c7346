"""The rows that people put round a table's records: units under the header, and totals and notes at the foot."""

import re
from typing import Any

import numpy as np
import shapely

from geovec.geometry.frame import Geometries
from geovec.io.headers import NUMBER_LIKE
from geovec.io.numerals import COMMA, POINT, Cells
from geovec.rules.numbers import as_text

TOTAL = re.compile(
    r"(grand )?(totals?|sum|average|mean|summe|gesamt|insgesamt|somme|moyenne|suma|totale|totaal)( ?\(.*\))?\s*:?",
    re.IGNORECASE,
)
NOTE = re.compile(r"(sources?|notes?|quelle|fuente|fonte)\s*:|[*#©]+\s*[^\W\d]|\(\d+ rows?\b", re.IGNORECASE)
UNIT = re.compile(
    r"[(\[][^\d].*[)\]]|[%°$€£]|(sq\.? ?|square )?(k?m|ft|feet|mi|met(er|re)s?)[2²]?|sf|ha|ac|acres?|hectares?"
    r"|(decimal )?deg(rees)?.*|usd|eur|gbp|dollars|years?|percent|count|number|integer|float",
    re.IGNORECASE,
)
# A spreadsheet may show a sum with fewer decimals than its parts.
ROUNDING = 0.01


def rows_above_notes(cells: Cells) -> int:
    """Count the rows above those at the foot that hold only a note, such as "Source: the cadastre"."""
    count = len(cells)
    while count and cells.shape[1] > 1 and len(filled := _filled(cells[count - 1])) == 1 and NOTE.match(filled[0]):
        count -= 1
    return count


def rows_above_totals(cells: Cells, geometries: Geometries | None) -> int:
    """Count the rows above the totals. A label alone is not enough, as a filling station may be named Total."""
    rows = records = len(cells)
    while records > 1 and any(map(TOTAL.fullmatch, _filled(cells[records - 1]))):
        records -= 1
    while rows > records and (
        _holds_totals(cells[rows - 1], cells[:records])
        if geometries is None
        else _is_no_place(geometries[rows - 1], geometries[:records])
    ):
        rows -= 1
    return rows


def is_units_row(cells: Cells, lacks_place: bool) -> bool:
    """Tell whether the first row has no number, and has units above columns of numbers.

    `lacks_place` is for a row with no geometry in a table that has some, where other words will do for a unit.
    """
    if len(cells) < 2 or any(map(NUMBER_LIKE.fullmatch, _filled(cells[0]))):
        return False
    units = [as_text(column[0]) for column in cells.T if column[0] != "" and _holds_numbers(column[1:])]
    return any(map(UNIT.fullmatch, units)) or (lacks_place and len(set(units)) > 1)


def _filled(cells: Cells) -> list[str]:
    return [text for text in map(as_text, cells) if text]


def _holds_numbers(column: Cells) -> bool:
    texts = _filled(column[:1000])
    return 2 * sum(bool(NUMBER_LIKE.fullmatch(text)) for text in texts) > len(texts)


def _is_no_place(shape: shapely.Geometry | None, above: Geometries) -> bool:
    """Whether it is missing, or is the sum or the mean of the places above."""
    place, places = shapely.get_coordinates(shape), shapely.get_coordinates(above)
    if not len(place):
        return True
    sums, means = places.sum(0), places.sum(0) / max(len(places), 1)
    is_sum = np.allclose(place, sums, rtol=0, atol=ROUNDING if len(places) > 1 else 0)
    return is_sum or np.allclose(place, means, rtol=1e-7, atol=0)


def _holds_totals(row: Cells, above: Cells) -> bool:
    """Whether a cell is the sum of its column, or the row is a label and then numbers where records have words too."""
    for cell, column in zip(row, above.T, strict=True):
        if NUMBER_LIKE.fullmatch(as_text(cell)) and len(parts := _filled(column)) > 1 and _is_sum(cell, parts):
            return True
    label, *rest = _filled(row)
    is_sparse = len(rest) + 1 < len(_filled(above[-1])) or label.lower() != "total"
    return is_sparse and bool(TOTAL.fullmatch(label)) and all(map(NUMBER_LIKE.fullmatch, rest))


def _is_sum(cell: Any, parts: list[str]) -> bool:
    for convention in (POINT, COMMA):
        try:
            total, *numbers = (float(convention.plain(text).strip("$€£")) for text in (as_text(cell), *parts))
        except ValueError:
            continue
        if total and abs(total - sum(numbers)) <= ROUNDING:
            return True
    return False
