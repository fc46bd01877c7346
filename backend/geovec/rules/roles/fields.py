"""A field's role and unit, from its name, its alias and some of its values."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from .glossary import UNKNOWN, terms_of
from .names import FieldRole, LayerRole

AMOUNT = re.compile(r"[-+]?[$€£]?\s?[\d.,\s']*\d(?:[eE][-+]?\d+)?\s?[$€£]?")
FRACTION = re.compile(r"-?\d+\.\d{3,}")
PHONE_OR_EMAIL = re.compile(r"[^@\s]+@[^@\s]+\.\w+|(?:\+\d{1,3}[ .-]?)?(?:\(\d{3}\) ?|\d{3}[ .-])\d{3}[ .-]\d{4}")
STREET_ADDRESS = re.compile(
    r"\d+\w?,? (?:.+ (?:st|street|rd|road|ave?|avenue|dr|drive|ln|lane|blvd|ct|court|way|pl|place)\.?|(?:rue|av) .+)",
    re.IGNORECASE,
)
SUFFIXES = """st street rd road av ave avenue dr drive ln lane blvd boulevard ct court way pl place ter terr terrace
    cir circle pkwy parkway hwy highway sq square pk park trl trail aly alley cres crescent cl close loop row"""
STREET_SUFFIXES = frozenset(SUFFIXES.split())
SAMPLE_SIZE = 200
AREA_UNITS = ("acre", "ha", "ft2", "m2")


class FieldFacts(NamedTuple):
    """`sample` holds up to `SAMPLE_SIZE` values as text, none empty. Without any, the name is taken at its word."""

    name: str
    alias: str = ""
    sample: Sequence[str] = ()


def _share(pattern: re.Pattern[str], sample: Sequence[str]) -> float:
    return sum(1 for text in sample if pattern.fullmatch(text)) / len(sample)


def _anything(_: Sequence[str]) -> bool:
    return True


def _amounts(sample: Sequence[str]) -> bool:
    return _share(AMOUNT, sample) > 0.8


def _with_digits(sample: Sequence[str]) -> bool:
    return sum(1 for text in sample if re.search(r"\d", text)) > len(sample) / 2


def _words(sample: Sequence[str]) -> bool:
    return _share(AMOUNT, sample) < 0.5


def _suffixes(sample: Sequence[str]) -> bool:
    """Classes of road, such as "highway" and "alley", lack the commonest abbreviations."""
    words = [text.lower().rstrip(".") for text in sample]
    return sum(word in STREET_SUFFIXES for word in words) > 0.8 * len(words) and bool({"st", "rd", "ave"} & set(words))


def _labels(sample: Sequence[str]) -> bool:
    """Whether they can be a category's values. These leave the machine, so a few that look private rule it out."""
    looks_private = _share(PHONE_OR_EMAIL, sample) + _share(STREET_ADDRESS, sample) > 0.05
    return not looks_private and _share(FRACTION, sample) < 0.5


class Rule(NamedTuple):
    """A name fits if it has all the terms of one of `needs`, and none but those and `allows`. None allows any."""

    role: FieldRole
    needs: str
    allows: str | None
    values: Callable[[Sequence[str]], bool] = _anything

    def fits(self, terms: set[str], sample: Sequence[str]) -> bool:
        needed = [set(option.split()) for option in self.needs.split(",")]
        allowed = terms if self.allows is None else set(self.allows.split()).union(*needed)
        return any(option <= terms for option in needed) and terms <= allowed and (not sample or self.values(sample))


