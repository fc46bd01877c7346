"""One field of a layer, seen as text or as numbers."""

import math
from collections import Counter
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from geovec.geometry.frame import Floats


def as_text(value: Any) -> str:
    """A value as it is listed and matched: whole numbers have no decimals, and a missing value is empty."""
    if isinstance(value, float):
        return "" if math.isnan(value) else str(int(value)) if value.is_integer() else str(value)
    if isinstance(value, bool):
        return str(value).lower()
    return "" if value is None else str(value).strip()


class Column:
    def __init__(self, values: Any) -> None:
        self._values = values if isinstance(values, np.ndarray) else np.fromiter(values, dtype=object)

    def __len__(self) -> int:
        return len(self._values)

    @cached_property
    def texts(self) -> NDArray[np.object_]:
        return np.array([as_text(value) for value in self._values.tolist()], dtype=object)

    @cached_property
    def counts(self) -> Counter[str]:
        return Counter(text for text in self.texts.tolist() if text)

    @cached_property
    def numbers(self) -> Floats | None:
        """The values with NaN for the missing ones, or None unless all are numbers. A CSV stores numbers as text."""
        if self._values.dtype.kind in "iuf":
            return self._values.astype(float)
        if any(len(text) > 1 and text[0] == "0" and text[1].isdigit() for text in self.counts):
            return None  # 007 is a code.
        try:
            return np.array([float(text or "nan") for text in self.texts.tolist()])
        except ValueError:
            return None
