"""Stretches of time: "in the 1950s", "in the last 5 years"."""

import calendar
import re
from datetime import date, timedelta

from geovec.query.askback import UnclearError
from geovec.query.reader.mentions.mention import Mention
from geovec.query.schema import Measure, Quantity

MONTHS = {"year": 12, "month": 1}
DAYS = {"week": 7, "day": 1}


def period(symbol: str, number: Mention, measure: Measure, question: str) -> tuple[Quantity, Quantity]:
    """Its first and its last year or day."""
    count = number.quantity.value if number.quantity else 0
    if symbol == "decade":
        count += 1900 * (30 <= count <= 90)  # The twenties could be of either century.
        if count % 10 or not count % 100 or count < 1000:
            raise UnclearError(
                f'"{number.text}s" could be several stretches of time. Give the first and the last year.'
            )
        return Quantity(value=count), Quantity(value=count + 9)
    found, today = re.match(r"[ -]?(year|month|week|day)", question[number.end :].lower()), date.today()
    if not (found and count % 1 == 0 and 0 < count < 1000 and (measure.dimension == "date" or found[1] == "year")):
        raise UnclearError("Give that time as a whole number of years, or give its first year.")
    if measure.dimension != "date":
        return Quantity(value=today.year - count), Quantity(value=today.year)
    if found[1] in DAYS:
        first = today - timedelta(count * DAYS[found[1]])
    else:
        year, month = divmod(today.year * 12 + today.month - 1 - int(count) * MONTHS[found[1]], 12)
        first = date(year, month + 1, min(today.day, calendar.monthrange(year, month + 1)[1]))
    return Quantity(value=int(f"{first:%Y%m%d}")), Quantity(value=int(f"{today:%Y%m%d}"))
