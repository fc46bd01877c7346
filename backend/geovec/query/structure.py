"""What can be told from a query's form alone."""

from collections.abc import Iterator
from string import ascii_uppercase

from geovec.geometry.predicates import SECTORS
from geovec.query import schema as q
from geovec.query.catalogue import Catalogue
from geovec.query.units import Dimension

FRONTAGE_REACH = 30.0
STREET_WIDTHS = (3.0, 60.0)
# The widest tolerance is less than this, so it covers everything that touches.
CONTACT_REACH = 11.0

SHAPE_DIMENSIONS: dict[str, Dimension] = {"area": "area", "compactness": "number", "holes": "number", "parts": "number"}


def dimension(measure: q.Measure) -> Dimension:
    """What kind of amount a measure is. A field counts as a number, though it may turn out to hold text."""
    match measure:
        case q.Shape(name="northing" | "easting") | q.Direction(form="degrees"):
            return "angle"
        case q.Shape():
            return SHAPE_DIMENSIONS.get(measure.name, "length")
        case q.Distance() | q.SharedBoundary():
            return "length"
        case q.Direction() | q.Topology():
            return "text"
        case q.Overlap():
            return measure.form
        case q.NetArea():
            return "area"
    return "number"


def is_anchor(features: q.Features) -> bool:
    """Whether these are among the things that the user pointed at."""
    return features.source in ("selection", "point")


def bound(condition: q.Condition) -> tuple[q.Features, float] | None:
    """Features and a distance from them beyond which the condition cannot hold."""
    match condition:
        case q.Compare(measure=q.Distance(to=to), op="<" | "<=", value=q.Quantity() as limit):
            return to, limit.si * 1.001
        case q.Related(relation=relation) if relation not in (*SECTORS, "within_two_steps"):
            return condition.to, relation_reach(relation)
    return None


def relation_reach(relation: str) -> float:
    by_relation = {"borders": FRONTAGE_REACH, "fronts": FRONTAGE_REACH, "across_street": STREET_WIDTHS[1]}
    return by_relation.get(relation, CONTACT_REACH)


def in_order(conditions: tuple[q.Condition, ...]) -> list[q.Condition]:
    """The order of evaluation: what ties the search to the selection or the point goes first, as it leaves few."""
    return sorted(conditions, key=lambda condition: not ((limit := bound(condition)) and is_anchor(limit[0])))


def leaves(condition: q.Condition) -> Iterator[q.Condition]:
    match condition:
        case q.Not():
            yield from leaves(condition.condition)
        case q.AnyOf() | q.AllOf():
            for part in condition.conditions:
                yield from leaves(part)
        case _:
            yield condition


def own_conditions(query: q.Query) -> list[q.Condition]:
    """The conditions that are put to the subject itself."""
    asked = query.output.conditions if isinstance(query.output, q.Check | q.Proportion) else ()
    return [*query.subject.where, *asked]


def measure_behind(condition: q.Condition) -> q.Measure | None:
    """The value that shows why a condition holds or fails."""
    match condition:
        case q.Compare():
            return condition.measure
        case q.FieldIs():
            return q.FieldValue(field=condition.field)
        case q.Related(relation="overlaps" | "mostly_in" | "inside"):
            return q.Overlap(to=condition.to, form="share")
        case q.Related(relation="borders" | "fronts"):
            return q.SharedBoundary(to=condition.to)
        case q.Related(relation="touches"):
            return q.Distance(to=condition.to)
        case q.Related() if condition.relation in SECTORS:
            return q.Direction(to=condition.to)
    return None


def scoped(query: q.Query) -> Iterator[tuple[q.Features, q.Node]]:
    """Every node, with the features that it is said of."""

    def below(owner: q.Features, node: q.Node) -> Iterator[tuple[q.Features, q.Node]]:
        owner = node if isinstance(node, q.Features) else owner
        yield owner, node
        for child in node.children():
            yield from below(owner, child)
        if isinstance(node, q.Compare) and isinstance(node.value, q.Features):
            yield from below(node.value, node.measure)

    yield from below(query.subject, query.subject)
    yield from below(query.subject, query.output)


def layers_of(features: q.Features, catalogue: Catalogue) -> list[str]:
    if features.of:
        return layers_of(features.of, catalogue)
    if is_anchor(features):
        selected = [catalogue.selection[ascii_uppercase.index(letter)] for letter in features.letters]
        return [] if features.source == "point" else list(dict.fromkeys(selected or catalogue.selection))
    return [features.layer or catalogue.parcels]


def kinds_of(features: q.Features, catalogue: Catalogue) -> set[str]:
    layers = [catalogue.layer(name) for name in layers_of(features, catalogue)]
    return {layer.kind for layer in layers if layer} or {"point"}


def fields_used(query: q.Query, catalogue: Catalogue) -> Iterator[tuple[str, q.FieldIs | q.FieldValue]]:
    """Each use of a field, with the layer that must have it."""
    for owner, node in scoped(query):
        if isinstance(node, q.FieldIs | q.FieldValue):
            elsewhere = node.layer if isinstance(node, q.FieldValue) else None
            yield from ((layer, node) for layer in ([elsewhere] if elsewhere else layers_of(owner, catalogue)))
