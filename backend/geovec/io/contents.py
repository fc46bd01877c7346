"""What the reader of any format hands back."""

import datetime
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from geovec.geometry.column import Column
from geovec.geometry.frame import Geometries
from geovec.geometry.table import Ids


class Contents(NamedTuple):
    """A layer, or a table if it has no `geometries`."""

    ids: Ids
    columns: dict[str, Column]
    geometries: Geometries | None = None
    crs: str | None = None


class Part(NamedTuple):
    """A layer or table of a file, not yet read. `is_table` if it is known beforehand to have no geometry."""

    name: str
    read: Callable[[], Contents]
    is_table: bool = False


def column_of(values: Sequence[Any] | np.ndarray, alias: str | None = None) -> Column:
    """Make a column of Python values, whose types tell dates, booleans and floats. None and "" are missing."""
    kinds = {type(value) for value in values if not (value is None or (isinstance(value, str) and not value))}
    if kinds and all(issubclass(kind, datetime.date) for kind in kinds):
        return Column([value.isoformat() if value else None for value in values], alias=alias, stored_type="date")
    if kinds == {float}:
        return Column(np.array([None if value == "" else value for value in values], dtype=float), alias=alias)
    return Column(values, alias=alias, stored_type="boolean" if kinds == {bool} else None)


def distinct_names(names: Iterable[str]) -> list[str]:
    """Number the repeats of a name, so that none hides another."""
    taken: dict[str, None] = {}
    for name in names:
        numbered = (f"{name} {number}" if number > 1 else name for number in range(1, len(taken) + 2))
        taken[next(one for one in numbered if one not in taken)] = None
    return list(taken)
