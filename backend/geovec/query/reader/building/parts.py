"""Turns the parts of a program into the parts of a query: features, measures and conditions."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, cast

from geovec.query import schema
from geovec.query.askback import UnclearError
from geovec.query.reader.building import fields
from geovec.query.reader.building.alternatives import any_of
from geovec.query.reader.building.cues import in_millions, is_bare_number, says_each
from geovec.query.reader.building.floods import with_own_zones
from geovec.query.reader.building.periods import period
from geovec.query.reader.building.relations import TOWARDS, abutter_rules, related, towards
from geovec.query.reader.building.rows import measures_its_parcel, on_the_same_row, tests_its_parcel
from geovec.query.reader.building.scope import POINT, SELECTION, Scope, antecedent, says_only_it
from geovec.query.reader.mentions.letters import letters_between
from geovec.query.reader.mentions.mention import Kind, Mention
from geovec.query.reader.mentions.vocabulary import PARCEL_NOUNS
from geovec.query.reader.mentions.words import stem
from geovec.query.reader.network.grammar import BY_ROLE, NAMED, SHAPES, Tree
from geovec.query.schema import Compare, Condition, Features, Measure, Not, Quantity
from geovec.query.units import PER, UNITS, Dimension

OPS = {"less": "<", "at_most": "<=", "equal": "=", "at_least": ">=", "more": ">"}
OPPOSITE_OPS = {"<": ">=", "<=": ">", ">=": "<", ">": "<="}
LIMITS = {"single": (1, 0), "pair": (2, 0), "all": (None, 0), "runner_up": (1, 1), "third": (1, 2)}
COMPUTED = """coverage building_setback floor_area_ratio corners plus minus over product times twice total_in
    total_within area_within share_within whether peak trough spread share_above share_below area_above
    area_below""".split()  # noqa: SIM905
NO_PHOTOGRAPHS = "GeoVec cannot tell what a photograph shows. Ask about a layer that holds it."
ON_FIELDS = ("same_as", "empty", "flagged", "decade", "recent", "under_rule", "over_rule", "meets_rule")
RASTER_STATISTICS = {"peak": "maximum", "trough": "minimum", "spread": "range"}
BLANK_WORDS = {"empty", "blank", "null", "missing", "unknown", "recorded", "filled", "value", "entry"}
DIMENSIONS: dict[Dimension, str] = {
    "length": "perimeter width length distance centre_distance boundary_distance shared_boundary building_setback",
    "area": "area overlap_area outside_area net_area largest_piece area_above area_below area_within",
    "share": "overlap_share outside_share share_above share_below share_within coverage",
    "slope": "slope",
}
DIMENSION_OF = {symbol: dimension for dimension, symbols in DIMENSIONS.items() for symbol in symbols.split()}


def mention_of(tree: Tree) -> Mention:
    return cast(Mention, tree.mention)


def _parcels_where(tree: Tree) -> tuple[Tree, ...]:
    """The conditions of "the parcels that …", unless they are ranked."""
    items = tree.children[1].children if tree.symbol == "where" and tree.children[0].symbol == "parcels" else ()
    return () if any(item.symbol in ("highest", "lowest") for item in items) else items


def all_of(conditions: list[Condition]) -> Condition:
    return conditions[0] if len(conditions) == 1 else schema.AllOf(conditions=tuple(conditions))


def negated(condition: Condition) -> Condition:
    if isinstance(condition, Compare) and condition.op in OPPOSITE_OPS:
        return Compare.model_validate({**dict(condition), "op": OPPOSITE_OPS[condition.op]})
    return condition.condition if isinstance(condition, Not) else Not(condition=condition)


@dataclass
class Parts(Scope):
    last_target: Features = SELECTION
    abutted: Features | None = None  # A site whose abutters are asked for by no rule.

    def features(self, tree: Tree) -> Features:
        catalogue = self.names.catalogue
        match tree.symbol, tree.children:
            case "", _:
                return self.names.features(mention_of(tree))
            case "letters", (listed,):
                letters = dict.fromkeys(letter for each in listed.children for letter in mention_of(each).letters)
                return Features(source="selection", letters=tuple(letters))
            case "where", (source, narrowing):
                return self.narrowed(self.features(source), narrowing)
            case "either" | "both", options:
                return self._united([self.features(option) for option in options])
            case "one" | "other", _ if self.picked():
                raise UnclearError("Which two parcels? Select them, and name them by their letters.")
            case "one" | "other", _ if len(catalogue.selection) != 2:
                raise UnclearError("That question is about two parcels. Select two, or name them by their letters.")
            case "one" | "first" | "other" | "second", _:
                return Features(source="selection", letters=("A" if tree.symbol in ("one", "first") else "B",))
            case "selection", _:
                return self.picked() or antecedent(self.names.mentions) or self.selection()
            case "point" | "previous", _ if says_only_it(self.names.mentions) and (picked := self.picked()):
                return picked
            case "point", _:
                says_here = any(mention.text == "here" for mention in self.names.mentions)
                return SELECTION if says_here and catalogue.selection and not catalogue.has_point else POINT
            case "previous", _:
                return self.earlier()
            case "streets", _:
                return self.names.streets()
            case "same", _:
                return (says_only_it(self.names.mentions) and self.picked()) or self.last_target
        return Features()

    def _united(self, options: list[Features]) -> Features:
        if all(option.letters and not option.where for option in options):
            return Features(source="selection", letters=tuple(letter for each in options for letter in each.letters))
        if all(option.single for option in options):
            either = schema.AnyOf(conditions=tuple(all_of(list(option.where)) for option in options))
            return Features(where=(either,))
        raise UnclearError("That measures against two kinds of thing at once. Ask about one at a time.")

    def narrowed(self, source: Features, narrowing: Tree) -> Features:
        where, rank = list(source.where), source.rank
        for item in narrowing.children:
            if item.symbol in ("highest", "lowest"):
                by, count = item.children
                limit, skip = LIMITS.get(count.symbol) or (self.count(count), 0)
                order: Any = "descending" if item.symbol == "highest" else "ascending"
                rank = schema.Rank(by=self.measure(by, source), order=order, limit=limit, skip=skip)
            elif item.symbol == "not" and item.children[0].symbol == "equals":
                source = self._except(source, self.features(item.children[0].children[0]))
            else:
                where += self.conditions(item, source)
        where = with_own_zones(list(dict.fromkeys(where)), self.names.catalogue.layer(source.layer))
        return source.model_copy(update={"where": tuple(on_the_same_row(where, self.names.question)), "rank": rank})

    def _except(self, source: Features, left_out: Features) -> Features:
        """The selection with some letters left out, as in "apart from B"."""
        selected = source.letters or letters_between("A", "Z")[: len(self.names.catalogue.selection)]
        letters = tuple(letter for letter in selected if letter not in left_out.letters)
        if source.source != "selection" or not left_out.letters or not letters:
            raise UnclearError("A parcel can be left out only from the selection. Name the letters that you want.")
        return source.model_copy(update={"letters": letters})

    def count(self, tree: Tree) -> int:
        value = self.names.quantity(mention_of(tree), None).value
        if value < 1 or not value.is_integer():
            raise UnclearError(f'"{mention_of(tree).text}" is not a number of parcels. Give a whole number from 1 up.')
        return int(value)

    def measure(self, tree: Tree, subject: Features, to: Features | None = None) -> Measure:
        """`to` stands in for the features that the program measures against."""
        symbol, children = tree.symbol, tree.children
        if measures_its_parcel(tree, subject, self.names):
            return schema.ParcelValue(measure=self.measure(tree, Features(), to))
        if symbol in SHAPES.split():
            return schema.Shape.model_validate({"name": symbol})
        if symbol == "seen":
            raise UnclearError(NO_PHOTOGRAPHS)
        if symbol in COMPUTED:
            return self._computed(tree, subject)
        if symbol in BY_ROLE.split():
            return fields.by_role(symbol, subject, self.names)
        if symbol in TOWARDS or symbol in ("tally_within", "walk"):
            self.last_target = to = to or self.features(children[0])
            if symbol == "tally_within":
                return schema.Tally(to=to, relation=self.length(children[1]))
            return towards(symbol, subject, to, self.names)
        if symbol in ("net_area", "largest_piece"):
            return schema.NetArea(
                **self.exclusions(children[0], required=True), largest_piece=symbol == "largest_piece"
            )
        if symbol == "lookup" and children[0].symbol == "parcels":
            return fields.land_use(self.names.catalogue)
        if symbol == "score":
            return schema.Score(criteria=tuple(self._criterion(each, subject) for each in children[0].children))
        return self.field_value(children[0] if symbol == "lookup" else tree, subject)

    def _computed(self, tree: Tree, subject: Features) -> Measure:
        symbol, children, catalogue = tree.symbol, tree.children, self.names.catalogue

        def side(at: int) -> Measure:
            return fields.with_unit(self.measure(children[at], subject), subject, catalogue)

        match symbol:
            case "coverage":
                return fields.coverage(catalogue)
            case "building_setback":
                return fields.building_setback(self.names)
            case "floor_area_ratio":
                return fields.floor_area_ratio(subject, self.names)
            case "corners":
                return schema.Corners()
            case "whether":
                return schema.Whether(condition=all_of(self.conditions(children[0], subject)))
            case "area_within" | "share_within":
                band = schema.Region(features=self.features(children[0]), buffer=self.length(children[1]))
                return schema.Part(name="area" if symbol == "area_within" else "share", inside=(band,))
            case "plus" | "minus" | "over":
                return schema.Arithmetic(op=symbol, left=side(0), right=side(1))
            case "product":
                return schema.Arithmetic(op="times", left=side(0), right=side(1))
            case "times" | "twice":
                factor = self.names.quantity(mention_of(children[0]), None) if symbol == "times" else Quantity(value=2)
                return schema.Arithmetic(op="times", left=factor, right=side(-1))
            case "total_in" | "total_within":
                return self._total_of_others(tree, subject)
            case "peak" | "trough" | "spread":
                return self._raster(children[0], subject).model_copy(update={"statistic": RASTER_STATISTICS[symbol]})
        form, _, way = symbol.partition("_")
        return schema.RasterCover(where=self._cells(way, tree, subject), form="share" if form == "share" else "area")

    def _raster(self, tree: Tree, subject: Features) -> schema.RasterValue:
        measure = self.measure(tree, subject)
        if not isinstance(measure, schema.RasterValue):
            raise UnclearError(
                "Only a raster varies within a parcel. Add one of elevation, or ask for the field's value."
            )
        return measure

    def _cells(self, way: str, tree: Tree, subject: Features) -> schema.Cells:
        surface = self._raster(tree.children[0], subject).surface
        value = self.names.quantity(mention_of(tree.children[1]), surface.dimension)
        return schema.Cells(surface=surface, op=">" if way == "above" else "<", value=value)

    def _total_of_others(self, tree: Tree, subject: Features) -> Measure:
        measure = self.measure(tree.children[0], subject)
        if isinstance(measure, schema.RecordValue) and tree.symbol == "total_in":
            return schema.Aggregate(to=measure.said_of, relation="linked", measure=measure.measure)
        layer = None
        if isinstance(measure, schema.FieldValue):
            layer, measure = measure.layer, measure.model_copy(update={"layer": None})
        own = fields.own_layer(subject, self.names.catalogue).name
        if tree.symbol == "total_in" and (layer or own) == own:
            return measure  # As in "a total value over $250,000".
        others = Features(layer=None if layer == self.names.catalogue.parcels else layer)
        relation: Any = self.length(tree.children[1]) if tree.symbol == "total_within" else "overlaps"
        return schema.Aggregate(to=others, relation=relation, measure=measure)

    def field_value(self, tree: Tree, subject: Features) -> Measure:
        value = fields.named(tree.mention, subject, self.names) if tree.mention and tree.mention.referents else None
        if value is None:
            raise UnclearError("That layer has no field that names its features. Say which field you mean.")
        return value

    def _criterion(self, tree: Tree, subject: Features) -> schema.Criterion:
        measure, weight = tree.children
        return schema.Criterion(
            measure=self.measure(measure, subject),
            prefer="high" if tree.symbol == "highest" else "low",
            weight=self.names.quantity(weight.mention, None).value if weight.mention else 1.0,
        )

    def dimension(self, measure: Tree) -> Dimension | None:
        return DIMENSION_OF.get(measure.symbol)

    def length(self, tree: Tree) -> Quantity:
        return self.names.quantity(mention_of(tree), "length")

    def exclusions(self, listed: Tree, required: bool = False) -> dict[str, Any]:
        if required and not listed.children:
            raise UnclearError(
                'Say what to leave out of the usable area, as in "after a 5 m setback" or "less wetlands".'
            )
        setbacks = [self.length(item.children[0]) for item in listed.children if item.symbol == "setback"]
        if len(setbacks) > 1:
            raise UnclearError("GeoVec takes one setback for all sides. Give a single distance.")
        less = [self._exclusion(item) for item in listed.children if item.symbol != "setback"]
        return {"less": tuple(less), "setback": setbacks[0] if setbacks else None}

    def _exclusion(self, item: Tree) -> schema.Exclusion | schema.Cells:
        if item.symbol in ("above", "below"):
            return self._cells(item.symbol, item, Features())
        if item.symbol == "buffered":
            return schema.Exclusion(features=self.features(item.children[0]), buffer=self.length(item.children[1]))
        return schema.Exclusion(features=self.features(item))

    def conditions(self, tree: Tree, subject: Features) -> list[Condition]:
        """One condition of the program, as conditions that must all hold."""
        symbol, children = tree.symbol, tree.children
        if symbol == "not":
            return [negated(all_of(self.conditions(children[0], subject)))]
        if symbol in ("or", "and"):
            options = [all_of(self.conditions(child, subject)) for child in children]
            return [any_of(options)] if symbol == "or" else options
        if symbol == "in" and not subject.layer and (inner := _parcels_where(children[0])):
            return [condition for item in inner for condition in self.conditions(item, subject)]
        if symbol == "fits":
            width, length = self.length(children[0]), self.length(children[1])
            return [schema.Fits(width=width, length=length, **self.exclusions(children[2]))]
        if tests_its_parcel(tree, subject, self.names):
            return [schema.Linked(to=Features(where=tuple(self.conditions(tree, Features()))))]
        if symbol in ON_FIELDS:
            return self._on_fields(tree, subject)
        if symbol == "looks":
            raise UnclearError(NO_PHOTOGRAPHS)
        if symbol == "corner_lot":
            return [schema.CornerLot(streets=self.names.streets())]
        if symbol == "between":
            measure, low, high = children
            return [
                self._comparison("at_least", measure, low, subject),
                self._comparison("at_most", measure, high, subject),
            ]
        if symbol in OPS:
            is_exact = children[1].mention and is_bare_number(children[1].mention, self.names.mentions)
            found = self._comparison("equal" if is_exact else symbol, children[0], children[1], subject)
        else:
            found = self._over(children[0], lambda target: self._relation(symbol, target, subject))
        return list(found.conditions) if isinstance(found, schema.AllOf) else [found]

    def _on_fields(self, tree: Tree, subject: Features) -> list[Condition]:
        symbol, children = tree.symbol, tree.children
        measure = self.measure(children[0], subject)
        match symbol:
            case "same_as":
                self.last_target = self.features(children[1])
                return [schema.SameAs(measure=measure, to=self.last_target)]
            case "empty":
                # "Without sewer" is a no, and "sewer is blank" is no value.
                is_blank = any(one.text in BLANK_WORDS for one in self.names.mentions)
                flag = None if is_blank else fields.flagged(measure, subject, self.names.catalogue)
                return [negated(flag) if flag else schema.Empty(measure=measure)]
            case "flagged":
                if flag := fields.flagged(measure, subject, self.names.catalogue):
                    return [flag]
                if children[0].mention and children[0].mention.kind == Kind.NUMBER_FIELD:
                    return [Compare(measure=measure, op=">", value=schema.Quantity(value=0))]
                raise UnclearError("Should that field be shown, or tested? Ask for it first, or give a value.")
            case "decade" | "recent":
                first, last = period(symbol, mention_of(children[1]), measure, self.names.question)
                return [Compare(measure=measure, op=">=", value=first), Compare(measure=measure, op="<=", value=last)]
        return [fields.against_rule(symbol, measure, subject, self.names)]

    def _relation(self, word: str, target: Tree, subject: Features) -> Condition:
        if word == "abutters":
            rules, kept = abutter_rules(site := self.features(target)), self.names.catalogue.abutters
            self.abutted = None if kept in rules else site
            return rules[kept if kept in rules else "second"][1]
        if target.mention and target.mention.referents and not target.mention.letters and word in ("in", "contains"):
            referent = self.names.referent(target.mention, subject.layer)
            if referent.values and referent.layer == fields.own_layer(subject, self.names.catalogue).name:
                return self.names.field_is(target.mention, referent)
        self.last_target = self.features(target)
        if word in ("borders", "touches", "across") and self._stands_for_its_lots(target.mention):
            self.last_target = Features(where=(related("in", Features(), self.last_target, self.names),))
        faces = any(one.text in ("face", "faces", "facing") for one in self.names.mentions)
        if word == "fronts" and faces and self.last_target.letters:
            word = "across"
        return related(word, subject, self.last_target, self.names)

    def _stands_for_its_lots(self, mention: Mention | None) -> bool:
        """A lot beside "an R-1 lot" may lie deep in that zone, and so not border the zone itself."""
        after = next((one.text for one in self.names.mentions if mention and one.start >= mention.end), "")
        return bool(self.last_target.layer) and stem(after) in PARCEL_NOUNS

    def _over(self, target: Tree, test: Callable[[Tree], Condition], every: bool = False) -> Condition:
        """A test against "X or Y", or against "X and Y"."""
        if target.symbol == "letters" and len(listed := target.children[0].children) > 1:
            target = Tree("both", listed) if says_each(mention_of(listed[0]), self.names.mentions) else target
        if target.symbol not in ("either", "both"):
            return test(target)
        if not self._means_each(target) and all(one.mention and one.mention.letters for one in target.children):
            return test(Tree("letters", (Tree(children=target.children),)))
        tests = tuple(self._over(each, test, every) for each in target.children)
        return schema.AllOf(conditions=tests) if every or self._means_each(target) else schema.AnyOf(conditions=tests)

    def _means_each(self, target: Tree) -> bool:
        """Parcels that are named together are one site, unless the question says "both"."""
        named = [one for one in target.walk() if one.mention and one.mention.kind in NAMED]
        one_site = all(one.single or one.letters or (one.ids and not one.layer) for one in map(self.features, named))
        is_each = bool(named) and says_each(mention_of(named[0]), self.names.mentions)
        return target.symbol == "both" and (not one_site or is_each)

    def _comparison(self, symbol: str, measure: Tree, limit: Tree, subject: Features) -> Condition:
        value: Quantity | Features | Measure
        if limit.symbol in ("zero", "unity"):
            value = Quantity(value=float(limit.symbol == "unity"))
        elif limit.symbol == "versus":
            value = fields.with_unit(self.measure(limit.children[0], subject), subject, self.names.catalogue)
        elif limit.mention and limit.mention.quantity:
            value = self.names.quantity(limit.mention, self.dimension(measure))
        else:
            value = self.features(limit)

        def compare(target: Tree | None) -> Condition:
            measured = self.measure(measure, subject, self.features(target) if target else None)
            if isinstance(value, Measure):
                measured = fields.with_unit(measured, subject, self.names.catalogue)
            is_money = limit.mention and fields.is_money(measured, subject, self.names.catalogue)
            amount = (is_money and in_millions(mention_of(limit))) or self._per(value, measured)
            return Compare.model_validate({"measure": measured, "op": OPS[symbol], "value": amount})

        if not measure.symbol.endswith(("distance", "walk")):
            return compare(None)
        # To be far from "X or Y" is to be far from each.
        return self._over(measure.children[0], compare, every=symbol in ("more", "at_least"))

    def _per(self, value: Any, measure: Measure) -> Any:
        """In "over 50 per sq ft", the unit stands apart from its number."""
        units = [
            one.unit
            for one in self.names.mentions
            if one.unit and UNITS[one.unit].dimension == PER.get(measure.dimension)
        ]
        return value.model_copy(update={"per": units[-1]}) if units and isinstance(value, Quantity) else value
