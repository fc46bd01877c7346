"""Dates as tables spell them. Whether the day or the month comes first is settled by the whole column."""

from __future__ import annotations

import re
from collections.abc import Collection
from datetime import date, timedelta

from .numbers import NO_NUMBER, YEARS

DATE, DAY_FIRST, MONTH_FIRST = DATE_UNITS = ("date", "day_first", "month_first")
MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
TIME = r"(?:[T ]\d{1,2}:\d\d.*)?"
YEAR_FIRST = re.compile(rf"(\d{{4}})[-/.](\d\d?)[-/.](\d\d?){TIME}|(\d{{4}})(\d\d)(\d\d)")
YEAR_LAST = re.compile(rf"(\d\d?)([-/.])(\d\d?)[-/.](\d{{4}}|\d\d){TIME}")
MONTH = rf"((?:{'|'.join(MONTHS)})[a-z]*)\.?"
DAY = r"(\d\d?)(?:st|nd|rd|th)?"
NAMED = re.compile(rf"(?:{DAY}[- ](?:of )?{MONTH}|{MONTH} {DAY}),?[- ](\d{{4}}|\d\d){TIME}", re.IGNORECASE)
MILLISECONDS = re.compile(r"-?\d{9,13}000|-?\d{12,13}")
SPREADSHEET_DAYS = re.compile(r"[1-6]\d{4}")
NO_DATE = re.compile(r"[-0/.: ]*|-9{3,}")
# Programs write these where they have no date.
PLACEHOLDERS = {date(1899, 12, 30), date(1899, 12, 31), date(1900, 1, 1)}


def is_spelt_as_date(text: str) -> bool:
    """Whether it is a date whatever its field is called, as a bare number is not."""
    return not text.isdigit() and any(form.fullmatch(text) for form in (YEAR_FIRST, YEAR_LAST, NAMED))


def is_blank(text: str) -> bool:
    return text.lower() in NO_NUMBER or bool(NO_DATE.fullmatch(text))


def day_order(texts: Collection[str]) -> str | None:
    """None if it matters and no value tells. Dots are only ever used with the day first."""
    found = [match for match in map(YEAR_LAST.fullmatch, texts) if match]
    day_first = any(int(match[1]) > 12 or match[2] == "." for match in found)
    month_first = any(int(match[3]) > 12 for match in found)
    if day_first != month_first:
        return DAY_FIRST if day_first else MONTH_FIRST
    return None if any(int(match[1]) != int(match[3]) for match in found) else DAY_FIRST


def as_date(text: str, order: str = DAY_FIRST) -> date | None:
    try:
        day = _parsed(text, order)
    except (ValueError, OverflowError):
        return None
    return day if day and day not in PLACEHOLDERS and YEARS[0] <= day.year <= YEARS[1] else None


def _parsed(text: str, order: str) -> date | None:
    if found := YEAR_FIRST.fullmatch(text):
        return date(*(int(part) for part in found.groups() if part))
    if found := YEAR_LAST.fullmatch(text):
        day, month = map(int, found.group(1, 3) if order == DAY_FIRST else found.group(3, 1))
        return date(_year(found[4]), month, day)
    if found := NAMED.fullmatch(text):
        month = MONTHS.index((found[2] or found[3])[:3].lower()) + 1
        return date(_year(found[5]), month, int(found[1] or found[4]))
    if MILLISECONDS.fullmatch(text):
        return date(1970, 1, 1) + timedelta(milliseconds=int(text))
    return date(1899, 12, 30) + timedelta(int(text)) if SPREADSHEET_DAYS.fullmatch(text) else None


def _year(text: str) -> int:
    """Two digits are the latest such year that is not ahead."""
    now = date.today().year
    return int(text) if len(text) == 4 else now - (now - int(text)) % 100
