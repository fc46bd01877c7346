"""A layer's role, from its name, its kind of geometry and the names of its fields."""

from __future__ import annotations

from collections.abc import Iterable

from .glossary import UNKNOWN, terms_of, terms_of_word, words_of
from .names import LayerRole

ANY = "point line polygon"
# The first that fits wins: the terms of which the name needs one, the role, and the geometry that it can have.
RULES = [
    ("public_place", LayerRole.PUBLIC_PLACES, ANY),
    ("utility", LayerRole.OTHER, ANY),
    ("flood", LayerRole.FLOOD, "polygon"),
    ("wetland", LayerRole.WETLANDS, "polygon"),
    ("zoning", LayerRole.ZONING, "polygon"),
    ("district census block city", LayerRole.DISTRICTS, "polygon"),
    ("station", LayerRole.STATIONS, "point polygon"),
    ("rail transit", LayerRole.STATIONS, "point"),
    ("school", LayerRole.SCHOOLS, "point polygon"),
    ("park", LayerRole.PARKS, "point polygon"),
    ("rail", LayerRole.RAIL, "line polygon"),
    ("transit", LayerRole.PUBLIC_PLACES, "line"),
    ("street right_of_way", LayerRole.STREETS, "line polygon"),
    ("water", LayerRole.WATER, "line polygon"),
    ("elevation", LayerRole.ELEVATION, ANY),
    ("building", LayerRole.BUILDINGS, "point polygon"),
    ("parcel lot", LayerRole.PARCELS, "polygon"),
]
PRIVATE_TERMS = {"owner", "person", "dealing", "address", "mail", "house", "dwelling", "sale"}
# Plurals that leave a layer what its other words say: "water bodies", but not "water mains" or "school lunches".
PLAIN_PLURALS = {"bodies", "boundaries", "courses", "cours", "entrances", "limits", "segments", "tracks", "points"}
PLAIN_PLURALS |= {"facilities", "hazards", "plains", "campuses", "links", "edges", "axes", "troncons", "outlines"}


def layer_role(name: str, kind: str, fields: Iterable[str] = ()) -> LayerRole:
    """`kind` is "point", "line", "polygon", "table" or "raster". The fields speak if the name says nothing."""
    terms = set(terms_of(name))
    if kind == "table":
        return LayerRole.RECORDS
    if kind == "raster":
        heights = terms & {"elevation"} or {"terrain", "srtm", "ned", "relief"}.intersection(words_of(name))
        return LayerRole.SLOPE if "slope" in terms else LayerRole.ELEVATION if heights else LayerRole.OTHER
    if terms & PRIVATE_TERMS and not (kind == "polygon" and terms & {"parcel", "block"}):
        return LayerRole.PRIVATE
    if _is_of_other_things(name):
        return LayerRole.OTHER
    if kind == "polygon" and terms - {"district", "city"} == {"zone"}:
        return LayerRole.ZONING
    if kind == "polygon" and terms & {"street", "water", "park", "school"} and terms & {"parcel", "lot", "building"}:
        terms &= {"parcel", "lot", "building"}  # "Mill Street lots" are lots.
    if "city" in terms and terms - {"city", UNKNOWN}:
        terms.remove("city")  # "City parks" are parks.
    for wanted, role, kinds in RULES:
        if terms.intersection(wanted.split()) and kind in kinds:
            return role
    return _by_fields(kind, [set(terms_of(field)) for field in fields]) if terms <= {UNKNOWN} else LayerRole.OTHER


def _is_of_other_things(name: str) -> bool:
    """Whether it ends in a plural that the glossary lacks, as "street trees" does."""
    last = "".join(words_of(name)[-1:])
    is_plural = len(last) > 4 and last.endswith("s") and not last.endswith(("ss", "us", "gis"))
    return is_plural and last not in PLAIN_PLURALS and terms_of_word(last) == (UNKNOWN,)


def _by_fields(kind: str, fields: list[set[str]]) -> LayerRole:
    if any("person" in terms for terms in fields):
        return LayerRole.PRIVATE
    if kind == "polygon" and {"flood", "zone"} in fields and not any("owner" in terms for terms in fields):
        return LayerRole.FLOOD
    if kind == "line" and {"elevation"} in fields:
        return LayerRole.ELEVATION
    return LayerRole.OTHER
