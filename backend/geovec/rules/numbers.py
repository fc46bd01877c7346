"""Whether a field holds numbers or codes, and how a value is spelt as text."""

from __future__ import annotations

import math
import re
from collections.abc import Collection, Iterable
from typing import Any

# A float holds every whole number of up to 15 digits. A longer one is an id.
MAX_DIGITS = 15
# No leading zero, as in 007, and no plus before a long run of digits, as in a telephone number.
DECIMAL = rf"(?!\+\d{{7}})[-+]?((0|[1-9]\d{{0,{MAX_DIGITS - 1}}})(\.\d*)?|\.\d+)"
# As programs write it: 1e-05, 1.2E+07 or 1.2E7, but not the lot 12E3.
SCIENTIFIC = r"[-+]?\d((\.\d+)?e[-+]|\.\d+e)\d{1,2}"
NUMBER = re.compile(f"{DECIMAL}|{SCIENTIFIC}|nan", re.ASCII | re.IGNORECASE)
CURRENCY = re.compile(r"(?:R|US|C|A)?\$|[€£¥₩]|\b(?:USD|EUR|GBP|CHF)\b")
SURELY_GROUPED = re.compile(r"^-?\d{1,2},\d{3}\b")
# A decimal point and a decimal comma, each with what makes it a float. Brackets are an accountant's minus.
STYLES = [
    (re.compile(r"[-(]?(\d{1,3}([, ']\d{3})+|\d+)(\.\d{1,2})?\)?"), str.maketrans("(", "-", ", ')")),
    (re.compile(r"[-(]?(\d{1,3}([.\s]\d{3})+|\d+)(,\d{1,2})?\)?"), str.maketrans("(,", "-.", ". \xa0\u202f)")),
]
# What stands in a cell for a value that is not known: in any field, and among numbers, dates or names.
BLANKS = {"", "n/a", "#n/a", "null", "<null>", "-", "--", "?"}
NO_NUMBER = BLANKS | {"na", "none", "unknown", "unk", "tbd", "not available", "inconnu", "desconocido", "unbekannt"}
NO_DATA = (-999.0, -9999.0, -99999.0, -999999.0, -9999999.0)
YEARS = (1000, 2200)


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


def as_amounts(texts: Collection[str]) -> dict[str, float] | None:
    """Each text's number, or None unless they are all amounts, such as "$84,500", or stand for none."""
    filled = [text for text in texts if text.lower() not in NO_NUMBER]
    if are_numbers(filled):
        return {text: float(text) for text in filled} if filled or not any(texts) else None
    priced = any(CURRENCY.search(text) for text in filled)
    bare = {text: CURRENCY.sub("", text).strip() for text in filled}
    # Without a currency, "101,102" is two codes.
    if not (priced or any(SURELY_GROUPED.search(text) for text in filled)):
        return None
    styles = STYLES[::-1] if any("€" in text or "R$" in text for text in filled) else STYLES[: 1 + priced]
    for style, marks in styles:
        if all(map(style.fullmatch, bare.values())):
            return {text: float(number.translate(marks)) for text, number in bare.items()}
    return None
