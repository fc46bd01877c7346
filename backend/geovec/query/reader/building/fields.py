"""The measure that reads a field, a table or a raster, whether the question names it or only says what it is."""

import re
from typing import Any

from geovec.query import schema as q
from geovec.query.askback import UnclearError
from geovec.query.catalogue import Catalogue, FieldInfo, LayerInfo
from geovec.query.reader.building.resolver import Resolver
from geovec.query.reader.mentions import vocabulary
from geovec.query.reader.mentions.mention import Kind, Mention
from geovec.query.reader.mentions.names import is_about, is_code, rule_side
from geovec.query.structure import layers_of, name_field
from geovec.query.units import UNITS
from geovec.rules.roles import FieldRole, LayerRole

LABEL_FIELDS = (r"^zon|district", r"name|\bnom\b", r"zon|type|class|label|code")
YES, NO = ("true", "t", "yes", "y", "1"), ("false", "f", "no", "n", "0")
SELLER = "grantor|seller"  # As private as an owner's name, but no answer to "who owns".
MONEY = r"cost|price|fee|amount|value|tax"
MONEY_ROLES = (FieldRole.SALE_PRICE, FieldRole.LAND_VALUE, FieldRole.BUILDING_VALUE, FieldRole.TOTAL_VALUE)
ROLES = {
    "owner": (FieldRole.OWNER, "owners"),
    "sale_date": (FieldRole.SALE_DATE, "dates of sale"),
    "sale_price": (FieldRole.SALE_PRICE, "sale prices"),
    "year_built": (FieldRole.YEAR_BUILT, "the year built"),
    "floor_area": (FieldRole.BUILDING_AREA, "floor areas"),
    "date": (FieldRole.SALE_DATE, "dates"),
    "money": (FieldRole.SALE_PRICE, "prices"),
}
# The network may guess one of these from a year or an amount alone, so some word must speak for it.
OF_SALES = r"sold|sale|sell|bought|buy|purchas|acqui|hands|transfer|convey|trade|deed|paid|pay|price|fetch|go for|went"
SAID_BY = {
    "sale_date": OF_SALES,
    "date": OF_SALES + "|date",
    "sale_price": OF_SALES + "|cost",
    "year_built": r"buil|blt|constr|old|new|age|erect|vintage|year|young|dat(e|ing)|put up|went up|\dth|\d0'?s",
}
PROFILE = (
    *(FieldRole.PARCEL_ID, FieldRole.SITE_ADDRESS, FieldRole.OWNER, FieldRole.LAND_USE, FieldRole.ZONE),
    *(FieldRole.YEAR_BUILT, FieldRole.BUILDING_AREA, FieldRole.UNITS, FieldRole.LAND_VALUE, FieldRole.BUILDING_VALUE),
    *(FieldRole.TOTAL_VALUE, FieldRole.SALE_DATE, FieldRole.SALE_PRICE),
)


def own_layer(subject: q.Features, catalogue: Catalogue) -> LayerInfo:
    has_letters = all(ord(letter) - ord("A") < len(catalogue.selection) for letter in subject.letters)
    names = layers_of(subject, catalogue) if has_letters else []
    return catalogue.layer(names[0] if len(names) == 1 else None) or catalogue.layers[0]


def reading(layer: LayerInfo, field: FieldInfo, own: LayerInfo) -> q.Measure:
    """A field of `layer`, as a measure of the features of `own`."""
    if layer is not own and layer.kind != "table":
        return q.FieldValue(field=field.name, layer=layer.name)
    measure = q.DateValue(field=field.name) if field.kind == "date" else q.FieldValue(field=field.name)
    return measure if layer is own else q.RecordValue(table=layer.name, measure=measure)


def named(mention: Mention, subject: q.Features, names: Resolver) -> q.Measure | None:
    """A field, a raster, or a layer by the field that labels its features. None for a layer with no such field."""
    own = own_layer(subject, names.catalogue)
    referent = names.referent(mention, own.name)
    layer = names.catalogue.layer(referent.layer) or own
    if layer.kind == "raster":
        return _raster(layer)
    field = names.catalogue.field(layer.name, referent.field or _label_field(layer) or "")
    return reading(layer, field, own) if field else None


