"""The units that a query can hold, and how amounts are written in them."""

from typing import Literal, NamedTuple

Unit = Literal[
    "m", "km", "ft", "yd", "mi", "m2", "km2", "ha", "acre", "ft2", "yd2", "mi2", "percent", "degree", "minute"
]
Dimension = Literal[
    "length",
    "area",
    "share",
    "angle",
    "position",
    "count",
    "number",
    "text",
    "date",
    "slope",
    "time",
    "per_area",
    "per_length",
]


class UnitInfo(NamedTuple):
    dimension: Dimension
    si: float
    label: str


UNITS: dict[Unit, UnitInfo] = {
    "m": UnitInfo("length", 1.0, "m"),
    "km": UnitInfo("length", 1000.0, "km"),
    "ft": UnitInfo("length", 0.3048, "ft"),
    "yd": UnitInfo("length", 0.9144, "yd"),
    "mi": UnitInfo("length", 1609.344, "miles"),
    "m2": UnitInfo("area", 1.0, "m²"),
    "km2": UnitInfo("area", 1e6, "km²"),
    "ha": UnitInfo("area", 1e4, "ha"),
    "acre": UnitInfo("area", 4046.8564224, "acres"),
    "ft2": UnitInfo("area", 0.3048**2, "sq ft"),
    "yd2": UnitInfo("area", 0.9144**2, "sq yd"),
    "mi2": UnitInfo("area", 1609.344**2, "sq miles"),
    "percent": UnitInfo("share", 0.01, "%"),
    "degree": UnitInfo("angle", 1.0, "°"),
    "minute": UnitInfo("time", 80.0, "minutes"),  # Of a walk, in metres.
}
# A ratio's dimension, and that of what is below its line.
PER: dict[Dimension, Dimension] = {"per_area": "area", "per_length": "length"}
IMPERIAL: frozenset[Unit] = frozenset({"ft", "yd", "mi", "acre", "ft2", "yd2", "mi2"})


def write_number(number: float) -> str:
    """About four significant figures, and never an exponent."""
    size = abs(number)
    decimals = 0 if size >= 1000 else 1 if size >= 100 else 2 if size >= 1 else 4
    text = f"{number:,.{decimals}f}"
    return text.rstrip("0").rstrip(".") if decimals else text


def with_unit(number: str, unit: Unit) -> str:
    label = UNITS[unit].label
    return (
        f"{number}{label}"
        if unit in ("percent", "degree")
        else f"{number} {label.removesuffix('s') if number == '1' else label}"
    )
