"""Turns a whole program into a query."""

from typing import Any

from geovec.query import schema
from geovec.query.askback import UnclearError
from geovec.query.reader import follow_ups
from geovec.query.reader.grammar import Tree
from geovec.query.reader.parts import SELECTION, Parts, mention_of
from geovec.query.reader.relations import related
from geovec.query.schema import Features, Node, Output, Query


def build(program: Tree, parts: Parts) -> Query:
    units = tuple(dict.fromkeys(mention.unit for mention in parts.names.mentions if mention.unit))
    if program.symbol in follow_ups.EDITS:
        return follow_ups.edit(program, parts, units)
    source, narrowing, *rest = program.children
    if program.symbol in ("explain", "near_misses") and source.symbol == "previous":
        subject = parts.narrowed(follow_ups.earlier(parts).subject, narrowing)
    else:
        subject = parts.narrowed(parts.features(source), narrowing)
    if source.symbol == "unspecified":
        subject = _selection_if_it_offers_a_choice(subject, parts)
    if subject.rank and subject.letters:
        subject = _without_anchor(subject, subject.rank)
    if program.symbol == "check_any" and subject.where:
        check = schema.Check(conditions=subject.where[-1:], quantifier="any")
        return Query(subject=subject.model_copy(update={"where": subject.where[:-1]}), output=check)
    if unlabelled := _unlabelled_lookup(program, subject, parts):
        return unlabelled
    return Query(subject=subject, output=_output(program.symbol, rest, subject, parts), units=units)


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
            if symbol == "check":
                return schema.Check(conditions=conditions)
            return schema.Proportion(conditions=conditions, of="area" if symbol == "share_by_area" else "count")
        case _, [measure, by]:
            statistic: Any = symbol
            return schema.Summary(statistic=statistic, measure=parts.measure(measure, subject), by=grouping(by))
    raise UnclearError("What should be checked about them? Add a condition.")


def _letters_in(node: Node) -> set[str]:
    return {letter for each in node.walk() if isinstance(each, Features) for letter in each.letters}


def _selection_if_it_offers_a_choice(subject: Features, parts: Parts) -> Features:
    """ "Which is largest?" is about the selection if it holds two or more candidates, and else about the layer."""
    is_target = any(node == SELECTION for node in subject.walk())
    candidates = len(parts.names.catalogue.selection) - len(_letters_in(subject))
    return subject.model_copy(update={"source": "selection"}) if candidates >= 2 and not is_target else subject


def _without_anchor(subject: Features, rank: schema.Rank) -> Features:
    """In "of A, B and C, which is nearest to C", C is no candidate."""
    candidates = tuple(letter for letter in subject.letters if letter not in _letters_in(rank))
    return subject.model_copy(update={"letters": candidates or subject.letters})


def _unlabelled_lookup(program: Tree, subject: Features, parts: Parts) -> Query | None:
    """ "Which block is this in?" is answered with the block itself when no field names it."""
    measures = program.children[-1].children
    if program.symbol != "values" or len(measures) != 1 or measures[0].symbol != "lookup":
        return None
    (layer,) = measures[0].children
    if not layer.mention or not layer.mention.referents or parts.names.field_value(layer.mention, subject):
        return None
    features = parts.features(layer)
    return Query(subject=features.model_copy(update={"where": (related("in", features, subject, parts.names),)}))