def by_role(symbol: str, subject: q.Features, names: Resolver) -> q.Measure:
    catalogue, own = names.catalogue, own_layer(subject, names.catalogue)
    if symbol in ("elevation", "slope"):
        return _terrain(symbol, own, catalogue)
    if symbol == "year_built" and own.kind == "table" and not own.named(FieldRole.YEAR_BUILT):
        symbol = "date"  # As in "the oldest permit".
    role, what = ROLES[symbol]
    is_of_a_row = symbol == "date" and own.name != catalogue.parcels
    if not is_of_a_row and not re.search(SAID_BY.get(symbol, ""), names.question, re.IGNORECASE):
        raise UnclearError(f"Is that about {what}? If so, say it in full; if not, name the field.")
    fields = [one for one in own.fields if (one.kind == "date" if symbol == "date" else is_about(one.name, MONEY))]
    if symbol in ("date", "money") and own.name != catalogue.parcels and len(fields) == 1:
        return reading(own, fields[0], own)
    speaks_of_sales = any(is_about(one.text, "^(sold|sale|sell|bought|purchase)") for one in names.mentions)
    if symbol in ("date", "money") and fields and not speaks_of_sales and [one.role for one in fields] != [role]:
        raise UnclearError(f"Which of {', '.join(one.name for one in fields)} do you mean? Name it in the question.")
    if found := _with_role(role, own, catalogue):
        return found
    if _with_role(role, own_layer(q.Features(), catalogue), catalogue):
        raise UnclearError(f"The parcels hold {what}, and '{own.name}' does not. Ask about the parcels.")
    remedy = "Name the field, or set its role"
    raise UnclearError(f"No field here is marked as holding {what}. {remedy}.", code="no_such_role")


def land_use(catalogue: Catalogue) -> q.Measure:
    """The field that answers "what kind of property is it?"."""
    if found := _with_role(FieldRole.LAND_USE, own_layer(q.Features(), catalogue), catalogue):
        return found
    raise UnclearError("No field is marked as the parcels' use. Name the field that you want.")


def the_layer(role: LayerRole, catalogue: Catalogue) -> q.Features:
    layers = [layer.name for layer in catalogue.with_role(role) if layer.kind == "polygon"]
    if len(layers) != 1:
        have = f"there are several ({', '.join(layers)})" if layers else "none is marked so"
        raise UnclearError(f"That needs one layer of {role}, and {have}. Set the layers' roles, or add one.")
    return q.Features(layer=layers[0])


def coverage(catalogue: Catalogue) -> q.Measure:
    return q.Overlap(to=the_layer(LayerRole.BUILDINGS, catalogue), form="share")


def building_setback(names: Resolver) -> q.Measure:
    buildings = the_layer(LayerRole.BUILDINGS, names.catalogue)
    named = {one.referents[0].layer for one in names.mentions if one.kind == Kind.LAYER} - {names.catalogue.parcels}
    if named and buildings.layer not in named and not re.search("set-? ?back", names.question, re.IGNORECASE):
        raise UnclearError("Only buildings have a setback from the lot line. For anything else, ask for a distance.")
    return q.BuildingSetback(buildings=buildings)


def floor_area_ratio(subject: q.Features, names: Resolver) -> q.Measure:
    floors = with_unit(by_role("floor_area", subject, names), subject, names.catalogue)
    return q.Arithmetic(op="over", left=floors, right=q.Shape(name="area"))


def with_unit(measure: q.Measure, subject: q.Features, catalogue: Catalogue) -> q.Measure:
    """A field as an amount of its own unit, where that is known, so that it can meet other measures."""
    if isinstance(measure, q.RecordValue):
        return measure.model_copy(update={"measure": with_unit(measure.measure, measure.said_of, catalogue)})
    if not isinstance(measure, q.FieldValue):
        return measure
    field = catalogue.field(measure.layer or own_layer(subject, catalogue).name, measure.field)
    return measure.model_copy(update={"unit": field.unit}) if field and field.unit in UNITS else measure


def is_money(measure: q.Measure, subject: q.Features, catalogue: Catalogue) -> bool:
    if isinstance(measure, q.RecordValue):
        return is_money(measure.measure, measure.said_of, catalogue)
    if not isinstance(measure, q.FieldValue):
        return False
    field = catalogue.field(measure.layer or own_layer(subject, catalogue).name, measure.field)
    return field is not None and (field.role in MONEY_ROLES or is_about(field.name, MONEY))


def flagged(measure: q.Measure, subject: q.Features, catalogue: Catalogue) -> q.Condition | None:
    """As in "sewered lots". None unless it is a field of yes and no."""
    field = catalogue.field(own_layer(subject, catalogue).name, getattr(measure, "field", ""))
    if not (field and field.values and all(value.lower() in (*YES, *NO) for value in field.values)):
        return None
    return q.FieldIs(field=field.name, values=tuple(one for one in field.values if one.lower() in YES) or YES[:1])


