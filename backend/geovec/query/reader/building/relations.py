"""Which exact relation an everyday word means. That depends on what is related: a lot is "on" a street or a flood."""

from geovec.query.askback import Choice, UnclearError
from geovec.query.reader.building.resolver import Resolver
from geovec.query.schema import AnyOf, Compare, Condition, Distance, Features, Quantity, Query, Related

RENAMED = {"covers": "contains", "two_steps": "within_two_steps", "across": "across_street", "in": "overlaps"}


def related(word: str, subject: Features, to: Features, names: Resolver) -> Related:
    relation = RENAMED.get(word, word)
    geometry = "point" if to.source == "point" else names.geometry(to.layer)
    among_selected = word == "in" and subject.source == to.source == "selection"
    if among_selected or (subject.source == "point" and word in ("in", "overlaps", "touches")):
        relation = "inside"
    elif geometry == "line" and word in ("in", "borders", "touches", "fronts"):
        is_street = names.is_streets(to.layer) or word == "fronts"
        relation = "fronts" if is_street else "overlaps" if word == "in" else "touches"
    elif geometry == "point" and word in ("in", "overlaps"):
        relation = "contains"
    elif geometry == "polygon" and word == "fronts":
        relation = "borders"
    elif word == "contains" and to.layer and geometry != "point":
        relation = "overlaps"  # A lot "has" a building or a wetland that runs over its edge.
    return Related.model_validate({"relation": relation, "to": to})


def which_abutters(site: Features) -> UnclearError:
    """Each town has its own rule for who must be told, so the reader offers the usual ones and picks none."""
    borders = Related(relation="borders", to=site)
    rules: dict[str, Condition] = {
        "Sharing a side": borders,
        "Sharing a side, or across the street": AnyOf(conditions=(borders, Related(relation="across_street", to=site))),
        "Within 300 ft": Compare(measure=Distance(to=site), op="<=", value=Quantity(value=300, unit="ft")),
    }
    return UnclearError(
        "Which rule for abutters applies: sharing a side, across the street too, or within a distance such as 300 ft?",
        *(Choice(label=label, query=Query(subject=Features(where=(rule,)))) for label, rule in rules.items()),
    )
