"""Numbers in text cells, as a spreadsheet formats them: 1,250,000 or 1.250.000 or 12,5."""

import re
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from geovec.errors import GeoVecError

Cells = NDArray[np.object_]
PLAIN_MARKS = str.maketrans({"−": "-", "\xa0": " ", "\u202f": " "})


class Convention(NamedTuple):
    thousands: str
    decimal: str

    def fits(self, cell: str) -> bool:
        return bool(re.fullmatch(rf"-?([1-9]\d{{0,2}}([{self.thousands} ]\d{{3}})+|\d+)([{self.decimal}]\d+)?", cell))

    def plain(self, cell: str) -> str:
        return cell.translate(PLAIN_MARKS).replace(" ", "").replace(self.thousands, "").replace(self.decimal, ".")


POINT, COMMA = Convention(",", "."), Convention(".", ",")
CODE_LIST = re.compile(r"\d{3}([ ,]\d{3})*")
GROUPED_ID = re.compile(r"\d+([ .]\d{3}){2,}")


def with_plain_numbers(name: str, columns: dict[str, Cells], delimiter: str | None) -> dict[str, Cells]:
    """The columns, with those that hold only formatted numbers rewritten. One convention holds for the whole file."""
    distinct = {
        field: {cell.translate(PLAIN_MARKS) for cell in set(cells) if cell and isinstance(cell, str)}
        for field, cells in columns.items()
    }
    numeric = {
        field: [one for one in (POINT, COMMA) if all(map(one.fits, cells))]
        for field, cells in distinct.items()
        if not _are_codes(cells)
    }
    shown = {fitting[0] for fitting in numeric.values() if len(fitting) == 1}
    convention = COMMA if delimiter != "," and shown == {COMMA} else POINT
    if delimiter == ";" and len(shown) != 1:  # Semicolons mostly come from where the comma is the decimal mark.
        either = [field for field, fitting in numeric.items() if len(fitting) == 2]
        _refuse_doubt(name, ((field, cell) for field in either for cell in distinct[field]))
    return {
        field: np.array([convention.plain(cell) if isinstance(cell, str) else cell for cell in cells], dtype=object)
        if convention in numeric.get(field, ())
        else cells
        for field, cells in columns.items()
    }


def _are_codes(cells: set[str]) -> bool:
    """Lists such as 101,102, and ids of one width such as 12.345.678, only look like numbers."""
    one_width = len(set(map(len, cells))) == 1
    return all(map(CODE_LIST.fullmatch, cells)) or (one_width and all(map(GROUPED_ID.fullmatch, cells)))


def _refuse_doubt(name: str, cells: Iterable[tuple[str, str]]) -> None:
    for field, cell in cells:
        if POINT.plain(cell) != COMMA.plain(cell):
            raise GeoVecError(
                f"GeoVec cannot tell whether {cell} in the column {field} of {name} has decimals or thousands; "
                "save the file with commas between its columns, or with no thousands marks."
            )