def against_rule(symbol: str, rule: q.Measure, subject: q.Features, names: Resolver) -> q.Condition:
    """A rule's field says what it limits: MIN_LOT_SQFT is set against the area."""
    catalogue, inner = names.catalogue, rule.measure if isinstance(rule, q.RecordValue) else rule
    layer = getattr(rule, "table", None) or getattr(rule, "layer", None)
    field = catalogue.field(layer, getattr(inner, "field", ""))
    if own_layer(subject, catalogue).name != catalogue.parcels:
        raise UnclearError("A district's rule is checked for each lot. Ask which lots meet it or break it.")
    limited: dict[str, Any] = {
        r"\bfar\b|floor": lambda: floor_area_ratio(subject, names),
        r"\bcov": lambda: coverage(catalogue),
        r"setback": lambda: building_setback(names),
        r"frontage|front$|front (ft|m)": lambda: q.SharedBoundary(to=names.streets()),
        r"width": lambda: q.Shape(name="width"),
        r"size|area|lot$|lot (sq|sf|m|ac|ha)": lambda: q.Shape(name="area"),
    }
    make = next((make for words, make in limited.items() if field and is_about(field.alias or field.name, words)), None)
    # A front or a rear setback is from one side, and GeoVec's is from the nearest.
    if not (field and make and (side := rule_side(field))) or is_about(field.name, "(front|rear|side).*setback"):
        raise UnclearError("GeoVec cannot tell what that rule limits. Name the measure to compare with it.")
    op: Any = {"under_rule": "<", "over_rule": ">"}.get(symbol, ">=" if side == "minimum" else "<=")
    return q.Compare(measure=make(), op=op, value=with_unit(rule, subject, catalogue))


def profile(subject: q.Features, names: Resolver) -> tuple[q.Measure, ...]:
    """What there is to tell of a feature: its main fields and its place on the ground."""
    catalogue, own = names.catalogue, own_layer(subject, names.catalogue)
    if own.name != catalogue.parcels:
        size = [q.Shape(name="area" if own.kind == "polygon" else "length")] * (own.kind in ("polygon", "line"))
        return (*(reading(own, field, own) for field in own.fields[:20]), *size) or (q.Shape(name="parts"),)
    measures = [*filter(None, (_with_role(role, own, catalogue) for role in PROFILE)), q.Shape(name="area")]
    for layer in catalogue.layers:
        features = q.Features(layer=layer.name)
        if names.is_streets(layer.name):
            measures.append(q.SharedBoundary(to=features))
        elif layer.kind == "polygon" and layer.role in (LayerRole.FLOOD, LayerRole.WETLANDS, LayerRole.BUILDINGS):
            measures.append(q.Overlap(to=features, form="share"))
        elif layer.role is LayerRole.ZONING and (field := name_field(layer)):
            measures.append(q.FieldValue(field=field, layer=layer.name))
        elif layer.kind == "raster" and layer.role is LayerRole.ELEVATION and layer.unit:
            measures += [_raster(layer), _raster(layer, slope=True)]
    return tuple(measures)


def _with_role(role: FieldRole, own: LayerInfo, catalogue: Catalogue) -> q.Measure | None:
    """The features' own field, or else that of a table which is joined to them."""
    for layer in (own, *(one for one in catalogue.layers if one.join and one.join.layer == own.name)):
        fields = [field for field in layer.fields if field.role is role and not is_about(field.name, SELLER)]
        fields.sort(key=lambda field: role is FieldRole.LAND_USE and all(map(is_code, field.values)))
        if fields:
            return reading(layer, fields[0], own)
    return None


def _raster(layer: LayerInfo, slope: bool = False) -> q.RasterValue:
    is_height = layer.unit in ("m", "ft")
    unit: Any = layer.unit if is_height or (layer.role is LayerRole.SLOPE and layer.unit in UNITS) else None
    return q.RasterValue(surface=q.Surface(raster=layer.name, unit=unit, slope=slope))


def _terrain(symbol: str, own: LayerInfo, catalogue: Catalogue) -> q.Measure:
    roles = (LayerRole.SLOPE, LayerRole.ELEVATION)[symbol == "elevation" :]
    for role in roles:
        rasters = [layer for layer in catalogue.with_role(role) if layer.kind == "raster"]
        if len(rasters) > 1:
            raise UnclearError(
                f"Several rasters hold {role}: {', '.join(one.name for one in rasters)}. Keep one so marked."
            )
        if rasters:
            return _raster(rasters[0], slope=symbol != role)
    fields = [one for one in own.fields if is_about(one.name, "elev" if symbol == "elevation" else "slope")]
    if len(fields) == 1:
        return reading(own, fields[0], own)
    raise UnclearError(
        f"That needs the {symbol}, and no raster here is marked as elevation. Add one.", code="no_such_role"
    )


def _label_field(layer: LayerInfo) -> str | None:
    texts = [field for field in layer.fields if field.kind == "text"]
    found = (field.name for pattern in LABEL_FIELDS for field in texts if is_about(field.name, pattern))
    is_zoning = len(texts) == 1 and is_about(layer.name, vocabulary.ZONING)
    is_only_list = len(texts) == 1 and bool(texts[0].values) and layer.kind == "polygon"
    return name_field(layer) or next(found, texts[0].name if is_zoning or is_only_list else None)
