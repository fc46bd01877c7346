"""A field's role and unit, from its name, its alias and some of its values."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from ..dates import DATE, as_date, is_blank, is_spelt_as_date
from ..numbers import YEARS
from .glossary import UNKNOWN, terms_of, words_of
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
YEAR = "year"
LAST_WORDS = {
    **dict.fromkeys(["ft", "feet"], "ft"),
    **dict.fromkeys(["m", "metres", "meters"], "m"),
    **dict.fromkeys(["pct", "percent", "perc"], "percent"),
}
PO_BOX = re.compile(r"p\.? ?o\.? ?box .*", re.IGNORECASE)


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
    Rule(FieldRole.SALE_DATE, "sale", "", lambda sample: any(map(is_spelt_as_date, sample))),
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


def field_unit(field: FieldFacts, role: FieldRole) -> str | None:
    """What its name and values say of its unit: one that a query can spell, or that it holds dates or years."""
    terms = terms_of(field.alias) + terms_of(field.name)
    filled = [text for text in field.sample if not is_blank(text)]
    is_dated = role is FieldRole.SALE_DATE or "date" in terms
    dates = [text for text in filled if is_spelt_as_date(text) or (is_dated and as_date(text))]
    if len(dates) > 0.9 * len(filled) and role not in (FieldRole.PARCEL_ID, FieldRole.LOT):
        return DATE
    if (is_dated or "year" in terms or role is FieldRole.YEAR_BUILT) and _are_years(filled, role):
        return YEAR
    words = [*words_of(field.alias)[-1:], *words_of(field.name)[-1:]]
    last = [LAST_WORDS[word] for word in words if word in LAST_WORDS and len(terms) > 1]
    return next(iter([*(term for term in terms if term in AREA_UNITS), *last]), None)


def _are_years(filled: Sequence[str], role: FieldRole) -> bool:
    years = [text for text in filled if text.isdecimal() and YEARS[0] <= int(text) <= YEARS[1]]
    return len(years) > len(filled) / 2 or (role is FieldRole.YEAR_BUILT and not filled)


def _by_name(terms: set[str], sample: Sequence[str], layer: LayerRole) -> FieldRole:
    if layer in (LayerRole.PARCELS, LayerRole.RECORDS):
        if sample and "mail" not in terms and "owner" not in terms and _suffixes(sample):
            return FieldRole.NAME_SUFFIX
        if "address" in terms and "site" not in terms and sample and _share(PO_BOX, sample):
            return FieldRole.MAIL_ADDRESS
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
    of_parcels = layer in (LayerRole.PARCELS, LayerRole.RECORDS)
    if not of_parcels and (role in OF_PARCELS or (role is FieldRole.PARCEL_ID and terms == {"id"})):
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
