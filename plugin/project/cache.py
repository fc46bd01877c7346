"""Results of reading a layer, kept for as long as its fingerprint holds."""

from __future__ import annotations

from collections import OrderedDict
from collections.abc import Hashable
from typing import Generic, TypeVar

T = TypeVar("T")


class RecentCache(Generic[T]):
    """The last few values. The key None, a layer that cannot vouch for itself, is never kept."""

    def __init__(self, size: int) -> None:
        self._size = size
        self._values: OrderedDict[Hashable, T] = OrderedDict()

    def get(self, key: Hashable | None) -> T | None:
        return self._values.get(key)

    def put(self, key: Hashable | None, value: T) -> None:
        if key is not None:
            self._values[key] = value
            self._values.move_to_end(key)
            if len(self._values) > self._size:
                self._values.popitem(last=False)
