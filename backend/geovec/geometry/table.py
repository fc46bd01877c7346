"""Rows with ids and fields. A `Layer` is a table whose rows also have shapes."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from geovec.errors import GeoVecError
from geovec.geometry.column import Column
from geovec.geometry.limits import check_size

Ids = Sequence[int | str] | NDArray[Any]


class Table:
    """Each of `columns` is a `Column`, or the values for one."""

    def __init__(self, name: str, ids: Ids, columns: Mapping[str, Any]) -> None:
        check_size(name, len(ids))
        self.name = name
        self.ids = ids if isinstance(ids, np.ndarray) else np.fromiter(ids, dtype=object)
        self.columns = {field: one if isinstance(one, Column) else Column(one) for field, one in columns.items()}
        if any(len(column) != len(ids) for column in self.columns.values()):
            raise GeoVecError(f"'{name}' needs one value of each field for every row.")

    def __len__(self) -> int:
        return len(self.ids)

    @cached_property
    def _row_by_id(self) -> dict[str, int]:
        rows: dict[str, int] = {}
        for row, key in enumerate(map(str, self.ids.tolist())):
            rows[key] = -1 if key in rows else row
        return rows

    def has_id(self, feature_id: int | str) -> bool:
        return str(feature_id) in self._row_by_id

    def rows_of(self, feature_id: int | str) -> NDArray[np.intp]:
        row = self._row_by_id.get(str(feature_id))
        if row is None:
            raise GeoVecError(f"The layer '{self.name}' has no feature with the id '{feature_id}'; check the id.")
        return np.array([row]) if row >= 0 else np.flatnonzero(self.ids.astype(str) == str(feature_id))
