"""One field of a layer, seen as text or as numbers."""

from collections import Counter
from collections.abc import Callable, Mapping
from functools import cached_property
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from geovec.geometry.frame import Floats
from geovec.rules.dates import as_date, day_order
from geovec.rules.joins import join_key
from geovec.rules.matching import ValueIndex
from geovec.rules.numbers import BLANKS, MAX_DIGITS, NO_DATA, as_amounts, as_text
from geovec.rules.words import same_name

StoredType = Literal["date", "boolean"]


class Column:
    """`alias`, `labels` and `stored_type` are what the file itself says of the field.

    `labels` goes from a code, spelt as in `texts`, to its label. A stored date is ISO text, with or without a time,
    and a stored boolean is "true" or "false".
    """

    def __init__(
        self,
        values: Any,
        *,
        alias: str | None = None,
        labels: Mapping[str, str] | None = None,
        stored_type: StoredType | None = None,
    ) -> None:
        self._values = values if isinstance(values, np.ndarray) else np.fromiter(values, dtype=object)
        self.alias, self.labels, self.stored_type = alias, dict(labels or {}), stored_type
        self._days: dict[str, Floats] = {}

    def __len__(self) -> int:
        return len(self._values)

    @cached_property
    def texts(self) -> NDArray[np.object_]:
        return np.array([as_text(value) for value in self._values.tolist()], dtype=object)

    def sample(self, size: int) -> list[str]:
        """The values of about `size` rows spread through the column, as text, less the empty ones."""
        return [text for text in map(as_text, self._values[:: 1 + len(self) // size].tolist()) if text]

    @cached_property
    def counts(self) -> Counter[str]:
        return Counter(text for text in self.texts.tolist() if text)

    @cached_property
    def shown(self) -> NDArray[np.object_]:
        """The texts with labels in place of codes, and empty where they stand for none."""
        return self.mapped(lambda text: "" if text.lower() in BLANKS else self.labels.get(text, text))

    @cached_property
    def names(self) -> NDArray[np.object_]:
        """The texts, spelt alike where they are one owner's name."""
        return self.mapped(same_name)

    @cached_property
    def keys(self) -> NDArray[np.object_]:
        """The texts as a join compares them."""
        return self.mapped(join_key)

    @cached_property
    def numbers(self) -> Floats | None:
        """The values with NaN for the unknown ones, or None unless all are amounts. A CSV stores numbers as text."""
        kind = self._values.dtype.kind
        if kind == "f" or (kind in "iu" and np.abs(self._values).max(initial=0) < 10**MAX_DIGITS):
            numbers = self._values.astype(float)
        elif (amounts := as_amounts(self.counts)) is not None:
            numbers = self.mapped(lambda text: amounts.get(text, np.nan)).astype(float)
        else:
            return None
        numbers[np.isin(numbers, NO_DATA)] = np.nan
        return numbers

    @cached_property
    def day_order(self) -> str | None:
        return day_order(self.counts)

    def days(self, order: str) -> Floats:
        """Dates as their ordinals, with NaN where there is none."""
        if order not in self._days:
            days = self.mapped(lambda text: day.toordinal() if (day := as_date(text, order)) else np.nan)
            self._days[order] = days.astype(float)
        return self._days[order]

    def mapped(self, convert: Callable[[str], Any]) -> NDArray[np.object_]:
        """Converts each distinct text once."""
        distinct, places = self._distinct
        return np.fromiter(map(convert, distinct), dtype=object, count=len(distinct))[places]

    @cached_property
    def _distinct(self) -> tuple[list[str], NDArray[np.intp]]:
        places: dict[str, int] = {}
        found = np.fromiter((places.setdefault(text, len(places)) for text in self.texts.tolist()), np.intp, len(self))
        return list(places), found

    @cached_property
    def is_rounded(self) -> bool:
        """Whether it is stored as floating point, and holds whole numbers too long for that to keep their digits."""
        return self._values.dtype.kind == "f" and bool((np.abs(self._values) > 2**53).any())

    @cached_property
    def is_fractional(self) -> bool:
        """Whether it holds measurements, which are compared and never named."""
        return self._values.dtype.kind == "f" and bool((np.modf(self._values)[0] > 0).any())

    @cached_property
    def index(self) -> ValueIndex:
        return ValueIndex(self.counts, self.labels)
