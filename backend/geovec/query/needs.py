"""The least that has to be handed over to answer a query."""

import math
import re
from collections.abc import Iterator

from pydantic import BaseModel

from geovec.query import schema as q
from geovec.query.catalogue import Catalogue, LayerInfo
from geovec.query.structure import (
    FRONTAGE_REACH,
    bound,
    fields_used,
    in_order,
    is_anchor,
    kinds_of,
    relation_reach,
    scoped,
)


class Need(BaseModel):
    """`reach` is metres round the box of the selection and the point, or None for the whole layer.

    `name_field` may be left out: it only lets the answer call a school or a street by its name.
    """

    layer: str
    fields: list[str]
    reach: float | None
    name_field: str | None = None


def needs(query: q.Query, catalogue: Catalogue) -> list[Need]:
    reaches = dict.fromkeys([catalogue.parcels, *catalogue.selection], 0.0)
    if isinstance(query.output, q.Picture):
        chooses_among_selected = query.output.asks == "parcel" and catalogue.selection
        return [Need(layer=name, fields=[], reach=0.0 if chooses_among_selected else None) for name in reaches]

    def need(layer: str | None, reach: float) -> None:
        name = layer or catalogue.parcels
        reaches[name] = max(reaches.get(name, 0.0), reach)

    # Features that are only met on the selection's own ground need not be fetched from farther away.
    local: dict[int, float] = {}
    for owner, node in scoped(query):
        around = 0.0 if is_anchor(owner) else math.inf
        match node:
            case q.Related() if limit := bound(node):
                local[id(node.to)] = around + limit[1]
            case q.Overlap() | q.SharedBoundary() | q.Topology():
                local[id(node.to)] = around + FRONTAGE_REACH
            case q.Tally(relation=relation):
                local[id(node.to)] = around + (relation_reach(relation) if isinstance(relation, str) else relation.si)
            case q.Exclusion():
                local[id(node.features)] = around + (node.buffer.si if node.buffer else 0.0)
            case q.FieldValue(layer=str()):
                need(node.layer, around)
            case q.Features(source="layer"):
                explained = node is query.subject and isinstance(query.output, q.Explain | q.NearMisses)
                as_target = math.inf if node.rank or node.ids else local.pop(id(node), math.inf)
                need(node.layer, math.inf if explained else min(as_target, _own_reach(node)))
        for lots in _fronting(owner, node, catalogue):
            need(None, FRONTAGE_REACH if is_anchor(lots) else math.inf)
        if isinstance(node, q.Related) and node.relation == "across_street":
            need(None, relation_reach(node.relation) if is_anchor(node.to) else math.inf)

    used = list(fields_used(query, catalogue))
    return [
        Need(
            layer=name,
            fields=list(dict.fromkeys(use.field for layer, use in used if layer == name)),
            reach=None if math.isinf(reach) else reach,
            name_field=None if name == catalogue.parcels else name_field(catalogue.layer(name)),
        )
        for name, reach in reaches.items()
    ]


def _own_reach(features: q.Features) -> float:
    limit = bound(in_order(features.where)[0]) if features.where and not features.ids else None
    return limit[1] if limit and is_anchor(limit[0]) else math.inf


def _fronting(owner: q.Features, node: q.Node, catalogue: Catalogue) -> Iterator[q.Features]:
    """Features whose frontage on a line is asked for, which depends on the parcels that may stand in between."""
    match node:
        case q.SharedBoundary() | q.Related(relation="borders" | "fronts"):
            for lots, streets in ((owner, node.to), (node.to, owner)):
                if "line" in kinds_of(streets, catalogue):
                    yield lots


def name_field(layer: LayerInfo | None) -> str | None:
    """The field that seems to hold the features' own names, such as NAME, or STATION in subway_stations."""
    if layer is None:
        return None
    own_words = [word.removesuffix("s") for word in re.findall("[a-z]{3,}", layer.name.lower()) if "owner" not in word]
    patterns = ["name|nom|nome|nombre", "(site|full|via|st|rd|road)_?name", "street(_?name)?"]
    patterns += [f"{word}(_?name)?" for word in own_words]
    fields = [field.name for field in layer.fields]
    return next((field for pattern in patterns for field in fields if re.fullmatch(pattern, field.lower())), None)
