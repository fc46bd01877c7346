"""Turns a whole program into a query."""

from dataclasses import replace
from functools import reduce
from itertools import pairwise

from geovec.query import schema
from geovec.query.askback import AskBack, Choice, UnclearError
from geovec.query.reader.building import fields, follow_ups
from geovec.query.reader.building.clipping import clip_sizes
from geovec.query.reader.building.cues import asks_for_each, says_total
from geovec.query.reader.building.outputs import is_one, output_of
from geovec.query.reader.building.parts import Parts
from geovec.query.reader.building.relations import related, which_abutters
from geovec.query.reader.building.scope import letters_in, points_at_nothing, searches_the_layer, with_likely_subject
from geovec.query.reader.mentions.mention import Kind
from geovec.query.reader.mentions.vocabulary import PARCEL_NOUNS
from geovec.query.reader.mentions.words import stem
from geovec.query.reader.network.grammar import STATISTICS, Tree
from geovec.query.results.description import describe
from geovec.query.schema import Features, Query
from geovec.query.units import Unit

SEARCHES = ("list", "count", "share_by_count", "share_of", "figures", "groups", "groups_same", "having", "distinct")
SIZES = [(schema.Shape(name="area"),), (schema.Shape(name="length"),)]
OF_ALL = ("count", *STATISTICS.split())
REPLIES = ("choose", "go_on", "cancel")
DOCUMENTS = ("notices", "report", "shortlist")
OF_PARCELS = ("owner", "area", "year_built", "sale_date", "sale_price", "floor_area", "coverage")
OF_ONE = ("profile", "values", "check", "total")


def build(program: Tree, parts: Parts) -> Query | AskBack:
    mentions = parts.names.mentions
    units = tuple(dict.fromkeys(mention.unit for mention in mentions if mention.unit))
    if program.symbol == "retarget" and any(one.text in ("tell", "describe") for one in mentions):
        program = Tree("profile", (*program.children, Tree()))
    if program.symbol in REPLIES:
        raise UnclearError("There is no open question for that to answer. Ask the whole question.")
    if program.symbol in DOCUMENTS:
        listed = _asked(replace(program, symbol="profile" if program.symbol == "report" else "list"), parts, units)
        choice = Choice(label=describe(listed, parts.names.catalogue), query=listed)
        return AskBack(text="GeoVec makes no documents. It can give the answer, for you to export.", choices=(choice,))
    if program.symbol in follow_ups.EDITS:
        query = follow_ups.edit(program, parts, units)
    elif program.symbol in ("two", "figures"):
        queries = [_asked(one, parts, units) for one in _one_by_one(program)]
        query = reduce(lambda later, one: one.model_copy(update={"also": later}), reversed(queries))
    else:
        query = _asked(program, parts, units)
    query = clip_sizes(query, mentions, parts.names.catalogue, parts.previous)
    if any(one.text == "degrees" for one in mentions) and any(
        isinstance(node, schema.Surface) for node in query.walk()
    ):
        query = query.model_copy(update={"units": (*query.units, "degree")})
    if parts.previous and (
        program.symbol in follow_ups.EDITS or any(one.symbol == "previous" for one in program.walk())
    ):
        query = follow_ups.remembering(query, parts.previous)
    return which_abutters(query, parts.abutted) if parts.abutted else query


def _one_by_one(program: Tree) -> list[Tree]:
    source, narrowing, first, second = program.children
    if program.symbol == "two":
        return [_one_of_two(program, first), _one_of_two(program, second)]
    figures = first.children or (Tree("count"),)
    return [Tree(figure.symbol, (source, narrowing, *figure.children, second)) for figure in figures]


def _one_of_two(program: Tree, part: Tree) -> Tree:
    source, narrowing = program.children[:2]
    if part.symbol in ("highest", "lowest"):
        return Tree("list", (source, Tree(children=(*narrowing.children, part))))
    ungrouped = [Tree("end")] * (part.symbol not in ("list", "values", "check"))
    return Tree(part.symbol, (source, narrowing, *part.children, *ungrouped))


