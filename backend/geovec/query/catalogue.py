"""What a question can refer to: the names of layers, fields and values, with no geometry."""

from typing import Literal

from pydantic import BaseModel

from geovec.geometry.column import Column
from geovec.geometry.layer import Kind, Layer

MAX_CATEGORIES = 300
MAX_MATCHES = 100


class FieldInfo(BaseModel):
    """`values` counts the features that hold each value.

    It lists them all when the field has few. Of ids, addresses and long lists of names it holds only those that
    resemble the question's words, and of a measured number none. `distinct` is how many there are in all.
    """

    name: str
    kind: Literal["text", "number"] = "text"
    values: dict[str, int] = {}
    distinct: int = 0


class LayerInfo(BaseModel):
    name: str
    kind: Kind
    count: int = 0
    fields: list[FieldInfo] = []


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

    def layer(self, name: str | None) -> LayerInfo | None:
        return next((layer for layer in self.layers if layer.name == (name or self.parcels)), None)

    def field(self, layer: str | None, name: str) -> FieldInfo | None:
        info = self.layer(layer)
        return next((field for field in info.fields if field.name == name), None) if info else None


def describe_layer(layer: Layer, question: str | None) -> LayerInfo:
    fields = [_describe_field(name, column, question) for name, column in layer.columns.items()]
    return LayerInfo(
        name=layer.name, kind=layer.kind, count=layer.whole.features if layer.whole else len(layer), fields=fields
    )


def _describe_field(name: str, column: Column, question: str | None) -> FieldInfo:
    if question is None:
        return FieldInfo(name=name)
    kind: Literal["text", "number"] = "text" if column.numbers is None else "number"
    if column.is_fractional:
        return FieldInfo(name=name, kind=kind)
    counts = column.counts
    listed = list(counts) if len(counts) <= MAX_CATEGORIES else column.resembling(question, MAX_MATCHES)
    return FieldInfo(name=name, kind=kind, values={value: counts[value] for value in listed}, distinct=len(counts))
