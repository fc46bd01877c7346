"""Whether a query holds the amounts of a question, and no others."""

import math
import re
from collections.abc import Iterator
from typing import NamedTuple, cast

from geovec.query.catalogue import Catalogue
from geovec.query.reader.mentions.quantities import DATE_IN_TEXT, find_amounts
from geovec.query.reader.mentions.words import split_words, tidy
from geovec.query.schema import Compare, Criterion, Features, FieldIs, Groups, Having, Quantity, Query, Rank, Tally
from geovec.query.units import UNITS, Unit
from geovec.query.wording.text import quantity
from geovec.rules.dates import DAY_FIRST, as_date, day_order
from geovec.rules.privacy import nodes
from geovec.rules.replies import ORDINALS

CONVERSION_TOLERANCE = 1e-3
ITEM_NUMBER = re.compile(r"(?:^[ \t]*\d\d?\.|(?<!\S)\(\d\d?\)|(?:^|(?<=[:;,.] ))\d\d?\))(?=\s)", re.MULTILINE)
# These may stand for a number, but as often do not: "this one", "first find…".
LOOSE_NUMBERS = {"one": 1, "twice": 2, "double": 2, "triple": 3} | {word: at for at, word in enumerate(ORDINALS, 1)}


class Amount(NamedTuple):
    """One that is not `binding` needs no counterpart."""

    text: str
    value: float
    unit: Unit | None = None
    binding: bool = True

    def agrees_with(self, other: "Amount") -> bool:
        """A missing unit fits any: it may be a field's own, or a word of another language."""
        if self.unit == other.unit:
            return math.isclose(self.value, other.value)
        if self.unit and other.unit:
            is_alike = UNITS[self.unit].dimension == UNITS[other.unit].dimension
            return is_alike and math.isclose(self.si, other.si, rel_tol=CONVERSION_TOLERANCE)
        is_share = "percent" in (self.unit, other.unit) and math.isclose(self.si, other.si)
        return is_share or math.isclose(self.value, other.value)

    @property
    def si(self) -> float:
        return self.value * (UNITS[self.unit].si if self.unit else 1)


def amount_fault(query: Query, question: str, catalogue: Catalogue, previous: Query | None) -> str | None:
    """The first amount that was dropped or made up, as a clause. A follow-up may keep those of `previous`."""
    asked, written = list(_asked(question, len(catalogue.selection))), list(_written(query))
    in_names = _numbers_in_names(query, catalogue)
    for amount in asked:
        is_in_name = amount.unit is None and abs(amount.value) in in_names
        if amount.binding and not is_in_name and not any(map(amount.agrees_with, written)):
            return f'it leaves out "{amount.text}"'
    known = [*asked, *(_written(previous) if previous else ())]
    for amount in written:
        if amount.binding and not any(map(amount.agrees_with, known)):
            return f"it has {amount.text}, which the question does not"
    return None


def _asked(question: str, selected: int) -> Iterator[Amount]:
    text = tidy(ITEM_NUMBER.sub("", question))
    for date in [found[0] for found in DATE_IN_TEXT.finditer(text)]:
        day = as_date(date, day_order([date]) or DAY_FIRST)
        if start := day or as_date(f"1 {date.replace(' of ', ' ')}"):
            yield Amount(date, int(start.strftime("%Y%m%d" if day else "%Y%m")))
            text = text.replace(date, "")
    words = split_words(text)
    for found in find_amounts(words):
        said = text[words[found.first].start : words[found.last - 1].end]
        counts_selection = found.number == selected and words[found.first - 1].text in ("these", "those")
        if found.number is not None and said.lower() not in LOOSE_NUMBERS:
            yield Amount(said, found.number, cast(Unit | None, found.unit), not counts_selection)
    yield from (Amount(one.text, LOOSE_NUMBERS[one.text], None, False) for one in words if one.text in LOOSE_NUMBERS)


def _written(query: Query) -> Iterator[Amount]:
    """Words with no number can mean 0 ("no buildings") or 1 ("the largest", "has a building")."""
    comparisons = [node for node in query.walk() if isinstance(node, Compare)]
    counts = {id(node.value) for node in comparisons if isinstance(node.measure, Tally)}
    for node in query.walk():
        match node:
            case Quantity():
                is_implied = node.value == 0 or (node.value == 1 and id(node) in counts)
                yield Amount(quantity(node), node.value, node.unit, not is_implied)
                if node.per:  # As in "$90,000 an acre".
                    yield Amount(node.per, 1, node.per, False)
            case Rank():
                yield from _plain(node.limit, node.skip + 1)
            case Having():
                yield from _plain(node.limit)
            case Groups():
                yield from _plain(node.max_parcels)
            case Criterion():
                yield from _plain(node.weight)


def _plain(*numbers: float | None) -> Iterator[Amount]:
    return (Amount(f"{number:g}", number, None, number != 1) for number in numbers if number)


def _numbers_in_names(query: Query, catalogue: Catalogue) -> set[float]:
    """As in "zoned R2", "the 100-year flood" and "49 Elm St"."""
    values = {value for node in query.walk() if isinstance(node, FieldIs) for value in node.values}
    names = [
        *(value for value in values if "⟪" not in value),  # A client's mark has a number of its own.
        *(str(one) for node in query.walk() if isinstance(node, Features) for one in node.ids),
        *(node.get(key, "") for node in nodes(query.as_json()) for key in ("layer", "field", "table", "raster")),
        *(term.word for term in catalogue.terms if values.intersection(term.values)),
        *(parcel.words for parcel in catalogue.named if any(map(values.intersection, parcel.fields.values()))),
    ]
    return {abs(found.number) for name in names for found in find_amounts(split_words(name)) if found.number}
