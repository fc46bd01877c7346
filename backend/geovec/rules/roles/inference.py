"""The roles of a layer and of all its fields, worked out together."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

from .fields import FieldFacts, field_role, field_unit
from .layers import layer_role
from .names import FieldRole, LayerRole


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


def infer_roles(name: str, kind: str, fields: Sequence[FieldFacts], role: LayerRole | None = None) -> Roles:
    """`kind` is "point", "line" or "polygon". Give `role` where it is known, as it is for the parcel layer."""
    role = role or layer_role(name, kind, [one.name for one in fields])
    return Roles(
        role,
        {one.name: field_role(one, role) for one in fields},
        {one.name: unit for one in fields if (unit := field_unit(one))},
    )
