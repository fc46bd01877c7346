"""Keeping a spreadsheet from running exported text as a formula."""

from __future__ import annotations

import re
from typing import Any

# By its locale and settings, a spreadsheet starts a new cell at a semicolon, a tab or a line break, even in quotes.
CELL_START = r"(?:^|(?<=[;\t\r\n]))"
# What it may trim from the front of a cell: spaces, quotation marks and invisible characters.
PADDING = r'(?:[^\S\t\r\n]|["\x00\u200b\ufeff])*'
FORMULA_START = re.compile(rf"{CELL_START}(?={PADDING}[=+\-@＝＋－＠])|^(?=[\t\r])")
NEGATIVE_NUMBER = re.compile(r"-[0-9]+(\.[0-9]+)?")


def escape_formulas(cell: Any) -> Any:
    """Put an apostrophe wherever a formula could start in a text. Numbers and other values pass unchanged."""
    if not isinstance(cell, str) or NEGATIVE_NUMBER.fullmatch(cell):
        return cell
    return FORMULA_START.sub("'", cell)
