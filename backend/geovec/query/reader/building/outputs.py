"""Turns the end of a program into what is reported: a list, a count, values, a breakdown."""

from typing import Any

from geovec.query import schema
from geovec.query.askback import UnclearError
from geovec.query.reader.building import fields
from geovec.query.reader.building.parts import LIMITS, OPS, Parts, mention_of
from geovec.query.reader.building.rows import on_the_same_row
from geovec.query.reader.network.grammar import Tree
from geovec.query.schema import Features, Measure, Output, Quantity
from geovec.rules.roles import FieldRole

OF_RASTER = {"mean": "mean", "minimum": "minimum", "maximum": "maximum"}


def output_of(symbol: str, slots: list[Tree], subject: Features, parts: Parts) -> Output:
    def grouping(tree: Tree) -> dict[str, Any]:
        keys = _keys(tree, subject, parts)
        if len(keys) > 2:
            raise UnclearError("A breakdown takes one or two keys. Leave one out.")
        return dict(zip(("by", "then_by"), keys, strict=False))

    match symbol, slots:
        case "list", []:
            return schema.Listing()
        case "contiguous", []:
            return schema.Contiguous()
        case "near_misses", []:
            return schema.NearMisses()
        case "count", [by]:
            return schema.Count(**grouping(by))
        case "values", [measures]:
            asked = [parts.measure(each, subject) for each in measures.children]
            gaps = [schema.Distance(to=one.to) for one in asked if isinstance(one, schema.Nearest)]
            return schema.Values(measures=tuple(dict.fromkeys([*asked, *gaps])))
        case "profile", []:
            return schema.Values(measures=fields.profile(subject, parts.names))
        case "distinct", [measure]:
            return schema.Distinct(measure=parts.measure(measure, subject))
        case "having", [by, aggregate, test]:
            kept = {**grouping(by), "having": _having(test, parts)}
            if aggregate.symbol == "count":
                return schema.Count(**kept)
            of: Any = aggregate.symbol
            measured = _as_number(parts.measure(aggregate.children[0], subject))
            return schema.Summary(statistic=of, measure=measured, **kept)
        case "share_of", [listed, basis]:
            conditions, measured = _conditions(listed, subject, parts), parts.measure(basis, subject)
            is_area = measured == schema.Shape(name="area")
            return schema.Proportion(conditions=conditions, of="area" if is_area else measured)
        case "explain", [features]:
            return schema.Explain(features=parts.features(features))
        case "groups" | "groups_same", [area, most, *same]:
            limit = parts.count(most) if most.mention else 2 if most.symbol == "pair" else None
            alike = parts.measure(same[0], subject) if same else None
            return schema.Groups(area=parts.names.quantity(mention_of(area), "area"), max_parcels=limit, same=alike)
        case "check" | "share_by_count" | "share_by_area", [listed]:
            conditions = _conditions(listed, subject, parts)
            match symbol, conditions:
                case "check", (schema.FieldIs(field=field, term=str(term)),) if " or " in term:
                    # "Is it vacant or commercial?" offers a choice, which the field's value answers.
                    return schema.Values(measures=(schema.FieldValue(field=field),))
                case "check", _:
                    return schema.Check(conditions=conditions)
                case "share_by_area", (schema.Related(relation="overlaps", to=zone),):
                    # Only the land in the zone counts, and not the whole of each parcel that reaches it.
                    return schema.Summary(statistic="total", measure=schema.Overlap(to=zone, form="share"))
            return schema.Proportion(conditions=conditions, of="area" if symbol == "share_by_area" else "count")
        case _, [measure, by]:
            statistic: Any = symbol
            measured = _as_number(parts.measure(measure, subject))
            if isinstance(measured, schema.Whether) and symbol == "mean" and by.symbol == "end":
                return schema.Proportion(conditions=(measured.condition,))
            if isinstance(measured, schema.RasterValue) and measure.symbol not in ("peak", "trough", "spread"):
                measured = measured.model_copy(update={"statistic": OF_RASTER.get(symbol, "mean")})
            if isinstance(measured, schema.RasterValue) and symbol in OF_RASTER and is_one(subject, parts):
                return schema.Values(measures=(measured,))
            return schema.Summary(statistic=statistic, measure=measured, **grouping(by))
    raise UnclearError("What should be checked about them? Add a condition.")


def _conditions(listed: Tree, subject: Features, parts: Parts) -> tuple[schema.Condition, ...]:
    tests = [each for tree in listed.children for each in parts.conditions(tree, subject)]
    return tuple(on_the_same_row(tests, parts.names.question))


def _as_number(measure: Measure) -> Measure:
    return measure.model_copy(update={"form": "share"}) if isinstance(measure, schema.Whether) else measure


def is_one(subject: Features, parts: Parts) -> bool:
    selected = len(subject.letters) or len(parts.names.catalogue.selection)
    is_first = bool(subject.rank and subject.rank.limit == 1)
    return (
        is_first or bool(subject.single) or len(subject.ids) == 1 or (subject.source == "selection" and selected == 1)
    )


def _keys(tree: Tree, subject: Features, parts: Parts) -> list[Measure]:
    match tree.symbol, tree.children:
        case "end", _:
            return []
        case "two_keys", keys:
            return [key for each in keys for key in _keys(each, subject, parts)]
        case "bands", (measure, edges):
            amounts = tuple(parts.names.quantity(mention_of(edge), parts.dimension(measure)) for edge in edges.children)
            return [schema.Band(measure=parts.measure(measure, subject), edges=amounts)]
        case "steps", (measure, step):
            size = parts.names.quantity(mention_of(step), parts.dimension(measure))
            return [schema.Band(measure=parts.measure(measure, subject), step=size)]
        case "decades", (measure,):
            return [schema.Band(measure=parts.measure(measure, subject), step=Quantity(value=10))]
    catalogue = parts.names.catalogue
    if (
        tree.mention
        and tree.mention.referents
        and parts.names.is_streets(tree.mention.referents[0].layer)
        and not subject.layer
    ):
        # A parcel overlaps no street, so it goes by its address, or else by the nearest.
        street = fields.own_layer(subject, catalogue).named(FieldRole.SITE_STREET)
        return [schema.FieldValue(field=street[0]) if street else schema.Nearest(to=parts.names.streets())]
    return [parts.measure(tree, subject)]


def _having(test: Tree, parts: Parts) -> schema.Having:
    if test.symbol == "several":
        return schema.Having(op=">", value=Quantity(value=1))
    (operand,) = test.children
    if test.symbol in OPS:
        return schema.Having.model_validate(
            {"op": OPS[test.symbol], "value": parts.names.quantity(mention_of(operand), None)}
        )
    limit, skip = LIMITS.get(operand.symbol) or (parts.count(operand), 0)
    return schema.Having(order="descending" if test.symbol == "highest" else "ascending", limit=limit and limit + skip)
