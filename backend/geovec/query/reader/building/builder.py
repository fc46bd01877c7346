"""Turns a whole program into a query."""

from itertools import pairwise
from typing import Any

from geovec.query import schema
from geovec.query.askback import UnclearError
from geovec.query.reader.building import follow_ups
from geovec.query.reader.building.parts import Parts, mention_of
from geovec.query.reader.building.relations import related
from geovec.query.reader.building.scope import letters_in, searches_the_layer, with_likely_subject
from geovec.query.reader.mentions.vocabulary import PARCEL_NOUNS
from geovec.query.reader.mentions.words import stem
from geovec.query.reader.network.grammar import Tree
from geovec.query.schema import Features, Output, Query

SEARCHES = ("list", "count", "share_by_count", "groups")
OF_ONE = ("values", "check", "total")


def build(program: Tree, parts: Parts) -> Query:
    units = tuple(dict.fromkeys(mention.unit for mention in parts.names.mentions if mention.unit))
    if program.symbol in follow_ups.EDITS:
        return follow_ups.edit(program, parts, units)
    source, narrowing, *rest = program.children
    if source.symbol == "selection" and program.symbol in SEARCHES and searches_the_layer(parts.names.mentions):
        source = Tree("parcels")
    if program.symbol in ("explain", "near_misses") and source.symbol == "previous":
        subject = parts.narrowed(follow_ups.earlier(parts).subject, narrowing)
    elif source.symbol in ("selection", "unspecified") and program.symbol in OF_ONE and (picked := parts.picked()):
        subject, source = parts.narrowed(picked, narrowing), Tree("previous")
    elif source.symbol == "selection" and program.symbol not in ("values", "check"):
        subject = parts.narrowed(parts.selection(), narrowing)
    else:
        subject = parts.narrowed(parts.features(source), narrowing)
    if subject.rank and subject.letters:
        subject = _without_anchor(subject, subject.rank)
    if program.symbol == "check_any" and subject.where:
        check = schema.Check(conditions=subject.where[-1:], quantifier="any")
        return Query(subject=subject.model_copy(update={"where": subject.where[:-1]}), output=check)
    if unlabelled := _unlabelled_lookup(program, subject, parts):
        return unlabelled
    query = Query(subject=subject, output=_output(program.symbol, rest, subject, parts), units=units)
    query = _as_totals_are_meant(query, parts)
    if len(subject.letters) == 1 and subject.letters[0] in letters_in(query.output):
        raise UnclearError(f"That sets {subject.letters[0]} against itself. Name the other parcel by its letter.")
    if source.symbol == "unspecified":
        return with_likely_subject(query, parts.names.mentions, len(parts.names.catalogue.selection), parts.previous)
    return query


def _output(symbol: str, slots: list[Tree], subject: Features, parts: Parts) -> Output:
    def grouping(tree: Tree) -> schema.FieldValue | None:
        return parts.field_value(tree, subject) if tree.mention else None

    match symbol, slots:
        case "list", []:
            return schema.Listing()
        case "contiguous", []:
            return schema.Contiguous()
        case "near_misses", []:
            return schema.NearMisses()
        case "count", [by]:
            return schema.Count(by=grouping(by))
        case "values", [measures]:
            return schema.Values(measures=tuple(parts.measure(each, subject) for each in measures.children))
        case "explain", [features]:
            return schema.Explain(features=parts.features(features))
        case "groups", [area, most]:
            limit = parts.count(most) if most.mention else 2 if most.symbol == "pair" else None
            return schema.Groups(area=parts.names.quantity(mention_of(area), "area"), max_parcels=limit)
        case "check" | "share_by_count" | "share_by_area", [listed]:
            conditions = tuple(each for tree in listed.children for each in parts.conditions(tree, subject))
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
            return schema.Summary(statistic=statistic, measure=parts.measure(measure, subject), by=grouping(by))
    raise UnclearError("What should be checked about them? Add a condition.")


def _as_totals_are_meant(query: Query, parts: Parts) -> Query:
    """The frontage of the lots on a street is that on this street, and the area of each zone is the zone's own."""
    output, names = query.output, parts.names
    if not (isinstance(output, schema.Summary) and output.statistic == "total"):
        return query
    fronted = [one.to for one in query.subject.where if isinstance(one, schema.Related) and one.relation == "fronts"]
    if len(fronted) == 1 and output.measure == schema.SharedBoundary(to=Features(layer=fronted[0].layer)):
        return query.replacing(output.measure, schema.SharedBoundary(to=fronted[0]))
    zones = output.by.layer if isinstance(output.by, schema.FieldValue) else None
    words = [stem(one.text) for one in names.mentions]
    of_zones = ("of", "each") in pairwise(words) and PARCEL_NOUNS.isdisjoint(words) and query.subject == Features()
    if zones and of_zones and isinstance(output.measure, schema.Shape):
        return Query(subject=Features(layer=zones), output=schema.Values(measures=(output.measure,)), units=query.units)
    return query


def _without_anchor(subject: Features, rank: schema.Rank) -> Features:
    """In "of A, B and C, which is nearest to C", C is no candidate."""
    candidates = tuple(letter for letter in subject.letters if letter not in letters_in(rank))
    return subject.model_copy(update={"letters": candidates or subject.letters})


def _unlabelled_lookup(program: Tree, subject: Features, parts: Parts) -> Query | None:
    """The answer to "which block is this in?" is the block itself when no field names it."""
    measures = program.children[-1].children
    if program.symbol != "values" or len(measures) != 1 or measures[0].symbol != "lookup":
        return None
    (layer,) = measures[0].children
    if not layer.mention or not layer.mention.referents or parts.names.field_value(layer.mention, subject):
        return None
    features = parts.features(layer)
    return Query(subject=features.model_copy(update={"where": (related("in", features, subject, parts.names),)}))
