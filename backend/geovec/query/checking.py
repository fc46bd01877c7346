"""Whether a query can be checked at all against what there is. Saved and edited queries pass through here too."""

from string import ascii_uppercase

from rapidfuzz import process

from geovec.query import schema as q
from geovec.query.askback import AskBack, UnclearError
from geovec.query.catalogue import Catalogue
from geovec.query.results.wording.phrases import Phrases
from geovec.query.structure import dimension, fields_used, layers_of, scoped
from geovec.query.units import UNITS, Dimension

NO_POINT = "There is no query point; set one first."
NO_SELECTION = "Nothing is selected; select the parcels first."
NO_PICTURE = "That is about how the map looks, so it needs a picture of the map."
UNIT_EXAMPLES = {"length": "m or ft", "area": "m², acres or ha", "share": "percent"}
LONGEST_OFFSET = 100_000.0
LARGEST_NUMBER = 1e15
LARGEST_GROUP = 50


def check(query: q.Query, catalogue: Catalogue) -> AskBack | None:
    """What has to be asked back before the query can be answered, if anything."""
    try:
        for node in query.walk():
            _check_names(node, catalogue)
        for layer, use in fields_used(query, catalogue):
            _check_field(layer, use.field, catalogue)
        for owner, node in scoped(query):
            _check_amounts(node, Phrases(catalogue))
            _check_kinds(owner, node, catalogue)
    except UnclearError as unclear:
        return unclear.ask_back
    return None


def _check_names(node: q.Node, catalogue: Catalogue) -> None:
    if isinstance(node, q.Features | q.FieldValue) and catalogue.layer(node.layer) is None:
        names = ", ".join(layer.name for layer in catalogue.layers)
        raise UnclearError(f"There is no layer '{node.layer or catalogue.parcels}'; add it, or use one of {names}.")
    if not isinstance(node, q.Features):
        return
    selected = len(catalogue.selection)
    if node.source == "point" and not catalogue.has_point:
        raise UnclearError(NO_POINT)
    if node.source == "selection" and not selected:
        raise UnclearError(NO_SELECTION)
    for letter in node.letters:
        if ascii_uppercase.index(letter) >= selected:
            last = ascii_uppercase[selected - 1]
            have = "only A is" if selected == 1 else f"only A {'and' if selected == 2 else 'to'} {last} are"
            raise UnclearError(f"There is no parcel {letter}, as {have} selected; select more, or use those letters.")


def _check_field(layer: str, field: str, catalogue: Catalogue) -> None:
    if catalogue.field(layer, field) is None:
        info = catalogue.layer(layer)
        closest = process.extract(field, [one.name for one in info.fields] if info else [], limit=5)
        remedy = f"the closest are {', '.join(name for name, *_ in closest)}" if closest else "it has no fields"
        raise UnclearError(f"The layer '{layer}' has no field {field}; {remedy}.")


def _check_amounts(node: q.Node, phrases: Phrases) -> None:
    match node:
        case q.Compare(measure=q.FieldValue(field=field), value=q.Quantity(unit=unit)) if unit:
            if unit != "percent" and unit.rstrip("2") not in field.lower().replace("feet", "ft"):
                raise UnclearError(f"GeoVec does not know the unit of the field {field}; give the number alone.")
        case q.Compare(value=q.Quantity() as amount):
            _expect(amount, dimension(node.measure), phrases.noun(node.measure))
        case q.Groups():
            _expect(node.area, "area", "size of a group")
            if (node.max_parcels or 0) > LARGEST_GROUP:
                raise UnclearError(f"A group can be held to at most {LARGEST_GROUP} parcels; leave the number out.")
        case q.Quantity() if abs(node.value) > LARGEST_NUMBER:
            raise UnclearError(f"{node.value:g} is too large a number; check it.")
        case q.Exclusion() | q.NetArea() | q.Fits() | q.Tally():
            for key, amount in node:
                if isinstance(amount, q.Quantity):
                    name = "distance to count within" if key == "relation" else key
                    _expect(amount, "length", name)
                    if amount.si > LONGEST_OFFSET:
                        raise UnclearError(f"A {name} may be {LONGEST_OFFSET / 1000:g} km at most; give a smaller one.")


def _expect(amount: q.Quantity, wanted: Dimension, what: str) -> None:
    if wanted in UNIT_EXAMPLES and amount.value < 0:
        raise UnclearError(f"The {what} cannot be negative; give a number from 0 up.")
    if amount.unit is None:
        if wanted in ("length", "area", "share") and not (amount.value == 0 or (wanted == "share" and amount.si <= 1)):
            raise UnclearError(f"The {what} of {amount.value:g} has no unit; add one, such as {UNIT_EXAMPLES[wanted]}.")
    elif UNITS[amount.unit].dimension != wanted:
        remedy = f"use {UNIT_EXAMPLES[wanted]}" if wanted in UNIT_EXAMPLES else "give the number alone"
        raise UnclearError(f"The {what} is not measured in {UNITS[amount.unit].label}; {remedy}.")


def _check_kinds(owner: q.Features, node: q.Node, catalogue: Catalogue) -> None:
    """An area of lines or points would come out as 0, which reads as an answer."""
    match node:
        case q.Shape(name="area" | "perimeter" | "compactness" | "width") | q.NetArea() | q.Fits() | q.Groups():
            needing = [owner]
        case q.Overlap():
            needing = [node.to, *[owner] * (node.form == "area")]
        case q.Related(relation="mostly_in"):
            needing = [node.to]
        case q.Exclusion() if node.buffer is None:
            needing = [node.features]
        case _:
            return
    for features in needing:
        if features.source == "point":
            raise UnclearError("The point has no area; ask about the parcel at the point.")
        for name in layers_of(features, catalogue):
            if (layer := catalogue.layer(name)) and layer.kind != "polygon":
                remedy = "say how wide a buffer to leave" if isinstance(node, q.Exclusion) else "ask for a distance"
                raise UnclearError(f"The layer '{name}' holds {layer.kind}s, which have no area; {remedy}.")