VALUE = "value assessed parcel total"
AREA = "total " + " ".join(AREA_UNITS)
# The first that fits wins, so what is private comes first.
RULES = [
    Rule(FieldRole.CONTACT, "phone", None),
    Rule(FieldRole.MAIL_ADDRESS, "mail address, owner address, mail street, owner street, mail line", None),
    Rule(FieldRole.MAIL_CITY, "mail city, owner city", None),
    Rule(FieldRole.MAIL_STATE, "mail state, owner state", None),
    Rule(FieldRole.MAIL_POSTCODE, "mail postcode, owner postcode", None),
    Rule(FieldRole.OTHER, "owner type, owner code, owner id, owner number, owner date, owner year", None),
    Rule(FieldRole.OWNER, "owner, mail name", "name parcel land person", _words),
    Rule(FieldRole.MAIL_ADDRESS, "mail", "number unit"),
    Rule(FieldRole.HOUSE_NUMBER, "address number, house number, street number, site number", "parcel"),
    Rule(FieldRole.SITE_UNIT, "unit", "address site number parcel"),
    Rule(FieldRole.SITE_CITY, "city", "site address parcel name", _words),
    Rule(FieldRole.SITE_POSTCODE, "postcode", "site address parcel code"),
    Rule(FieldRole.SITE_ADDRESS, "address", "site parcel street line", _words),
    Rule(FieldRole.SITE_STREET, "street", "site parcel name", _words),
    Rule(FieldRole.SALE_DATE, "sale date, sale year", "", _with_digits),
    Rule(FieldRole.SALE_PRICE, "price, sale value", "sale", _amounts),
    Rule(FieldRole.YEAR_BUILT, "built, building year", "year date", _amounts),
    Rule(FieldRole.LAND_VALUE, "land value, land assessed", VALUE, _amounts),
    Rule(FieldRole.BUILDING_VALUE, "building value, building assessed, built value", VALUE, _amounts),
    Rule(FieldRole.TOTAL_VALUE, "value, assessed", VALUE, _amounts),
    Rule(FieldRole.BUILDING_AREA, "building area, floor area, built area, residential area", AREA, _amounts),
    Rule(FieldRole.RECORDED_AREA, "area", f"{AREA} land lot parcel site", _amounts),
    Rule(FieldRole.UNITS, "dwelling", "number total residential floor house", _amounts),
    Rule(FieldRole.STOREYS, "storey, floor", "number total building", _amounts),
    Rule(FieldRole.POPULATION, "population", "total census", _amounts),
    Rule(FieldRole.ELEVATION, "elevation", "", _amounts),
    Rule(FieldRole.PARCEL_ID, "parcel, lot id, site id, map lot, block lot", "id map number code", _with_digits),
    Rule(FieldRole.PARCEL_ID, "id", "number", _with_digits),
    Rule(FieldRole.BLOCK, "block", "number id code"),
    Rule(FieldRole.LOT, "lot", "number code"),
    Rule(FieldRole.FLOOD_ZONE, "flood", "zone type code area", _labels),
    Rule(FieldRole.PARCEL_TYPE, "polygon type, right_of_way type", "parcel code", _labels),
    Rule(FieldRole.LAND_USE, "use, parcel type, land type, state type", "land code building", _labels),
    Rule(FieldRole.ZONE, "zone, zoning", "district type code name", _labels),
    Rule(FieldRole.DISTRICT, "district", "name code number id school historic census police fire", _labels),
    Rule(FieldRole.CATEGORY, "type, style, overlay, soil", "code building lot zone zoning district street", _labels),
]
# What belongs to a parcel means nothing on a street or a school.
OF_PARCELS = {FieldRole.PARCEL_TYPE, FieldRole.HOUSE_NUMBER, FieldRole.LOT}
# The terms by which a field can name the features of a layer, as STATION does in a layer of stations.
OWN_TERMS = {
    LayerRole.STREETS: "street",
    LayerRole.RAIL: "rail line",
    LayerRole.WATER: "water",
    LayerRole.WETLANDS: "wetland",
    LayerRole.SCHOOLS: "school",
    LayerRole.STATIONS: "station",
    LayerRole.PARKS: "park",
    LayerRole.DISTRICTS: "district city",
    LayerRole.PUBLIC_PLACES: "public_place line",
    LayerRole.BUILDINGS: "building",
}
# In these layers a field that is only called "type" or "code" holds the layer's own category.
OWN_CATEGORIES = {LayerRole.ZONING: FieldRole.ZONE, LayerRole.FLOOD: FieldRole.FLOOD_ZONE}


def field_role(field: FieldFacts, layer: LayerRole) -> FieldRole:
    """An alias is the user's own word, so it goes before the name. Values alone never make a field public."""
    for name in filter(None, (field.alias, field.name)):
        terms = set(terms_of(name))
        role = _by_name(terms, field.sample, layer)
        if role is not FieldRole.OTHER:
            return role
        if terms & {"owner", "person", "dealing"}:
            break
    return FieldRole.CONTACT if field.sample and _share(PHONE_OR_EMAIL, field.sample) > 0.5 else FieldRole.OTHER


def field_unit(field: FieldFacts) -> str | None:
    """The unit of area that its name gives, as a query spells it."""
    return next((term for term in terms_of(field.alias) + terms_of(field.name) if term in AREA_UNITS), None)


def _by_name(terms: set[str], sample: Sequence[str], layer: LayerRole) -> FieldRole:
    if layer is LayerRole.PARCELS:
        if terms in ({"name"}, {"person", "name"}) and (not sample or _words(sample)):
            return FieldRole.OWNER
        if terms == {"number"}:
            return FieldRole.LOT
        if terms == {"type"} and (not sample or _labels(sample)):
            return FieldRole.PARCEL_TYPE
        if terms == {"site"} and sample and _share(STREET_ADDRESS, sample) > 0.5:
            return FieldRole.SITE_ADDRESS
    elif layer is LayerRole.STREETS and _suffixes(sample):
        return FieldRole.NAME_SUFFIX
    elif terms and (not sample or _labels(sample)) and (role := _of_context(terms, layer)):
        return role
    role = next((rule.role for rule in RULES if rule.fits(terms, sample)), FieldRole.OTHER)
    if layer is not LayerRole.PARCELS and (role in OF_PARCELS or (role is FieldRole.PARCEL_ID and terms == {"id"})):
        return FieldRole.CATEGORY if role is FieldRole.PARCEL_TYPE else FieldRole.OTHER
    return role


def _of_context(terms: set[str], layer: LayerRole) -> FieldRole | None:
    if layer in OWN_CATEGORIES and terms <= {"zone", "zoning", "flood", "district", "type", "code", "name"}:
        return OWN_CATEGORIES[layer]
    own = set(OWN_TERMS.get(layer, "").split())
    if terms <= own | {"name"} or terms == {"site", "name"}:
        return FieldRole.NAME
    is_known = layer not in (LayerRole.OTHER, LayerRole.PRIVATE, LayerRole.BUILDINGS)
    if is_known and terms & {"type", "line"} and terms <= own | {"type", "line", "code", "name", UNKNOWN}:
        return FieldRole.CATEGORY
    return None
