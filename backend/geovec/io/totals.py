"""The rows of totals that a spreadsheet puts under a table, which are no features."""

import re
from collections.abc import Callable

import numpy as np
import shapely

from geovec.geometry.frame import Geometries
from geovec.io.numerals import Cells

LABEL = re.compile(r"(grand )?(totals?|sum|average|mean|summe|gesamt|somme|totale|totaal)\s*:?", re.IGNORECASE)
# A spreadsheet may show a sum with fewer decimals than its parts.
ROUNDING = 0.01


def rows_above_totals(columns: dict[str, Cells], rows: int, read_geometries: Callable[[], Geometries]) -> int:
    """A label alone is not enough, as a filling station may be named Total."""
    count = rows
    while count > 1 and any(LABEL.fullmatch(cells[count - 1] or "") for cells in columns.values()):
        count -= 1
    if count == rows:
        return rows
    geometries = read_geometries()
    places = shapely.get_coordinates(geometries[:count])
    sums, means = places.sum(0), places.sum(0) / max(len(places), 1)

    def is_total(row: int) -> bool:
        place = shapely.get_coordinates(geometries[row])
        if not (len(place) and np.isfinite(place).all()):
            return True
        is_sum = np.allclose(place, sums, rtol=0, atol=ROUNDING if len(places) > 1 else 0)
        return is_sum or np.allclose(place, means, rtol=1e-7, atol=0)

    while rows > count and is_total(rows - 1):
        rows -= 1
    return rows