def _asked(program: Tree, parts: Parts, units: tuple[Unit, ...]) -> Query:
    source, narrowing, *rest = program.children
    if source.symbol == "selection" and program.symbol in SEARCHES and searches_the_layer(parts.names.mentions):
        source = Tree("parcels")
    if source.symbol == "point" and _asks_of_the_parcel(program):
        source = Tree("where", (Tree("parcels"), Tree(children=(Tree("contains", (source,)),))))
    missing = {"selection": not parts.names.catalogue.selection, "previous": not parts.previous}
    is_total = says_total(parts.names.mentions)
    if program.symbol == "values" and missing.get(source.symbol) and len(rest[0].children) == 1 and is_total:
        rest = [rest[0].children[0], Tree("end")]
        program = Tree("total", (source, narrowing, *rest))
    if missing.get(source.symbol) and program.symbol in OF_ALL and points_at_nothing(parts.names.mentions):
        source = Tree("parcels")
    if program.symbol in ("explain", "near_misses") and source.symbol == "previous":
        subject = parts.narrowed(follow_ups.earlier(parts).subject, narrowing)
    elif source.symbol in ("selection", "unspecified") and program.symbol in OF_ONE and (picked := parts.picked()):
        subject, source = parts.narrowed(picked, narrowing), Tree("previous")
    elif source.symbol == "selection" and program.symbol not in ("profile", "values", "check"):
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
    query = Query(subject=subject, output=output_of(program.symbol, rest, subject, parts), units=units)
    query = _as_totals_are_meant(query, parts)
    if len(subject.letters) == 1 and subject.letters[0] in letters_in(query.output):
        raise UnclearError(f"That sets {subject.letters[0]} against itself. Name the other parcel by its letter.")
    if source.symbol == "unspecified" and not query.subject.layer:
        return with_likely_subject(query, parts.names.mentions, len(parts.names.catalogue.selection), parts.previous)
    return query


def _asks_of_the_parcel(program: Tree) -> bool:
    """The point has no owner or area, though the parcel at it has."""
    measures = program.children[2].children if program.symbol == "values" else ()
    return program.symbol == "profile" or any(one.symbol in OF_PARCELS for one in measures)


def _as_totals_are_meant(query: Query, parts: Parts) -> Query:
    """The frontage of the lots on a street is that on this street, and the area of each zone is the zone's own."""
    output, names = query.output, parts.names
    if isinstance(output, schema.Values) and _adds_up(output, query.subject, parts):
        output = schema.Summary(statistic="total", measure=output.measures[0])
        query = query.model_copy(update={"output": output})
    if not (isinstance(output, schema.Summary) and output.statistic == "total"):
        return query
    words = [stem(one.text) for one in names.mentions]
    of_parcels = not PARCEL_NOUNS.isdisjoint(words) or any(one.kind == Kind.VALUE for one in names.mentions)
    searched = query.subject == Features(where=query.subject.where) and not of_parcels
    if searched and isinstance(output.measure, schema.FieldValue) and output.measure.layer and not output.by:
        # "The population within 200 m" is that of the census blocks, whatever parcels lie there.
        own = output.model_copy(update={"measure": output.measure.model_copy(update={"layer": None})})
        return query.model_copy(
            update={"subject": query.subject.model_copy(update={"layer": output.measure.layer}), "output": own}
        )
    fronted = [one.to for one in query.subject.where if isinstance(one, schema.Related) and one.relation == "fronts"]
    if len(fronted) == 1 and output.measure == schema.SharedBoundary(to=Features(layer=fronted[0].layer)):
        return query.replacing(output.measure, schema.SharedBoundary(to=fronted[0]))
    zones = output.by.layer if isinstance(output.by, schema.FieldValue) else None
    of_zones = ("of", "each") in pairwise(words) and PARCEL_NOUNS.isdisjoint(words) and query.subject == Features()
    if zones and of_zones and isinstance(output.measure, schema.Shape):
        return Query(subject=Features(layer=zones), output=schema.Values(measures=(output.measure,)), units=query.units)
    return query


def _adds_up(output: schema.Values, subject: Features, parts: Parts) -> bool:
    """Each of "the length of roads in the flood zone" and "the total cost of the solar permits" is one number."""
    mentions, (first, *others) = parts.names.mentions, output.measures
    if output.measures in SIZES:
        in_zone = any(getattr(one, "relation", None) == "overlaps" for one in subject.where)
        return bool(in_zone and subject.layer and not subject.rank and not asks_for_each(mentions))
    is_own_field = isinstance(first, schema.FieldValue) and not first.layer and not others
    lists = any(one.text.lower() in ("each", "every", "list", "show", "with") for one in mentions)
    return is_own_field and says_total(mentions) and not lists and not is_one(subject, parts)


def _without_anchor(subject: Features, rank: schema.Rank) -> Features:
    """In "of A, B and C, which is nearest to C", C is no candidate."""
    candidates = tuple(letter for letter in subject.letters if letter not in letters_in(rank))
    return subject.model_copy(update={"letters": candidates or subject.letters})


def _unlabelled_lookup(program: Tree, subject: Features, parts: Parts) -> Query | None:
    """The answer to "which block is this in?" is the block itself when no field names it. So are a table's rows."""
    measures = program.children[-1].children
    if program.symbol != "values" or len(measures) != 1 or measures[0].symbol != "lookup":
        return None
    (layer,) = measures[0].children
    if not layer.mention or not layer.mention.referents:
        return None
    info = parts.names.catalogue.layer(layer.mention.referents[0].layer)
    if not (info and info.kind == "table") and fields.named(layer.mention, subject, parts.names):
        return None
    features = parts.features(layer)
    return Query(subject=features.model_copy(update={"where": (related("in", features, subject, parts.names),)}))
