"""The least that has to be handed over to answer a query."""

import math

from pydantic import BaseModel

from geovec.query.catalogue import Catalogue
from geovec.query.nodes.features import Features
from geovec.query.nodes.operation import Operation
from geovec.query.nodes.query import Changes, Explain, NearMisses, Picture, Query
from geovec.query.scope import fields_used, scoped
from geovec.query.structure import name_field
from geovec.rules.parts import joining_fields
from geovec.rules.roles import MARKER_ROLES


class Need(BaseModel):
    """`reach` is metres round the box of the selection and the point, or None for the whole layer.

    Rows that `rules.parts.first_rows` puts together by `joined_by` go together, in reach or not. A client may send
    those numbers as `rules.parts.PART_FIELD`, and keep the fields themselves.

    `name_field` may be left out: it only lets the answer call a school or a street by its name.
    """

    layer: str
    fields: list[str]
    reach: float | None
    joined_by: list[str] = []
    name_field: str | None = None


def needs(query: Query, catalogue: Catalogue) -> list[Need]:
    reaches = dict.fromkeys([catalogue.parcels, *catalogue.selection], 0.0)
    if isinstance(query.output, Picture):
        chooses_among_selected = query.output.asks == "parcel" and catalogue.selection
        return [Need(layer=name, fields=[], reach=0.0 if chooses_among_selected else None) for name in reaches]
    fields = [(use.layer, use.field) for use in fields_used(query, catalogue)]

    def need(layer: str, reach: float) -> None:
        reaches[layer] = max(reaches.get(layer, 0.0), reach)

    # Features that are only met on the selection's own ground need not be fetched from farther away.
    local: dict[int, float] = {}
    for scope, node in scoped(query, catalogue):
        if isinstance(node, Operation):
            for fetch in node.fetches(scope):
                need(fetch.layer, fetch.reach if fetch.around.is_anchor else math.inf)
                fields += [(fetch.layer, field) for field in fetch.fields]
            if scope.owner.is_anchor and (reach := node.reach()) is not None:
                local |= {id(child): reach for child in node.children()}
        elif isinstance(node, Features) and node.source == "layer":
            explained = node is query.subject and isinstance(query.output, Explain | NearMisses | Changes)
            as_target = math.inf if node.rank or node.ids else local.pop(id(node), math.inf)
            need(node.layer or catalogue.parcels, math.inf if explained else min(as_target, _own_reach(node)))

    joined_by = {}
    for layer in (layer for layer in catalogue.layers if layer.name in reaches):
        joined_by[layer.name] = joining_fields(layer.role, layer.kind, {one.name: one.role for one in layer.fields})
        if layer.name == catalogue.parcels:
            fields += [(layer.name, field) for field in layer.named(*MARKER_ROLES)]
        elif layer.join:
            fields += [(layer.name, layer.join.field)]
        elif layer.kind == "line":  # A line with no name is a path, and gives no frontage.
            fields += [(layer.name, field) for field in joined_by[layer.name]]
    return [
        Need(
            layer=name,
            joined_by=joined_by[name],
            fields=list(dict.fromkeys(field for layer, field in fields if layer == name)),
            reach=None if math.isinf(reach) else reach,
            name_field=None if name == catalogue.parcels else name_field(catalogue.layer(name)),
        )
        for name, reach in reaches.items()
    ]


def _own_reach(features: Features) -> float:
    limit = features.in_order()[0].bound() if features.where and not features.ids else None
    return limit[1] if limit and limit[0].is_anchor else math.inf
