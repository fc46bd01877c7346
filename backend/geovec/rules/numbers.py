"""Whether a field holds numbers or codes, and how a value is spelt as text."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable
from typing import Any

# A float holds every whole number of up to 15 digits. A longer one is an id.
MAX_DIGITS = 15
# No leading zero, as in 007, and no plus before a long run of digits, as in a telephone number.
DECIMAL = rf"(?!\+\d{{7}})[-+]?((0|[1-9]\d{{0,{MAX_DIGITS - 1}}})(\.\d*)?|\.\d+)"
# As programs write it: 1e-05, 1.2E+07 or 1.2E7, but not the lot 12E3.
SCIENTIFIC = r"[-+]?\d((\.\d+)?e[-+]|\.\d+e)\d{1,2}"
NUMBER = re.compile(f"{DECIMAL}|{SCIENTIFIC}|nan", re.ASCII | re.IGNORECASE)


def as_text(value: Any) -> str:
    """Spell a value as it is listed and matched: whole numbers have no decimals, and a missing value is empty."""
    if isinstance(value, float):
        return "" if math.isnan(value) else str(int(value)) if value.is_integer() else str(value)
    if isinstance(value, bool):
        return str(value).lower()
    return "" if value is None else str(value).strip()


def are_numbers(texts: Iterable[str]) -> bool:
    """Tell whether a field's values, as `as_text` spells them, are all numbers.

    12.50 is a number, unless the field also holds 12.5: then the zero tells two codes apart, as with lots 1.1 and 1.10.
    A field that is stored as floating point holds numbers, and needs no test.
    """
    fractions: dict[float, str] = {}
    for text in filter(None, texts):
        if not NUMBER.fullmatch(text):
            return False
        if "." in text and (number := float(text)) % 1 and fractions.setdefault(number, text) != text:
            return False
    return True
