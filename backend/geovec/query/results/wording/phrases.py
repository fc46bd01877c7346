"""A query's parts in plain words."""

from collections.abc import Sequence
from typing import NamedTuple

from geovec.query import schema as q
from geovec.query.catalogue import Catalogue
from geovec.query.structure import kinds_of, layers_of
from geovec.query.units import with_unit

COMPARISONS = {"<": "under", "<=": "at most", "=": "exactly", ">=": "at least", ">": "over"}
DISTANCES = {
    "<": "less than {} from",
    "<=": "within {} of",
    "=": "about {} from",
    ">=": "at least {} from",
    ">": "more than {} from",
}
# Against an amount, and against another feature.
SIZES = {
    "<": ("under {}", "smaller than {}"),
    "<=": ("at most {}", "no larger than {}"),
    "=": ("about {}", "about as large as {}"),
    ">=": ("at least {}", "at least as large as {}"),
    ">": ("over {}", "larger than {}"),
}
BETWEEN = {"edges": "", "centres": ", centre to centre", "boundary": ", to the boundary"}
SHAPES = {"holes": "number of holes", "parts": "number of parts", "northing": "latitude", "easting": "longitude"}
RELATIONS = {
    "borders": ("border", ""),
    "touches": ("touch", ""),
    "overlaps": ("overlap", ""),
    "mostly_in": ("be", "mostly in"),
    "inside": ("be", "inside"),
    "contains": ("contain", ""),
    "equals": ("have", "the same outline as"),
    "within_two_steps": ("be", "a neighbour, or a neighbour's neighbour, of"),
    "fronts": ("front", "on"),
    "across_street": ("be", "across the street from"),
}
ORDINALS = ("second", "third", "fourth", "fifth")
# What the highest and the lowest are called.
EXTREMES = {
    "area": ("largest", "smallest"),
    "width": ("widest", "narrowest"),
    "length": ("longest", "shortest"),
    "compactness": ("most compact", "least compact"),
    "northing": ("farthest north", "farthest south"),
    "easting": ("farthest east", "farthest west"),
}


class Clause(NamedTuple):
    verb: str
    rest: str

    def said(self, plural: bool, negated: bool = False) -> str:
        if self.verb == "be":
            verb = ("are" if plural else "is") + " not" * negated
        elif negated:
            verb = f"{'do' if plural else 'does'} not {self.verb}"
        else:
            verb = self.verb if plural else {"have": "has", "touch": "touches"}.get(self.verb, f"{self.verb}s")
        return f"{verb} {self.rest}"


def join(items: Sequence[str], word: str = "and") -> str:
    return f"{', '.join(items[:-1])} {word} {items[-1]}" if len(items) > 1 else "".join(items)


def sentence(text: str) -> str:
    return f"{text[:1].upper()}{text[1:]}."


def quantity(amount: q.Quantity, grouped: bool = True) -> str:
    number = f"{amount.value:{',' * grouped}.6f}".rstrip("0").rstrip(".")
    return with_unit(number, amount.unit) if amount.unit else number


