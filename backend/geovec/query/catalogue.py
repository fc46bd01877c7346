"""What a question can refer to: the names of layers, fields and values, with no geometry."""

from typing import Any, Literal, Self

from pydantic import BaseModel, model_validator

from geovec.geometry.column import Column
from geovec.geometry.layer import Kind, Layer
from geovec.geometry.raster import Raster
from geovec.geometry.records import Records
from geovec.rules import lookup
from geovec.rules.dates import DATE_UNITS
from geovec.rules.joins import Join
from geovec.rules.listing import describe_values
from geovec.rules.privacy import is_public
from geovec.rules.roles import RASTER_VALUES, SAMPLE_SIZE, FieldFacts, FieldRole, LayerRole, Roles, infer_roles


class FieldInfo(BaseModel):
    """`values` counts the features that hold each value.

    It lists them all when the field has few, and of a measured number none. With `like` it holds the patterns of
    `rules.matching` that the question's words could mean. `distinct` is how many values there are in all.
    """

    name: str
    kind: Literal["text", "number", "date"] = "text"
    values: dict[str, int] = {}
    like: bool = False
    distinct: int = 0
    role: FieldRole = FieldRole.OTHER
    alias: str | None = None
    unit: str | None = None


class LayerInfo(BaseModel):
    """A table has its `join`, if one is known, and a raster the `unit` of its values."""

    name: str
    kind: Kind
    count: int = 0
    fields: list[FieldInfo] = []
    role: LayerRole = LayerRole.OTHER
    join: Join | None = None
    unit: str | None = None

    def named(self, *roles: FieldRole) -> list[str]:
        """The fields that have one of these roles."""
        return [field.name for field in self.fields if field.role in roles]


class Term(BaseModel):
    """A user's own word for some of a field's values, such as "vacant". It goes before any other match."""

    word: str
    layer: str
    field: str
    values: list[str]


class NamedParcel(BaseModel):
    """Some `words` of the question, and the values that the parcel of that name has. With none, there is none."""

    words: str
    fields: dict[str, list[str]]


class Catalogue(BaseModel):
    """`parcels` names the parcel layer, and `selection` the layer of each selected feature: A, B, C…"""

    parcels: str
    layers: list[LayerInfo]
    selection: list[str] = []
    has_point: bool = False
    terms: list[Term] = []
    named: list[NamedParcel] = []
    abutters: str | None = None  # The rule that the user chose before.

    @model_validator(mode="after")
    def _with_roles(self) -> Self:
        """A role that was not given is worked out from the names and the listed values."""
        for layer in self.layers:
            if unstated := [info for info in (layer, *layer.fields) if "role" not in info.model_fields_set]:
                facts = [FieldFacts(field.name, sample=list(field.values)[:SAMPLE_SIZE]) for field in layer.fields]
                role = LayerRole.PARCELS if layer.name == self.parcels else None
                roles = infer_roles(layer.name, layer.kind, facts, role if layer is unstated[0] else layer.role)
                layer.role = roles.layer
                for field in unstated:
                    if isinstance(field, FieldInfo):
                        field.role, field.unit = roles.of(field.name), field.unit or roles.units.get(field.name)
        return self

    def layer(self, name: str | None) -> LayerInfo | None:
        return next((layer for layer in self.layers if layer.name == (name or self.parcels)), None)

    def with_role(self, role: LayerRole) -> list[LayerInfo]:
        return [layer for layer in self.layers if layer.role is role]

    def field(self, layer: str | None, name: str) -> FieldInfo | None:
        info = self.layer(layer)
        return next((field for field in info.fields if field.name == name), None) if info else None


def describe_layer(layer: Layer, roles: Roles, question: str | None, remote: bool = False) -> LayerInfo:
    """For a `remote` backend, a private field lists nothing but the question's own words."""
    fields = []
    for name, column in layer.columns.items():
        role, unit = roles.of(name), roles.units.get(name)
        private = remote and not is_public(roles.layer, role)
        values = {"kind": "date"} if unit in DATE_UNITS else _values(column, role, question, private)
        fields.append(FieldInfo(name=name, role=role, alias=column.alias, unit=unit, **values))
    count, join = (
        layer.whole.features if layer.whole else len(layer),
        layer.join if isinstance(layer, Records) else None,
    )
    return LayerInfo(name=layer.name, kind=layer.kind, count=count, fields=fields, role=roles.layer, join=join)


def describe_raster(raster: Raster) -> LayerInfo:
    return LayerInfo(
        name=raster.name, kind="raster", role=raster.roles.layer, unit=raster.roles.units.get(RASTER_VALUES)
    )


def named_parcels(question: str, parcels: Layer, roles: Roles) -> list[NamedParcel]:
    fields = [lookup.Searched(name, roles.of(name), parcels.columns[name].index) for name in roles.named(*lookup.ROLES)]
    return [NamedParcel(**one) for one in lookup.named_parcels(question, fields)]


def _values(column: Column, role: FieldRole, question: str | None, private: bool) -> dict[str, Any]:
    if question is None:
        is_number = private and column.numbers is not None  # The privacy rule asks before it computes with numbers.
        return {"kind": "number" if is_number else "text"}
    if column.is_fractional:
        return {"kind": "number"}
    return describe_values(column.index, role, column.numbers is not None, question, private)
