"""Measured values, in the asker's own units."""

import math
from datetime import date
from typing import Any

import numpy as np
from numpy.typing import NDArray

from geovec.query.nodes.node import Quantity
from geovec.query.nodes.query import Query
from geovec.query.units import IMPERIAL, PER, UNITS, Dimension, Unit, with_unit, write_number

FINE_UNITS = ("m", "ft", "yd", "m2", "ft2", "yd2", "percent")


class Amounts:
    """A unit that was asked for comes first, then one that the question used, then one of the same system."""

    def __init__(self, query: Query) -> None:
        self._asked = query.units
        amounts = [node for node in query.walk() if isinstance(node, Quantity)]
        self._used = [unit for amount in amounts for unit in (amount.unit, amount.per) if unit]
        self._imperial = any(unit in IMPERIAL for unit in (*self._asked, *self._used))

    def unit(self, kind: Dimension, size: float = 0.0) -> Unit | None:
        defaults: list[Unit] = ["ft", "ft2"] if self._imperial else ["m", "m2"]
        if size >= 20_000:
            defaults.insert(0, "acre" if self._imperial else "ha")
        units: list[Unit] = [*self._asked, *self._used, *defaults, "percent"]
        if kind == "slope":
            return next(unit for unit in units if unit in ("degree", "percent"))
        return next((unit for unit in units if UNITS[unit].dimension == PER.get(kind, kind)), None)

    def label(self, kind: Dimension) -> str | None:
        """The unit of a table's column."""
        unit = self.unit(kind)
        return unit and (f"per {with_unit('1', unit)[2:]}" if kind in PER else UNITS[unit].label)

    def of_kind(self, value: float, kind: Dimension) -> str:
        if kind in ("angle", "position"):
            return f"{value:.{5 if kind == 'position' else 1}f}°"
        if kind == "date":
            return iso_date(value)
        unit = self.unit(kind, 0 if kind in PER else value)
        if unit is None:
            return write_number(value)
        number = _in_unit(value, kind, unit)
        if kind in PER:
            return f"{write_number(number)} {self.label(kind)}"
        written = with_unit(
            write_number(round(number, 1) if kind in ("share", "slope") and 1 < number < 99 else number), unit
        )
        others = [other for other in self._asked if other != unit and UNITS[other].dimension == kind]
        return written + "".join(f" ({with_unit(write_number(value / UNITS[one].si), one)})" for one in others)

    def cells(self, values: NDArray[Any], kind: Dimension, rounded: bool = True) -> list[Any]:
        """Values as a table shows them."""
        if values.dtype == object:
            return [value or None for value in values.tolist()]
        if kind == "date":
            return [iso_date(value) if is_known(value) else None for value in values.tolist()]
        unit = self.unit(kind)
        decimals = 2 if unit in FINE_UNITS and kind not in PER else 4 if unit else 6
        numbers = _in_unit(values, kind, unit) if unit else values.astype(float)
        # Rounding scales a number up and down again, which would blur a large one.
        small = (np.abs(numbers) < 1e9) & rounded
        numbers[small] = numbers[small].round(decimals)
        shown = numbers.astype(object)
        shown[~np.isfinite(numbers)] = None
        if not unit:
            whole = np.isfinite(numbers) & (numbers == np.floor(numbers))
            shown[whole] = list(map(int, shown[whole]))
        return shown.tolist()


def _in_unit(values: Any, kind: Dimension, unit: Unit) -> Any:
    if kind == "slope" and unit == "degree":
        return np.degrees(np.arctan(values))
    return values * UNITS[unit].si if kind in PER else values / UNITS[unit].si


def iso_date(ordinal: float) -> str:
    return date.fromordinal(round(ordinal)).isoformat()


def is_known(value: Any) -> bool:
    return bool(value) if isinstance(value, str) else math.isfinite(value)
