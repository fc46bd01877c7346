"""The JSON schema that the model's reply is held to: a query about this catalogue, or null."""

from functools import cache
from typing import Any

from geovec.query.catalogue import Catalogue
from geovec.query.schema import Pick, Picture, Query
from geovec.rules.privacy import Json

# GeoVec writes these itself, as a record of how a query came about.
RECORDED_KEYS = {"version", "before", "pick", "term", "ignored"}
LEFT_OUT = {Picture.__name__, Pick.__name__}
NAMING_KEYS = {"layer": "LayerName", "table": "LayerName", "raster": "LayerName", "field": "FieldName"}
NULL = {"type": "null"}


def reply_schema(catalogue: Catalogue) -> Json:
    layers = [layer.name for layer in catalogue.layers]
    fields = [field.name for layer in catalogue.layers for field in layer.fields]
    return {
        "type": "object",
        "properties": {"query": {"anyOf": [_reference("Query"), NULL]}},
        "required": ["query"],
        "additionalProperties": False,
        "$defs": {**definitions(), "LayerName": _one_of(layers), "FieldName": _one_of(fields)},
    }


@cache
def definitions() -> Json:
    """The query's own schema, in the subset that servers can turn into a grammar."""
    unions: Json = {}
    generated = Query.model_json_schema()["$defs"]
    nodes = {name: _node(node, unions) for name, node in generated.items() if name not in LEFT_OUT}
    nodes["Query"]["required"] = ["subject", "output"]  # Or `{}` would be a reading: every parcel.
    return unions | nodes


def _node(node: Json, unions: Json) -> Json:
    """Pydantic needs `kind` to tell the class, though it marks it as optional. A grammar keeps to the keys' order."""
    given = node["properties"]
    required = [*(["kind"] if "kind" in given else []), *node.get("required", ())]
    keys = [key for key in dict.fromkeys([*required, *given]) if key not in RECORDED_KEYS]
    return {
        "type": "object",
        "description": node.get("description", ""),
        "properties": {
            key: _reference(NAMING_KEYS[key]) if key in NAMING_KEYS else _plain(given[key], unions) for key in keys
        },
        "required": required,
        "additionalProperties": False,
    }


def _plain(part: Json, unions: Json) -> Json:
    """Without titles, defaults or nulls. Each union of kinds is written once, in `unions`."""
    if "discriminator" in part:
        kinds = part["discriminator"]["mapping"]
        name = "Condition" if "compare" in kinds else "Measure" if "shape" in kinds else "Output"
        unions[name] = {"anyOf": [one for one in part["oneOf"] if referred(one) not in LEFT_OUT]}
        return _reference(name)
    if "anyOf" in part:
        options = [_plain(one, unions) for one in part["anyOf"] if one != NULL]
        return {"anyOf": options} if options[1:] else options[0]
    kept: dict[str, Any] = {key: value for key, value in part.items() if key not in ("title", "default")}
    return kept | {"items": _plain(part["items"], unions)} if "items" in part else kept


def referred(reference: Json) -> str:
    return reference["$ref"].rpartition("/")[2]


def _reference(name: str) -> Json:
    return {"$ref": f"#/$defs/{name}"}


def _one_of(names: list[str]) -> Json:
    return {"type": "string", "enum": list(dict.fromkeys(names))} if names else {"type": "string"}
