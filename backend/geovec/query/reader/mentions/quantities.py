"""Numbers and units as people write them: "1,500 ft", "half an acre", "10k sq ft", "two hundred metres"."""

import re
from dataclasses import dataclass, replace

from geovec.query.reader.mentions.words import NUMBER_WORDS, Word
from geovec.rules.dates import DAY, MONTH


def _units_by_word(**spellings: str) -> dict[str, str]:
    return {word: unit for unit, words in spellings.items() for word in words.split()}


LENGTH_WORDS = _units_by_word(
    m="m meter meters metre metres mtr mtrs",
    km="km kms kilometer kilometers kilometre kilometres",
    ft="ft foot feet",
    yd="yd yds yard yards",
    mi="mi mile miles",
)
AREA_WORDS = _units_by_word(acre="acre acres ac", ha="ha hectare hectares", ft2="sqft sf sqf", m2="sqm", km2="sqkm")
COUNTED_WORDS = _units_by_word(minute="minute minutes min mins", degree="degree degrees deg °")
SCALES = {"dozen": 12, "hundred": 100, "thousand": 1000, "k": 1000, "million": 1_000_000}
FRACTIONS = {"half": 2, "third": 3, "quarter": 4, "fifth": 5, "eighth": 8, "tenth": 10}
RANGE_WORDS = {"and", "to", "-", "by", "x"}
DATE_IN_TEXT = re.compile(
    rf"\b(?:\d{{4}}-\d\d-\d\d|\d\d?[/.]\d\d?[/.]\d{{4}}|(?:{DAY} (?:of )?{MONTH}|{MONTH}(?: {DAY}| of)?),? \d{{4}})\b",
    re.IGNORECASE,
)
# "In the last year" is twelve months, and "this year's tax" is no date.
RELATIVE_YEAR = re.compile(r"(?<!the )\b(?P<which>this|last) (?:calendar )?(?:year|yr)\b(?!')", re.IGNORECASE)
QUANTITY_WORDS = [*LENGTH_WORDS, *AREA_WORDS, *COUNTED_WORDS, *NUMBER_WORDS, *SCALES, *FRACTIONS, "square", "percent"]


@dataclass(frozen=True)
class Amount:
    """A number, a unit or both, over the words from `first` up to `last`, which is left out."""

    first: int
    last: int
    number: float | None
    unit: str | None


