"""Measured values, in the asker's own units."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from geovec.query.nodes.node import Quantity
from geovec.query.nodes.query import Query
from geovec.query.units import IMPERIAL, UNITS, Dimension, Unit, with_unit, write_number

FINE_UNITS = ("m", "ft", "yd", "m2", "ft2", "yd2", "percent")


class Amounts:
    """A unit that was asked for comes first, then one that the question used, then one of the same system."""

    def __init__(self, query: Query) -> None:
        self._asked = query.units
        self._used = [node.unit for node in query.walk() if isinstance(node, Quantity) and node.unit]
        self._imperial = any(unit in IMPERIAL for unit in (*self._asked, *self._used))

    def unit(self, kind: Dimension, size: float = 0.0) -> Unit | None:
        defaults: list[Unit] = ["ft", "ft2"] if self._imperial else ["m", "m2"]
        if size >= 20_000:
            defaults.insert(0, "acre" if self._imperial else "ha")
        units: list[Unit] = [*self._asked, *self._used, *defaults, "percent"]
        return next((unit for unit in units if UNITS[unit].dimension == kind), None)

    def of_kind(self, value: float, kind: Dimension) -> str:
        if kind in ("angle", "position"):
            return f"{value:.{5 if kind == 'position' else 1}f}°"
        unit = self.unit(kind, value)
        if unit is None:
            return write_number(value)
        number = value / UNITS[unit].si
        written = with_unit(write_number(round(number, 1) if kind == "share" and 1 < number < 99 else number), unit)
        others = [other for other in self._asked if other != unit and UNITS[other].dimension == kind]
        return written + "".join(f" ({with_unit(write_number(value / UNITS[one].si), one)})" for one in others)

    def cells(self, values: NDArray[Any], kind: Dimension, rounded: bool = True) -> list[Any]:
        """Values as a table shows them."""
        if values.dtype == object:
            return [value or None for value in values.tolist()]
        unit = self.unit(kind)
        decimals = 2 if unit in FINE_UNITS else 4 if unit else 6
        numbers = values / (UNITS[unit].si if unit else 1.0)
        # Rounding scales a number up and down again, which would blur a large one.
        small = (np.abs(numbers) < 1e9) & rounded
        numbers[small] = numbers[small].round(decimals)
        shown = numbers.astype(object)
        shown[~np.isfinite(numbers)] = None
        if not unit:
            whole = np.isfinite(numbers) & (numbers == np.floor(numbers))
            shown[whole] = list(map(int, shown[whole]))
        return shown.tolist()


def is_known(value: Any) -> bool:
    return bool(value) if isinstance(value, str) else math.isfinite(value)
