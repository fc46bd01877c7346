"""Settles each stretch of a question between the finder's reading of it and the linker's."""

from dataclasses import replace
from typing import NamedTuple

from geovec.query.catalogue import Catalogue
from geovec.query.reader.linking.spans import Span
from geovec.query.reader.mentions.finder import Finder
from geovec.query.reader.mentions.joining import FIELDS, kind_of
from geovec.query.reader.mentions.mention import BINDING, Kind, Mention, words_in
from geovec.query.reader.mentions.names import Fit, Referent, identifier_stems, is_code
from geovec.query.reader.mentions.vocabulary import FUNCTION_WORDS, IDIOMS, NEGATING, ON_OFFER, PARCEL_NOUNS, stems
from geovec.query.reader.mentions.words import name_stems

LIKELY = 0.35
LEAST_TRUSTED = 0.2
SURE = 0.8
LEAST_WORTH = 0.04
SURE_SPAN = 0.3
UNCONFIRMED = 0.6  # The odds of a loose match by the finder that the linker takes for nothing.
# These are measured from the shapes, whatever fields the data has.
OF_SHAPES = (
    FUNCTION_WORDS
    | PARCEL_NOUNS
    | stems("area size acre acreage hectare perimeter distance coverage frontage length width total empty")
    | stems("small large big tiny huge")
)


class Link(NamedTuple):
    odds: float
    referent: Referent


def is_settled(span: Span, text: str, found: list[Mention], catalogue: Catalogue) -> bool:
    """Whether the finder's reading stands: it matched the data's own rows or the user's own term, or an exact name."""
    named = [one for one in _under(span, found) if one.kind in BINDING]
    is_idiom = any(span.meets(*idiom.span()) for form in (IDIOMS, ON_OFFER) for idiom in form.finditer(text))
    if is_idiom or OF_SHAPES.issuperset(name_stems(text[span.start : span.end])):
        return True
    if not named:
        return all(one.unit for one in _under(span, found))
    if any(
        one.letters or (one.referents and (one.referents[0].fit <= Fit.TERM or one.referents[0].ids)) for one in named
    ):
        return len(_under(span, found)) == 1 or not any(one.letters for one in named)
    mention = named[0]
    if len(named) > 1 or not (mention.start <= span.start and span.end <= mention.end):
        return False
    if mention.quantity or not mention.referents:
        return mention.kind != Kind.NUMBER
    referent = mention.referents[0]
    field = catalogue.field(referent.layer, referent.field or "")
    is_searched = bool(field and field.like and referent.values)
    joins_more = (mention.start, mention.end) != (span.start, span.end) and bool(referent.values)
    said = f" {' '.join(name_stems(mention.text))} "
    has_code = bool(referent.values) and all(
        is_code(one) and f" {' '.join(name_stems(one))} " in said for one in referent.values
    )
    # One word that spells a value of another layer, as "houses" does, may still be meant of the parcels.
    is_everyday = mention.kind == Kind.PLACE and mention.text.islower() and " " not in mention.text
    return is_searched or has_code or bool(mention.word) or joins_more or (_is_spelt_out(mention) and not is_everyday)


def with_links(
    found: list[Mention], linked: list[tuple[Span, list[Link]]], settled: list[Span], text: str, finder: Finder
) -> list[Mention]:
    """Of spans that overlap, the one that is likeliest both as a span and as a name is taken."""
    taken: list[tuple[int, int]] = []
    for span, links in sorted(linked, key=lambda one: -one[0].odds * _in_all(one[1])):
        if any(span.meets(*one) for one in taken) or not (over := _under(span, found)):
            continue
        links = [link for link in links if not _is_opposite(text[span.start : span.end], link.referent)]
        worth = span.odds * _in_all(links)
        if _swallows(span, links, over, settled):
            continue
        if _in_all(links) > LIKELY and worth > LEAST_WORTH:
            # A part of an unknown name is seldom a name itself: "fire" in "fire hydrant".
            wider = (
                one.odds * (1 - _in_all(its))
                for one, its in linked
                if one is not span and one.start <= span.start and span.end <= one.end
            )
            trust = worth / (worth + max(wider, default=0))
            links = [link._replace(odds=link.odds * trust) for link in links]
            is_name = _in_all(links) > LEAST_TRUSTED and trust > 0.5
            new = _linked(span, links, trust, over, text, finder) if is_name else _as_words(over, settled, text)
        elif span.odds > SURE_SPAN:
            new = _unlinked(over)
        else:
            continue
        first = found.index(over[0])
        found = [*found[:first], *new, *found[first + len(over) :]]
        taken += [(one.start, one.end) for one in new if one.kind in BINDING]
    return found