class Phrases:
    """With `in_full`, every value that a word was taken to mean is listed, with its count."""

    def __init__(self, catalogue: Catalogue, in_full: bool = False) -> None:
        self.catalogue, self.in_full = catalogue, in_full

    def is_plural(self, features: q.Features) -> bool:
        if features.rank and features.rank.limit:
            return features.rank.limit > 1
        if features.source == "selection":
            return (len(features.letters) or len(self.catalogue.selection)) > 1
        return self.is_plural(features.of) if features.of else features.source != "point" and len(features.ids) != 1

    def is_line(self, features: q.Features) -> bool:
        return kinds_of(features, self.catalogue) == {"line"}

    def kind(self, features: q.Features, plural: bool = True) -> str:
        """What to call the members: parcels, or features of another layer."""
        layers = layers_of(features, self.catalogue)
        if layers == [self.catalogue.parcels]:
            return "parcel" + "s" * plural
        return "feature" + "s" * plural + (f" of {layers[0]}" if len(layers) == 1 else "")

    def source(self, features: q.Features) -> str:
        if features.of:
            return self.features(features.of)
        if features.source == "point":
            return "the point"
        if features.source == "selection":
            count = len(self.catalogue.selection)
            letters = features.letters or ("A" if count == 1 else "")
            return join(letters) if letters else f"the {count:,} selected {self.kind(features)}"
        if features.ids:
            return f"{self.kind(features, len(features.ids) > 1)} {join([str(one) for one in features.ids])}"
        return "parcels" if features.layer in (None, self.catalogue.parcels) else str(features.layer)

    def features(self, features: q.Features) -> str:
        text = self.source(features)
        if features.where:
            whole_layer = features.source == "layer" and not features.ids
            text = f"{text if whole_layer else f'those of {text}'} that {self.conditions(features.where, features)}"
        if features.rank is None:
            return text
        if features.rank.limit is None:
            return f"{text}, {self.extreme(features.rank)} first"
        number = f"{features.rank.limit} " * (features.rank.limit > 1)
        return f"the {number}{self.extreme(features.rank)} among {text}"

    def target(self, features: q.Features) -> str:
        """Brackets keep a target's own conditions apart from those that follow it."""
        match features:
            case q.Features(source="layer", where=(q.FieldIs() as named,), rank=None, ids=()):
                return f"{self.source(features)} ({named.field} {self.values(named, features)})"
        return f"({self.features(features)})" if features.where or features.rank else self.source(features)

    def extreme(self, rank: q.Rank) -> str:
        by, lowest = rank.by, rank.order == "ascending"
        if isinstance(by, q.Distance):
            words = f"{'nearest to' if lowest else 'farthest from'} {self.target(by.to)}{BETWEEN[by.between]}"
        elif isinstance(by, q.Shape) and by.name in EXTREMES:
            words = EXTREMES[by.name][lowest]
        else:
            words = f"{'lowest' if lowest else 'highest'} in {self.noun(by)}"
        if rank.limit == 1 and 0 < rank.skip <= len(ORDINALS):
            return f"{ORDINALS[rank.skip - 1]} {words}"
        return f"{words} after the first {rank.skip}" if rank.skip else words

    def values(self, condition: q.FieldIs, owner: q.Features) -> str:
        if not self.in_full and len(condition.values) > 3:
            return f"“{condition.term or condition.values[0]}” or the like"
        field = self.catalogue.field(next(iter(layers_of(owner, self.catalogue)), None), condition.field)
        counts = field.values if field and self.in_full else {}
        return join(
            [f"“{one}”" + (f" [{counts[one]:,} in all]" if one in counts else "") for one in condition.values], "or"
        )

    def noun(self, measure: q.Measure) -> str:
        match measure:
            case q.Shape():
                return SHAPES.get(measure.name, measure.name)
            case q.Distance():
                return f"distance to {self.target(measure.to)}{BETWEEN[measure.between]}"
            case q.Direction():
                return f"{'bearing' if measure.form == 'degrees' else 'direction'} from {self.target(measure.to)}"
            case q.Topology():
                return f"relation to {self.target(measure.to)}"
            case q.SharedBoundary():
                street = self.is_line(measure.to)
                return f"{'frontage on' if street else 'boundary shared with'} {self.target(measure.to)}"
            case q.Overlap():
                return f"{measure.form} {'outside' if measure.outside else 'in'} {self.target(measure.to)}"
            case q.NetArea():
                return f"{'largest piece' if measure.largest_piece else 'net area'}{self._less(measure)}"
            case q.Tally(relation=q.Quantity() as distance):
                return f"number of {self.target(measure.to)} within {quantity(distance)}"
            case q.Tally():
                clause = Clause(*RELATIONS[str(measure.relation)]).said(plural=False)
                return f"number of {self.target(measure.to)} that it {clause}".strip()
            case q.FieldValue():
                return f"{measure.field} in {measure.layer}" if measure.layer else measure.field
        parts = [f"{one.weight:g} × {one.prefer} {self.noun(one.measure)}" for one in measure.criteria]
        return f"score ({' + '.join(parts)})"

    def _less(self, node: q.NetArea | q.Fits) -> str:
        parts = [f"a {quantity(node.setback)} setback"] if node.setback else []
        parts += [
            self.target(one.features) + (f" with a {quantity(one.buffer)} buffer" if one.buffer else "")
            for one in node.less
        ]
        return f" (less {join(parts)})" if parts else ""

    def conditions(self, conditions: Sequence[q.Condition], owner: q.Features, plural: bool = True) -> str:
        return join([self.condition(condition, owner, plural) for condition in conditions])

    def condition(self, condition: q.Condition, owner: q.Features, plural: bool = True, negated: bool = False) -> str:
        """A verb phrase, such as "are within 30 m of A"."""
        if isinstance(condition, q.Not):
            return self.condition(condition.condition, owner, plural, not negated)
        if isinstance(condition, q.AnyOf | q.AllOf):
            parts = [self.condition(part, owner, plural, negated) for part in condition.conditions]
            either = isinstance(condition, q.AnyOf) != negated  # De Morgan
            return f"either {' or '.join(parts)}" if either else f"both {' and '.join(parts)}"
        return self._clause(condition, owner).said(plural, negated)

    def _clause(self, condition: q.Compare | q.Related | q.FieldIs | q.Fits, owner: q.Features) -> Clause:
        match condition:
            case q.FieldIs():
                return Clause("have", f"{condition.field} {self.values(condition, owner)}")
            case q.Fits():
                sides = f"{quantity(condition.width)} by {quantity(condition.length)}"
                return Clause("have", f"room for a rectangle of {sides}{self._less(condition)}")
            case q.Related():
                verb, rest = RELATIONS.get(condition.relation, ("be", f"{condition.relation} of"))
                mutual = condition.to == owner.model_copy(update={"where": (), "rank": None}) and self.is_plural(owner)
                return Clause(verb, f"{rest} {'another of them' if mutual else self.target(condition.to)}".strip())
        measure, value = condition.measure, condition.value
        if isinstance(measure, q.Distance) and isinstance(value, q.Quantity):
            reach = DISTANCES[condition.op].format(quantity(value))
            return Clause("be", f"{reach} {self.target(measure.to)}{BETWEEN[measure.between]}")
        if isinstance(measure, q.Distance) and isinstance(value, q.Features) and condition.op in ("<", ">"):
            side = "closer to" if condition.op == "<" else "farther from"
            return Clause("be", f"{side} {self.target(measure.to)} than {self.target(value)}{BETWEEN[measure.between]}")
        if measure == q.Shape(name="area"):
            size = quantity(value) if isinstance(value, q.Quantity) else self.target(value)
            return Clause("be", SIZES[condition.op][isinstance(value, q.Features)].format(size))
        in_field = isinstance(measure, q.FieldValue)
        limit = quantity(value, not in_field) if isinstance(value, q.Quantity) else f"that of {self.target(value)}"
        about = condition.op == "=" and isinstance(value, q.Quantity) and value.unit and not in_field
        noun = self.noun(measure)
        article = "" if in_field else "an " if noun[0] in "aeiou" else "a "
        of = " of" * (isinstance(value, q.Quantity) and not in_field)
        return Clause("have", f"{article}{noun}{of} {'about' if about else COMPARISONS[condition.op]} {limit}")
