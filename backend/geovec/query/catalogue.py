"""What a question can refer to: the names of layers, fields and values, with no geometry."""

from typing import Literal, Self

from pydantic import BaseModel, model_validator

from geovec.geometry.column import Column
from geovec.geometry.layer import Kind, Layer
from geovec.rules.listing import describe_values
from geovec.rules.privacy import is_public
from geovec.rules.roles import SAMPLE_SIZE, FieldFacts, FieldRole, LayerRole, Roles, infer_roles


class FieldInfo(BaseModel):
    """`values` counts the features that hold each value.

    It lists them all when the field has few, and of a measured number none. With `like` it holds the patterns of
    `rules.matching` that the question's words could mean. `distinct` is how many values there are in all.
    """

    name: str
    kind: Literal["text", "number"] = "text"
    values: dict[str, int] = {}
    like: bool = False
    distinct: int = 0
    role: FieldRole = FieldRole.OTHER


class LayerInfo(BaseModel):
    name: str
    kind: Kind
    count: int = 0
    fields: list[FieldInfo] = []
    role: LayerRole = LayerRole.OTHER

    def named(self, *roles: FieldRole) -> list[str]:
        """The fields that have one of these roles."""
        return [field.name for field in self.fields if field.role in roles]


class Term(BaseModel):
    """A user's own word for some of a field's values, such as "vacant". It goes before any other match."""

    word: str
    layer: str
    field: str
    values: list[str]


class Catalogue(BaseModel):
    """`parcels` names the parcel layer, and `selection` the layer of each selected feature: A, B, C…"""

    parcels: str
    layers: list[LayerInfo]
    selection: list[str] = []
    has_point: bool = False
    terms: list[Term] = []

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
                        field.role = roles.of(field.name)
        return self

    def layer(self, name: str | None) -> LayerInfo | None:
        return next((layer for layer in self.layers if layer.name == (name or self.parcels)), None)

    def field(self, layer: str | None, name: str) -> FieldInfo | None:
        info = self.layer(layer)
        return next((field for field in info.fields if field.name == name), None) if info else None


def describe_layer(layer: Layer, roles: Roles, question: str | None, remote: bool = False) -> LayerInfo:
    """For a `remote` backend, a private field lists nothing but the question's own words."""
    fields = [
        _describe_field(name, column, roles.of(name), question, remote and not is_public(roles.layer, roles.of(name)))
        for name, column in layer.columns.items()
    ]
    count = layer.whole.features if layer.whole else len(layer)
    return LayerInfo(name=layer.name, kind=layer.kind, count=count, fields=fields, role=roles.layer)


def _describe_field(name: str, column: Column, role: FieldRole, question: str | None, private: bool) -> FieldInfo:
    if question is None:
        is_number = private and column.numbers is not None  # The privacy rule asks before it computes with numbers.
        return FieldInfo(name=name, kind="number" if is_number else "text", role=role)
    if column.is_fractional:
        return FieldInfo(name=name, kind="number", role=role)
    listed = describe_values(column.index, role, column.numbers is not None, question, private)
    return FieldInfo(name=name, role=role, **listed)
