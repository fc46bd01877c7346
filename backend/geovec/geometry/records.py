"""A table with no geometry, as a layer whose rows have no shapes. Conditions on fields then serve for both."""

from collections import defaultdict
from functools import cached_property, partial
from typing import Self

import numpy as np

from geovec.geometry.frame import WGS84, Rows
from geovec.geometry.layer import Kind, Layer
from geovec.geometry.table import Table
from geovec.rules.joins import Join, KeyField, find_join


class Records(Layer):
    def __init__(self, table: Table, join: Join | None = None) -> None:
        super().__init__(table.name, np.full(len(table), None, dtype=object), WGS84, table.ids, table.columns)
        self.join = join

    @cached_property
    def kind(self) -> Kind:
        return "table"

    @cached_property
    def shaped_rows(self) -> Rows:
        return np.arange(len(self))

    @cached_property
    def rows_by_key(self) -> dict[str, list[int]]:
        rows = defaultdict(list)
        for row, key in enumerate(self.columns[self.join.field].keys.tolist() if self.join else ()):
            rows[key].append(row)
        rows.pop("", None)
        return dict(rows)

    def aligned_with(self, parcels: Layer) -> Self:
        return self

    def find_join(self, layers: list[Layer]) -> Join | None:
        """The parcels are the first of `layers`."""
        others = [field for layer in layers if layer.kind == "polygon" for field in _fields(layer, layer is layers[0])]
        return find_join(_fields(self, False), others)


def _fields(layer: Layer, as_parcels: bool) -> list[KeyField]:
    roles = layer.roles(as_parcels)
    listed = ((name, column) for name, column in layer.columns.items() if not column.is_fractional)
    return [KeyField(layer.name, name, roles.of(name), partial(getattr, column, "counts")) for name, column in listed]
