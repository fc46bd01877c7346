"""Which values may go to a remote backend. It goes by a field's role and the user's permission, never by a guess."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any

from .roles import FieldRole, LayerRole

Json = dict[str, Any]
LayerField = tuple[str, str]

CATEGORIES = {
    FieldRole.LAND_USE,
    FieldRole.ZONE,
    FieldRole.FLOOD_ZONE,
    FieldRole.PARCEL_TYPE,
    FieldRole.DISTRICT,
    FieldRole.CATEGORY,
}
PUBLIC_PLACES = {
    LayerRole.STREETS,
    LayerRole.RAIL,
    LayerRole.WATER,
    LayerRole.WETLANDS,
    LayerRole.FLOOD,
    LayerRole.ZONING,
    LayerRole.SCHOOLS,
    LayerRole.STATIONS,
    LayerRole.PARKS,
    LayerRole.DISTRICTS,
    LayerRole.PUBLIC_PLACES,
}
# Made of digits or not, these are labels and not amounts.
CODES = {
    FieldRole.PARCEL_ID,
    FieldRole.BLOCK,
    FieldRole.LOT,
    FieldRole.SITE_POSTCODE,
    FieldRole.MAIL_POSTCODE,
    FieldRole.CONTACT,
}


def is_public(layer: LayerRole, field: FieldRole) -> bool:
    """Whether a field's values go without asking: they are categories, or the names of public places."""
    if field in (FieldRole.NAME, FieldRole.NAME_SUFFIX):
        return layer in PUBLIC_PLACES
    return field in CATEGORIES and layer is not LayerRole.PRIVATE


def private_fields(catalogue: Json) -> dict[LayerField, Json]:
    """The entry of each field whose values need the user's permission."""
    return {
        (layer["name"], field["name"]): field
        for layer in catalogue["layers"]
        for field in layer["fields"]
        if not is_public(LayerRole(layer["role"]), FieldRole(field["role"]))
    }


def needing_permission(query: Json, needed: Iterable[LayerField], catalogue: Json) -> list[LayerField]:
    """The private fields that the query cannot be answered without.

    Stand-ins serve for a field that is only matched, whose text is only shown, or that only ties rows together.
    """
    private = private_fields(catalogue)
    output = query.get("output") or {}
    shown = [one for one in output.get("measures", ()) if output["kind"] == "values" and not one.get("layer")]
    shown += [one["measure"] for one in shown if one["kind"] == "record"]
    shown += [node["measure"] for node in nodes(query) if node.get("kind") == "empty"]

    def is_computed_on(field: Json) -> bool:
        is_text = field["kind"] == "text" or FieldRole(field["role"]) in CODES
        uses = [node for node in nodes(query) if node.get("field") == field["name"] and node["kind"] != "field_is"]
        return any(not (is_text and any(use is one for one in shown)) for use in uses)

    return [key for key in needed if key in private and is_computed_on(private[key])]


def nodes(value: Any) -> Iterator[Json]:
    """Every object in a query's JSON, but for what it asked before."""
    if isinstance(value, dict):
        yield value
        value = [part for key, part in value.items() if key != "before"]
    if isinstance(value, list):
        for item in value:
            yield from nodes(item)
