"""FEMA's map covers dry land too, as zone X, so "the flood zone" is only a part of that layer."""

import re

from geovec.query.askback import UnclearError
from geovec.query.catalogue import LayerInfo
from geovec.query.reader.mentions.names import is_about
from geovec.query.schema import Condition, FieldIs
from geovec.rules.roles import FieldRole, LayerRole

HAZARD = re.compile(r"(zone )?(A[EHOR]?|VE?|[AV]\d\d?)", re.IGNORECASE)
DRY = re.compile(r"(zone )?[XD]\b.*|area not included", re.IGNORECASE)
WIDER_FLOOD = re.compile(r"500|0\.2|moderate|shaded", re.IGNORECASE)


def hazard_zones(layer: LayerInfo | None, words: str) -> tuple[Condition, ...]:
    """No condition, unless it is such a layer and the words are not its very name."""
    if layer is None or layer.role is not LayerRole.FLOOD or ("_" in words and words.lower() == layer.name.lower()):
        return ()
    for field in (one for one in layer.fields if one.role in (FieldRole.FLOOD_ZONE, FieldRole.ZONE)):
        hazards = tuple(filter(HAZARD.fullmatch, field.values))
        if hazards and any(map(DRY.fullmatch, field.values)):
            if WIDER_FLOOD.search(words):
                raise UnclearError(f"'{layer.name}' also maps dry land. Name the values of {field.name} that you mean.")
            return (FieldIs(field=field.name, values=hazards, term=words),)
    return ()


def with_own_zones(where: list[Condition], layer: LayerInfo | None) -> list[Condition]:
    """In "flood areas of zone X", the question's own zones take the place of the usual ones."""
    tests = [one for one in where if isinstance(one, FieldIs)]
    if len(tests) < 2 or HAZARD.fullmatch(tests[0].term or ""):
        return where
    names_zones = any(one.field == tests[0].field or is_about(one.field, "zone") for one in tests[1:])
    usual = hazard_zones(layer, tests[0].term or "") if names_zones else ()
    return [one for one in where if one not in usual]