def _is_opposite(words: str, referent: Referent) -> bool:
    """As "trout" is of the value "Not Trout Water"."""
    said = set(name_stems(words))
    denied = (
        said.intersection(stems[1:2]) for stems in map(name_stems, referent.values) if stems and stems[0] in NEGATING
    )
    return said.isdisjoint(NEGATING) and any(denied)


def _swallows(span: Span, links: list[Link], over: list[Mention], settled: list[Span]) -> bool:
    """Whether the link would lose a name that stands by itself, as "leasehold shops" would if linked to shops."""
    if not links or len(over) < 2:
        return False
    linked = links[0].referent.layer, links[0].referent.field
    others = {
        (one.start, one.end)
        for one in over
        if one.kind in (Kind.VALUE, Kind.PLACE)
        and one.referents
        and all((each.layer, each.field) != linked for each in one.referents)
    }
    return any((one.start, one.end) in others and one.odds > span.odds * LEAST_TRUSTED for one in settled)


def _linked(
    span: Span, links: list[Link], trust: float, over: list[Mention], text: str, finder: Finder
) -> list[Mention]:
    whole = over[0] if len(over) == 1 and over[0].kind in BINDING and over[0].referents else None
    if whole and _agrees(whole, links):
        return [replace(whole, referents=whole.referents[:1], odds=(trust,) * (trust < SURE))]
    kinds = [kind_of((link.referent,), finder.catalogue) for link in links]
    alike = [link for link, kind in zip(links, kinds, strict=True) if (kind in FIELDS) == (kinds[0] in FIELDS)]
    start, end = (whole.start, whole.end) if whole else (span.start, span.end)
    odds, referents = zip(*alike, strict=True)
    mention = finder.described(Mention(kinds[0], text[start:end], start, end, referents=referents, odds=odds))
    return [*words_in(text, over[0].start, start), mention, *words_in(text, end, over[-1].end)]


def _as_words(over: list[Mention], settled: list[Span], text: str) -> list[Mention]:
    stands = {(one.start, one.end) for one in settled}
    return [
        each
        for one in over
        for each in ([one] if (one.start, one.end) in stands else words_in(text, one.start, one.end))
    ]


def _unlinked(over: list[Mention]) -> list[Mention]:
    return [
        replace(one, referents=one.referents[:1], odds=(UNCONFIRMED,))
        if one.kind >= Kind.LAYER and not one.word and not _is_spelt_out(one)
        else one
        for one in over
    ]


def _is_spelt_out(mention: Mention) -> bool:
    """Whether the words are the very name of one thing, and of nothing else."""
    referent = mention.referents[0]
    names = referent.values or (referent.field or referent.layer,)
    is_alone = sum(one.fit < Fit.CUED for one in mention.referents) == 1
    return is_alone and all(name_stems(mention.text) == identifier_stems(name) for name in names)


def _under(span: Span, found: list[Mention]) -> list[Mention]:
    return [one for one in found if span.meets(one.start, one.end)]


def _in_all(links: list[Link]) -> float:
    return sum(link.odds for link in links)


def _may_stand_for(own: Referent, other: Referent, odds: float) -> bool:
    """A word that several values hold names that class, whatever the linker would add to it."""
    overlaps = not set(other.values).isdisjoint(own.values)
    return set(other.values) < set(own.values) or (overlaps and (odds < SURE or len(own.values) > 1))


def _agrees(found: Mention, links: list[Link]) -> bool:
    """A word means every value that holds it, so the linker need only agree on some of them, unless one is negated."""
    own = found.referents[0]
    is_negated = any(not NEGATING.isdisjoint(name_stems(value)) for value in own.values)
    agreeing = [
        odds
        for odds, other in links
        if (other.layer, other.field, bool(other.values)) == (own.layer, own.field, bool(own.values))
        and (set(other.values) == set(own.values) or (_may_stand_for(own, other, odds) and not is_negated))
    ]
    return sum(agreeing) > max(LIKELY, _in_all(links) / 2)
