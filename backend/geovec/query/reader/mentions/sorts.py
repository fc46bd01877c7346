"""The stand-in word that tells the network what sort of name or amount a mention is."""

from geovec.query.catalogue import Catalogue
from geovec.query.reader.mentions.mention import Kind, Mention
from geovec.query.reader.mentions.names import MAILING, rule_side
from geovec.query.reader.mentions.quantities import DATE_IN_TEXT, RELATIVE_YEAR
from geovec.query.units import UNITS
from geovec.rules.roles import FieldRole, LayerRole

FIRST_YEAR, LAST_YEAR = 1600, 2100
LARGEST_COUNT = 50
LAYER_SORTS = {LayerRole.STREETS: "street", LayerRole.ZONING: "zone", LayerRole.BUILDINGS: "building"}
GEOMETRY_SORTS = {"polygon": "park", "line": "river", "point": "station", "table": "permit", "raster": "rainfall"}
FIELD_SORTS = {FieldRole.YEAR_BUILT: "year", FieldRole.SALE_DATE: "date", FieldRole.RECORDED_AREA: "size"}
VALUE_SORTS = {FieldRole.OWNER: "smith", FieldRole.ZONE: "zone", **dict.fromkeys(MAILING, "ohio")}


def sort_of(mention: Mention, catalogue: Catalogue) -> str:
    if mention.quantity:
        value, unit = mention.quantity.value, mention.quantity.unit
        if mention.kind == Kind.NUMBER:
            is_year = FIRST_YEAR <= value <= LAST_YEAR and mention.text.isdecimal()
            is_date = is_year or DATE_IN_TEXT.fullmatch(mention.text) or RELATIVE_YEAR.fullmatch(mention.text)
            return "1950" if is_date else "thousand" if value > LARGEST_COUNT else ""
        return "minutes" if unit and UNITS[unit].dimension == "time" else ""
    if mention.kind == Kind.WORD or not mention.referents or not (layer := catalogue.layer(mention.referents[0].layer)):
        return ""
    referent = mention.referents[0]
    field = catalogue.field(layer.name, referent.field or "")
    if mention.kind == Kind.PLACE and layer.name == catalogue.parcels:
        is_one = referent.ids or referent.named is not None or mention.text[0].isdigit()
        return "address" if is_one else "street"
    if mention.kind in (Kind.LAYER, Kind.PLACE) or not field:
        return LAYER_SORTS.get(layer.role) or GEOMETRY_SORTS.get(layer.kind, "")
    if mention.kind == Kind.VALUE:
        return VALUE_SORTS.get(field.role, "") if layer.kind != "table" else "permit"
    if layer.kind == "table" and (side := rule_side(field)):
        return side
    if field.kind == "date":
        return "date"
    return FIELD_SORTS.get(field.role) or (
        "population" if layer.kind == "polygon" and layer.name != catalogue.parcels else ""
    )
