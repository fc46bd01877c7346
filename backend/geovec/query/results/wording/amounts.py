"""Measured values, in the asker's own units."""

import math
from typing import Any

from geovec.geometry.column import as_text
from geovec.query import schema as q
from geovec.query.structure import dimension
from geovec.query.units import IMPERIAL, UNITS, Dimension, Unit, with_unit, write_number


class Amounts:
    """A unit that was asked for comes first, then one that the question used, then one of the same system."""

    def __init__(self, query: q.Query) -> None:
        self._asked = query.units
        self._used = [node.unit for node in query.walk() if isinstance(node, q.Quantity) and node.unit]
        self._imperial = any(unit in IMPERIAL for unit in (*self._asked, *self._used))

    def unit(self, kind: Dimension, size: float = 0.0) -> Unit | None:
        defaults: list[Unit] = ["ft", "ft2"] if self._imperial else ["m", "m2"]
        if size >= 20_000:
            defaults.insert(0, "acre" if self._imperial else "ha")
        units: list[Unit] = [*self._asked, *self._used, *defaults, "percent"]
        return next((unit for unit in units if UNITS[unit].dimension == kind), None)

    def of_kind(self, value: float, kind: Dimension) -> str:
        unit = self.unit(kind, value)
        if unit is None:
            return write_number(value)
        number = value / UNITS[unit].si
        written = with_unit(write_number(round(number, 1) if kind == "share" and 1 < number < 99 else number), unit)
        others = [other for other in self._asked if other != unit and UNITS[other].dimension == kind]
        return written + "".join(f" ({with_unit(write_number(value / UNITS[one].si), one)})" for one in others)

    def write(self, value: Any, measure: q.Measure) -> str:
        if not is_known(value):
            return "none"
        if isinstance(value, str):
            return value
        if isinstance(measure, q.FieldValue):
            return as_text(round(float(value), 4))
        if dimension(measure) == "angle":
            return f"{value:.{5 if isinstance(measure, q.Shape) else 1}f}°"
        return self.of_kind(value, dimension(measure))


def is_known(value: Any) -> bool:
    return bool(value) if isinstance(value, str) else math.isfinite(value)
