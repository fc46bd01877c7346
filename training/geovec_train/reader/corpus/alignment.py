"""Lays a label over the mentions that the finder makes of its question."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import accumulate, dropwhile

from rapidfuzz.distance import Levenshtein

from geovec.query.askback import UnclearError
from geovec.query.reader.building.resolver import Resolver
from geovec.query.reader.coverage import is_spoken_for
from geovec.query.reader.mentions.finder import Finder
from geovec.query.reader.mentions.joining import kind_of
from geovec.query.reader.mentions.mention import BINDING, Kind, Mention, words_in
from geovec.query.reader.mentions.names import Fit
from geovec.query.reader.mentions.words import tidy
from geovec.query.reader.network.grammar import AMOUNTS, FIELDS, LETTERS, NAMED, SLOTS, Step, slots_of
from geovec.rules.roles import FieldRole
from geovec_train.reader.corpus.labels import Labelled, Name, Part

# A label may name these by their symbol or by their field. The finder settles which the network is to write.
SYMBOL_OF_ROLE = {
    FieldRole.OWNER: "owner",
    FieldRole.YEAR_BUILT: "year_built",
    FieldRole.SALE_DATE: "sale_date",
    FieldRole.SALE_PRICE: "sale_price",
    FieldRole.RECORDED_AREA: "area",
    FieldRole.ELEVATION: "elevation",
}


@dataclass(eq=False)
class Token:
    mention: Mention
    tag: str = "used"


@dataclass(eq=False)
class Stretch:
    """A part of a question as tokens. A condition has `steps`."""

    tokens: list[Token]
    tag: str = "used"
    steps: list[str | Token] | None = None


@dataclass
class Aligned:
    text: str
    stretches: list[Stretch]
    program: list[str | Token | Stretch]

    @property
    def tokens(self) -> list[Token]:
        return [token for stretch in self.stretches for token in stretch.tokens]

    @property
    def steps(self) -> list[Step]:
        places = {token: at for at, token in enumerate(self.tokens)}
        flat = [step for one in self.program for step in ((one.steps or []) if isinstance(one, Stretch) else [one])]
        return [step if isinstance(step, str) else places[step] for step in flat]


class AlignmentError(ValueError):
    """The finder made no fitting amount or letter of marked words, and only the finder can."""


def align_all(questions: Iterable[Labelled], finder: Finder) -> Iterator[Aligned]:
    for question in questions:
        with suppress(AlignmentError):
            yield align(question, finder)


def align(labelled: Labelled, finder: Finder) -> Aligned:
    text = tidy(labelled.text)
    moved = _offsets(labelled.text, text)
    found = finder.find(text)
    names = Resolver(text, found, finder.catalogue)
    tokens = [Token(mention) for mention in found]
    starts = dict(zip(labelled.parts, accumulate((len(part.text) for part in labelled.parts), initial=0), strict=False))
    placed: dict[Name, str | Token] = {}
    homes: dict[Token, Part] = {}
    spans = {
        name: (moved[starts[part] + name.start], moved[starts[part] + name.start + len(name.words)])
        for part, name in _pointed(labelled)
    }
    for part, name in sorted(_pointed(labelled), key=lambda one: one[1].kind is not None):
        start, end = spans[name]
        over = [one for one in tokens if _meets(one.mention, start, end)]
        if name.referent and over and over[0] in homes and over[0].mention.quantity:
            # In "{900} {sq ft of living space}", the unit goes with its number.
            over = list(dropwhile(lambda one: one in homes or one.mention.text == "of", over))
            if not over and (symbol := _symbol_of_unit(name, finder)):
                placed[name] = symbol
                continue
            start = over[0].mention.start if over else start
        named = [one for one in over if one.mention.kind in BINDING]
        others = [span for other, span in spans.items() if other is not name and other.referent]
        fitting = [one for one in over if _is_meant(one.mention, name, names)]
        if name.referent:
            fitting = [one for one in fitting if not any(_meets(one.mention, *span) for span in others)]
        if fitting and (len(named) < 2 or not name.referent):
            placed[name] = fitting[-1]
        elif over and not named and (symbol := _symbol_of(name, finder)):
            placed[name] = symbol
        elif name.kind in (None, Kind.LETTER) or not over:
            raise AlignmentError(name.words)
        else:
            first, last = tokens.index(over[0]), tokens.index(over[-1]) + 1
            placed[name] = _corrected(name, text, (start, end), finder)
            tokens[first:last] = _around(placed[name], over, text)  # type: ignore[arg-type]
        if isinstance(token := placed[name], Token):
            homes[token] = part
    if not set(homes) <= set(tokens):
        raise AlignmentError("two names in one mention")

    stretches = {part: Stretch([], part.tag) for part in labelled.parts}
    for token in tokens:
        middle = (token.mention.start + token.mention.end) / 2
        part = homes.get(token) or next(one for one in reversed(labelled.parts) if moved[starts[one]] <= middle)
        stretches[part].tokens.append(token)
        token.tag = part.tag
    for part, stretch in stretches.items():
        if part.program is not None:
            stretch.steps = [step if isinstance(step, str) else placed.get(step, "unknown") for step in part.program]
    program: list[str | Token | Stretch] = [
        one if isinstance(one, str) else stretches[one] if isinstance(one, Part) else placed[one]
        for one in labelled.program
    ]
    aligned = Aligned(text, list(stretches.values()), program)
    _settle_spare_names(aligned, finder)
    return aligned


def _offsets(raw: str, tidied: str) -> list[int]:
    """Where each character of the raw text, and its end, stands in the tidied one."""
    moved: list[int] = []
    for edit in Levenshtein.opcodes(raw, tidied):
        moved += [min(edit.dest_start + at, edit.dest_end) for at in range(edit.src_end - edit.src_start)]
    return [*moved, len(tidied)]


def _pointed(labelled: Labelled) -> Iterator[tuple[Part, Name]]:
    steps = labelled.steps
    return ((part, name) for part in labelled.parts for name in part.names if name in steps)


def _meets(mention: Mention, start: int, end: int) -> bool:
    return mention.start < end and start < mention.end


def _symbol_of_unit(name: Name, finder: Finder) -> str | None:
    """For a field that nothing but a unit names, as in "a house of 900 sq ft"."""
    info = name.referent and finder.catalogue.field(name.referent.layer, name.referent.field or "")
    return {FieldRole.BUILDING_AREA: "floor_area", FieldRole.RECORDED_AREA: "area"}.get(info.role) if info else None


def _is_meant(mention: Mention, name: Name, names: Resolver) -> bool:
    if name.referent is None:
        return mention.kind in (LETTERS if name.kind == Kind.LETTER else AMOUNTS if name.kind is None else ())
    if not mention.referents or mention.kind not in (FIELDS if name.kind in FIELDS else NAMED):
        return False
    try:
        found, meant = names.referent(mention), name.referent
    except UnclearError:
        return False
    if meant.named is not None:
        return found.named is not None
    is_searched = meant.fit == Fit.TEST and bool(found.values)
    return (found.layer, found.field) == (meant.layer, meant.field) and (
        is_searched or set(found.values) == set(meant.values)
    )


def _symbol_of(name: Name, finder: Finder) -> str | None:
    referent = name.referent
    if not referent or referent.values or referent.layer != finder.catalogue.parcels:
        return None
    info = finder.catalogue.field(referent.layer, referent.field or "")
    return SYMBOL_OF_ROLE.get(info.role) if info and name.words != info.name else None


def _corrected(name: Name, text: str, span: tuple[int, int], finder: Finder) -> Token:
    referents = (name.referent,) if name.referent else ()
    kind = kind_of(referents, finder.catalogue) if referents else Kind.LOOK
    mention = Mention(kind, text[slice(*span)], *span, referents=referents)
    return Token(finder.described(mention))


def _around(token: Token, over: list[Token], text: str) -> list[Token]:
    """The token, with the words that the finder had wrongly taken in on either side of it."""
    first, last = over[0].mention.start, over[-1].mention.end
    words = list(map(Token, words_in(text, first, last)))
    before = [one for one in words if one.mention.end <= token.mention.start]
    return [*before, token, *(one for one in words if one.mention.start >= token.mention.end)]


def _settle_spare_names(aligned: Aligned, finder: Finder) -> None:
    """A name that the label does not point at takes the place of its symbol, or else is to be rejected."""
    tokens = aligned.tokens
    for stretch in aligned.stretches:
        steps = aligned.program if stretch.steps is None else stretch.steps
        for token in stretch.tokens:
            mention, whole = token.mention, aligned.steps
            if token.tag != "used" or mention.kind not in BINDING or tokens.index(token) in whole:
                continue
            pointed = [tokens[step].mention for step in whole if isinstance(step, int)]
            if whole == ["unknown"] or is_spoken_for(mention, whole, pointed):
                continue
            if (symbol := _stands_for(mention, finder)) in steps:
                at = steps.index(symbol)
                steps[at] = token
                if is_grammatical(aligned):
                    continue
                steps[at] = symbol
            token.tag = "idle"
    if not is_grammatical(aligned):
        raise AlignmentError("a mention of the wrong kind")


def _stands_for(mention: Mention, finder: Finder) -> str:
    if mention.kind == Kind.LAYER:
        return "streets" if mention.sort == "street" else ""
    if mention.kind not in FIELDS:
        return ""
    return _symbol_of(Name("", mention.kind, mention.referents[0]), finder) or ""


def is_grammatical(aligned: Aligned) -> bool:
    try:
        tokens, steps = aligned.tokens, aligned.steps
        slots = slots_of(steps)
    except (LookupError, ValueError):
        return False
    return all(
        isinstance(step, str) or tokens[step].mention.kind in SLOTS[slot].kinds
        for step, slot in zip(steps, slots, strict=True)
    )
