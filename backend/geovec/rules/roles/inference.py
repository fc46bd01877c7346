"""The roles of a layer and of all its fields, worked out together."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from ..dates import DATE_UNITS
from .fields import YEAR, FieldFacts, field_role, field_unit
from .layers import layer_role
from .names import FieldRole, LayerRole

NO_UNIT = "none"
FIELD_UNITS = (NO_UNIT, "m", "ft", "m2", "ft2", "acre", "ha", "percent", "degree", YEAR, *DATE_UNITS)
RASTER_VALUES = ""  # What a raster's unit goes by, as it has no fields.


@dataclass(frozen=True)
class Roles:
    """`fields` and `units` go by a field's name. Several fields may have one role, as a code and its label do."""

    layer: LayerRole = LayerRole.OTHER
    fields: dict[str, FieldRole] = field(default_factory=dict)
    units: dict[str, str] = field(default_factory=dict)

    def of(self, name: str) -> FieldRole:
        return self.fields.get(name, FieldRole.OTHER)

    def named(self, *roles: FieldRole) -> list[str]:
        """The fields that have one of these roles, in the layer's order."""
        return [name for name, role in self.fields.items() if role in roles]


def infer_roles(
    name: str,
    kind: str,
    fields: Sequence[FieldFacts],
    role: LayerRole | None = None,
    corrections: Mapping[str, Any] | None = None,
) -> Roles:
    """Give `role` where it is known, as it is for the parcel layer.

    `corrections` are the user's: the layer's "role", a raster's "unit", and both for each of its "fields".
    """
    corrections = corrections or {}
    role = role or LayerRole(corrections.get("role") or layer_role(name, kind, [one.name for one in fields]))
    roles, units = {}, {RASTER_VALUES: corrections.get("unit")}
    for one in fields:
        corrected = corrections.get("fields", {}).get(one.name, {})
        roles[one.name] = FieldRole(corrected.get("role") or field_role(one, role))
        units[one.name] = corrected.get("unit") or field_unit(one, roles[one.name])
    return Roles(role, roles, {name: unit for name, unit in units.items() if unit and unit != NO_UNIT})