class Scanner:
    """Each method reads one thing at a position, and returns it with the position after it."""

    def __init__(self, words: list[Word]) -> None:
        self.words = words

    def text(self, at: int) -> str:
        return self.words[at].text if 0 <= at < len(self.words) else ""

    def glued(self, at: int) -> bool:
        return 0 < at < len(self.words) and self.words[at - 1].end == self.words[at].start

    def is_sign(self, at: int) -> bool:
        return not self.glued(at) or self.text(at - 1) in ("<", ">", "=", "<=", ">=")

    def skip(self, at: int, *texts: str) -> int:
        return at + (self.text(at) in texts)

    def unit(self, at: int) -> tuple[str, int] | None:
        word = self.text(at)
        if word in ("%", "percent", "pct"):
            return "percent", at + 1
        if (word, self.text(at + 1)) == ("per", "cent"):
            return "percent", at + 2
        if word in COUNTED_WORDS:
            return COUNTED_WORDS[word], at + 1
        if word in AREA_WORDS:
            return AREA_WORDS[word], at + 1
        if word in ("square", "sq") and self.text(after := self.skip(at + 1, ".", "-")) in LENGTH_WORDS:
            return LENGTH_WORDS[self.text(after)] + "2", after + 1
        if word in LENGTH_WORDS:
            after = self.skip(at + 1, "^")
            squared = (self.text(after) == "2" and self.glued(after)) or self.text(after) in ("squared", "sq")
            return (LENGTH_WORDS[word] + "2", after + 1) if squared else (LENGTH_WORDS[word], at + 1)
        return None

    def numeral(self, at: int) -> tuple[float, int] | None:
        if not re.fullmatch(r"[0-9.,]*[0-9]", self.text(at)):
            return None
        digits, end = self.text(at).replace(",", ""), at + 1
        if digits.isdigit() and self.text(end) == "," and self.glued(end + 1) and self.text(end + 1).isdecimal():
            if self.unit(end + 2):  # A decimal comma, as in "1,5 ha".
                return float(f"{digits}.{self.text(end + 1)}"), end + 2
        elif len(digits) <= 3 and re.fullmatch(r"[0-9]{3}", self.text(end)) and self.unit(end + 1):
            spaced_thousands = self.text(at - 1) not in ("top", "first")
            return (float(digits + self.text(end)), end + 1) if spaced_thousands else (float(digits), end)
        value = float(digits)
        if self.text(end) == "/" and self.text(end + 1).isdecimal() and int(self.text(end + 1)):
            return value / float(self.text(end + 1)), end + 2
        after = self.skip(end, "-")
        if self.text(after + 1) == "/" and (fraction := self.numeral(after)) and fraction[0] < 1:
            return value + fraction[0], fraction[1]
        return value, end

    def spelled(self, at: int) -> tuple[float, int] | None:
        """A number below a hundred, in words."""
        if self.text(at) not in NUMBER_WORDS:
            return None
        value, after = NUMBER_WORDS[self.text(at)], self.skip(at + 1, "-")
        if value >= 20 and 0 < NUMBER_WORDS.get(self.text(after), 0) < 10:
            return value + NUMBER_WORDS[self.text(after)], after + 1
        return value, at + 1

    def whole(self, at: int) -> tuple[float, int] | None:
        """A number with its scales: "10k", "1.5 million", "a hundred and fifty"."""
        found = self.numeral(at) or self.spelled(at)
        if not found:
            end = self.skip(at, "a")
            if self.text(end) not in SCALES or self.text(end) == "k":
                return None
            found = 1, end
        (value, end), total = found, 0.0
        if self.text(at - 1) in ("$", "£", "€") and self.text(end) == "m":
            return value * 1e6, end + 1
        while (scale := SCALES.get(self.text(end))) is not None:
            total, value = (total + value * scale, 0) if scale >= 1000 else (total, value * scale)
            end += 1
            if self.spelled(at) or self.text(at) == "a":
                rest = self.spelled(self.skip(end, "and"))
                value, end = (value + rest[0], rest[1]) if rest else (value, end)
        return total + value, end

    def fraction(self, at: int) -> tuple[float, int] | None:
        count, end = self.spelled(at) or (1, self.skip(at, "a", "an"))
        end = self.skip(end, "-") if end > at else end
        parts = FRACTIONS.get(self.text(end).removesuffix("s"))
        # With nothing before it and no unit after it, "third" is a place in an order.
        counts = end > at or parts == 2 or self.unit(self.skip(end + 1, "-")) or self.text(end + 1) == "of"
        return (count / parts, end + 1) if parts and counts else None

    def plus_fraction(self, value: float, at: int) -> tuple[float, int]:
        extra = self.fraction(at + 1) if self.text(at) == "and" and self.text(at + 1) == "a" else None
        return (value + extra[0], extra[1]) if extra else (value, at)

    def amount(self, at: int) -> Amount | None:
        fraction = self.fraction(at)
        number = fraction or self.whole(at)
        if number is None and self.text(at) in ("a", "an") and (unit := self.unit(at + 1)):
            is_letter = self.words[at].typed == "A" and self.text(at + 1) not in ("mile", "hectare", "kilometre")
            number = None if is_letter or unit[0] in ("percent", "degree") else (1, at + 1)
        if number is None:
            unit = self.unit(at)
            if (
                unit is None
                or unit[0] in ("percent", "degree", "minute")
                or (unit[0] == "m" == self.text(at) and self.text(at - 1) != "in")
            ):
                return None
            return Amount(at, unit[1], None, unit[0])
        value, end = self.plus_fraction(*number)
        if self.text(end) == "'" and self.glued(end) and self.text(end + 1) != "s" and self.text(at - 1) != "'":
            return Amount(at, end + 1, value, "ft")
        after = self.skip(end, "-")
        if value < 1:
            after = self.skip(self.skip(self.skip(after, "of"), "a", "an"), "-")
        if unit := self.unit(after):
            if not ((later := self.fraction(unit[1] + 1)) and self.unit(self.skip(later[1], "-"))):
                value, end = self.plus_fraction(value, unit[1])
                return Amount(at, end, value, unit[0])
            return Amount(at, unit[1], value, unit[0])
        if fraction:
            is_ordinal = self.text(at) == "third"
            return None if is_ordinal else Amount(at, end, value * 100, "percent")
        return Amount(at, end, value, None)


def find_amounts(words: list[Word]) -> list[Amount]:
    scanner, at = Scanner(words), 0
    found: list[Amount] = []
    while at < len(words):
        amount = scanner.amount(at)
        if amount is None:
            at += 1
            continue
        if found and found[-1].last + 1 == at and scanner.text(at - 1) in RANGE_WORDS:
            found[-1] = _start_of_range(found[-1], amount, scanner)
        elif amount.number and scanner.text(at - 1) == "-" and scanner.glued(at) and scanner.is_sign(at - 1):
            amount = replace(amount, first=at - 1, number=-amount.number)
        found.append(amount)
        at = amount.last
    return found


def _start_of_range(low: Amount, high: Amount, scanner: Scanner) -> Amount:
    """In "between 5 and 10k sq ft" and "20 by 30 m", the first number takes the second's unit and scale."""
    joined_by_and = scanner.text(low.last) == "and" and scanner.text(low.first - 1) != "between"
    if low.number is None or high.number is None or joined_by_and:
        return low
    if low.unit == "percent" and scanner.fraction(low.first) and high.unit:  # "between a quarter and half an acre"
        return replace(low, number=low.number / 100, unit=high.unit)
    if low.unit:
        return low
    in_thousands = any(scanner.text(at) in ("k", "thousand") for at in range(high.first, high.last))
    scale = 1000 if in_thousands and low.number * 1000 <= high.number else 1
    return replace(low, number=low.number * scale, unit=high.unit)
