"""Which exact relation an everyday word means. That depends on what is related: a lot is "on" a street or a flood."""

import re
from collections.abc import Callable

from geovec.query import schema
from geovec.query.askback import AskBack, Kept, Swap, UnclearError
from geovec.query.reader.building.resolver import Resolver
from geovec.query.schema import AnyOf, Compare, Condition, Distance, Features, Measure, Quantity, Query, Related

RENAMED = {"covers": "contains", "two_steps": "within_two_steps", "across": "across_street", "in": "overlaps"}
TOWARDS: dict[str, Callable[[Features], Measure]] = {
    "distance": lambda to: schema.Distance(to=to),
    "centre_distance": lambda to: schema.Distance(to=to, between="centres"),
    "boundary_distance": lambda to: schema.Distance(to=to, between="boundary"),
    "direction": lambda to: schema.Direction(to=to),
    "bearing": lambda to: schema.Direction(to=to, form="degrees"),
    "north_or_south": lambda to: schema.Direction(to=to, form="north_or_south"),
    "east_or_west": lambda to: schema.Direction(to=to, form="east_or_west"),
    "topology": lambda to: schema.Topology(to=to),
    "shared_boundary": lambda to: schema.SharedBoundary(to=to),
    "overlap_area": lambda to: schema.Overlap(to=to),
    "overlap_share": lambda to: schema.Overlap(to=to, form="share"),
    "outside_area": lambda to: schema.Overlap(to=to, outside=True),
    "outside_share": lambda to: schema.Overlap(to=to, form="share", outside=True),
    "tally_in": lambda to: schema.Tally(to=to, relation="overlaps"),
    "nearest": lambda to: schema.Nearest(to=to),
    "tally_borders": lambda to: schema.Tally(to=to, relation="borders"),
}
OUTLINE_OF = re.compile(r"\b(?:boundary|boundaries|edges?|border|outline|perimeter) of (?:the |an? |any )?$", re.I)


def is_linked(subject: Features, to: Features, names: Resolver) -> bool:
    return "table" in (names.geometry(subject.layer), names.geometry(to.layer))


def towards(symbol: str, subject: Features, to: Features, names: Resolver) -> Measure:
    """A measure against other features. What a street "has" is what fronts it."""
    if symbol == "tally_in" and is_linked(subject, to, names):
        return schema.Tally(to=to, relation="linked")
    if symbol == "walk":
        return schema.Walk(to=to, streets=names.streets())
    is_street = names.is_streets(subject.layer), names.is_streets(to.layer)
    if symbol == "shared_boundary" and all(is_street):
        return schema.SharedBoundary(to=Features())
    if symbol in ("tally_in", "tally_borders") and any(is_street) and None in (subject.layer, to.layer):
        return schema.Tally(to=to, relation="fronts")
    if symbol == "distance" and to.layer and names.geometry(to.layer) == "polygon":
        said = (one for one in names.mentions if any(each.layer == to.layer for each in one.referents))
        if any(OUTLINE_OF.search(names.question[: one.start]) for one in said):
            symbol = "boundary_distance"
    return TOWARDS[symbol](to)


def related(word: str, subject: Features, to: Features, names: Resolver) -> Condition:
    if is_linked(subject, to, names):
        return schema.Linked(to=to)
    relation = RENAMED.get(word, word)
    geometry = "point" if to.source == "point" else names.geometry(to.layer)
    among_selected = word == "in" and subject.source == to.source == "selection"
    if among_selected or (subject.source == "point" and word in ("in", "overlaps", "touches")):
        relation = "inside"
    elif geometry == "line" and word in ("in", "borders", "touches", "fronts"):
        is_street = names.is_streets(to.layer) or word == "fronts"
        relation = "fronts" if is_street else "overlaps" if word == "in" else "touches"
    elif geometry == "point" and word == "borders" and to.layer and not subject.layer:
        to = Features(where=(Related(relation="contains", to=to),))  # Next door to a point is next door to its lot.
    elif geometry == "point" and word in ("in", "overlaps"):
        relation = "contains"
    elif geometry == "polygon" and word == "fronts":
        relation = "borders"
    elif word == "contains" and to.layer and geometry != "point":
        relation = "overlaps"  # A lot "has" a building or a wetland that runs over its edge.
    return Related.model_validate({"relation": relation, "to": to})


def abutter_rules(site: Features) -> dict[str, tuple[str, Condition]]:
    """Each town has its own rule for who must be told. These are the usual ones, by name, with their labels."""
    borders, across = Related(relation="borders", to=site), Related(relation="across_street", to=site)
    radius = Quantity(value=300, unit="ft")
    return {
        "side": ("Sharing a side", borders),
        "across": ("Sharing a side, or across the street", AnyOf(conditions=(borders, across))),
        "second": (
            "Sharing a side, across the street, or abutters of abutters within 300 ft",
            schema.Abutter(to=site, within=radius),
        ),
        "radius": ("Within 300 ft", Compare(measure=Distance(to=site), op="<=", value=radius)),
    }


def which_abutters(query: Query, site: Features) -> AskBack:
    """The query holds the widest rule, in whose place each choice puts its own."""
    rules = abutter_rules(site)
    swaps = [Swap(label, rules["second"][1], rule, Kept(abutters=name)) for name, (label, rule) in rules.items()]
    text = "Which rule for abutters applies: sharing a side, across the street too, their abutters too, or a distance?"
    return UnclearError(text, *swaps).about(query)
