"""One field of a layer, seen as text or as numbers."""

from collections import Counter
from collections.abc import Mapping
from functools import cached_property
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from geovec.geometry.frame import Floats
from geovec.rules.matching import ValueIndex
from geovec.rules.numbers import are_numbers, as_text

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
    def numbers(self) -> Floats | None:
        """The values with NaN for the missing ones, or None unless all are numbers. A CSV stores numbers as text."""
        if self._values.dtype.kind == "f":
            return self._values.astype(float)
        if not are_numbers(self.counts):
            return None
        return np.array([float(text or "nan") for text in self.texts.tolist()])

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
        return ValueIndex(self.counts)
