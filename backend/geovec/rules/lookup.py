"""The parcels that a question names: by an id, by block and lot, or by a site address. Never by a mailing address."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from .matching import ValueIndex
from .roles import STREET_SUFFIXES, FieldRole
from .words import ABBREVIATIONS, full_words, plain_words

TOKEN = re.compile(r"[^\W_]+(?:[-_./][^\W_]+)*")
LONGEST_ID, LONGEST_STREET = 5, 6
# A shorter number could be anything, unless it is called a parcel's.
BARE_DIGITS = 7
PARCEL_WORD = r"(?:parcel|lot|plot|property|site)"
NUMBER_WORD = r"(?:id|number|no\.?|#)"
AMOUNT_FOLLOWS = re.compile(
    r"[,.]\d|\s*(?:%|'|-?(?:sq|square|ft|feet|foot|m|m2|km|met(?:er|re)s?|ac|acres?|ha|hectares?|mi|miles?|yards?|min\w*"
    r"|percent|years?|units?|stor\w+)\b)",
    re.IGNORECASE,
)
CODE = r"([^\W_]+(?:[-.][^\W_]+)*)"
BLOCK = rf"(?:block|blk|section|manzana|quadra|flur)\.? ?{NUMBER_WORD}? ?{CODE}"
LOT = rf"(?:lot|parcel|plot|parcelle|lote|number|num[eé]ro|no)\.? ?{NUMBER_WORD}? ?{CODE}"
BLOCK_AND_LOT = re.compile(rf"\b(?:{BLOCK},? (?:and )?{LOT}|{LOT},? (?:of |in |on )?{BLOCK})", re.IGNORECASE)
HOUSE = re.compile(r"(\d+)(?:-(\d+))?([a-z])?", re.IGNORECASE)
COMPASS = {"n": "north", "s": "south", "e": "east", "w": "west"}
SUFFIXES = {ABBREVIATIONS.get(word, word) for word in STREET_SUFFIXES} - {
    "close",
    "park",
    "row",
    "square",
    "sq",
    "loop",
}
ORDINAL = re.compile(r"(?<=\d)(?:st|nd|rd|th)\b", re.IGNORECASE)
UNIT_WORDS = {"unit", "apartment", "suite", "ste", "rear"}


class Searched(NamedTuple):
    """One of the parcels' fields."""

    name: str
    role: FieldRole
    held: ValueIndex


class Found(NamedTuple):
    """Where in the question, and the values that each field must have. With no fields, no parcel has that name."""

    start: int
    end: int
    fields: dict[str, list[str]]


ROLES = (
    *(FieldRole.PARCEL_ID, FieldRole.BLOCK, FieldRole.LOT, FieldRole.SITE_ADDRESS),
    *(FieldRole.HOUSE_NUMBER, FieldRole.SITE_STREET, FieldRole.NAME_SUFFIX),
)


def named_parcels(question: str, fields: Sequence[Searched]) -> list[dict[str, Any]]:
    """The catalogue's `named`. Of names that overlap, the longest is taken."""
    question = " ".join(question.split())
    found = [*_by_id(question, fields), *_by_block_and_lot(question, fields), *_by_address(question, fields)]
    taken: list[Found] = []
    for one in sorted(found, key=lambda one: (not one.fields, one.start - one.end)):
        if all(one.end <= other.start or one.start >= other.end for other in taken):
            taken.append(one)
    return [{"words": question[one.start : one.end], "fields": one.fields} for one in sorted(taken)]


def _with_role(fields: Sequence[Searched], role: FieldRole) -> list[Searched]:
    return [field for field in fields if field.role is role]


def _by_id(question: str, fields: Sequence[Searched]) -> Iterator[Found]:
    ids, tokens = _with_role(fields, FieldRole.PARCEL_ID), list(TOKEN.finditer(question))
    own_names = [re.escape(field.name).replace("_", "[ _]") for field in ids]
    cue = re.compile(rf"\b(?:{'|'.join([PARCEL_WORD, 'id', 'pin', 'apn', *own_names])}):? ?{NUMBER_WORD}? ?$", re.I)
    for first, token in enumerate(tokens):
        cued = cue.search(question[: token.start()])
        for last in tokens[first : first + LONGEST_ID]:
            text = question[token.start() : last.end()]
            if not re.search(r"\d", text) or AMOUNT_FOLLOWS.match(question, last.end()) or re.search("[,;?]", text):
                continue
            is_marked = " " not in text and not re.fullmatch(r"[\d.]+", text)
            is_long = sum(map(str.isdigit, text)) >= BARE_DIGITS and not question[: token.start()].endswith("$")
            if cued or is_marked or is_long or text == question.strip("?. "):
                # With its punctuation an id is exact. Without, 1-11 and 11-1 are both meant.
                spelt = [(field.name, field.held.squeezed(text)) for field in ids]
                exact = [
                    (name, [one for one in values if plain_words(one) == plain_words(text)]) for name, values in spelt
                ]
                loose = spelt if len(plain_words(text)) == 1 or is_long else []
                if held := next(({name: values} for name, values in exact + loose if values), None):
                    yield Found(cued.start() if cued else token.start(), last.end(), held)
                elif ids and cued and is_marked and last is token:
                    yield Found(cued.start(), last.end(), {})


def _by_block_and_lot(question: str, fields: Sequence[Searched]) -> Iterator[Found]:
    pair = [*_with_role(fields, FieldRole.BLOCK)[:1], *_with_role(fields, FieldRole.LOT)[:1]]
    for found in BLOCK_AND_LOT.finditer(question) if len(pair) == 2 else ():
        typed = found[1] or found[4], found[2] or found[3]
        if re.search(r"\d", typed[1]):
            held = {field.name: field.held.squeezed(text) for field, text in zip(pair, typed)}
            yield Found(*found.span(), held if all(held.values()) else {})


def _by_address(question: str, fields: Sequence[Searched]) -> Iterator[Found]:
    if not any(field.role in (FieldRole.SITE_ADDRESS, FieldRole.SITE_STREET) for field in fields):
        return
    tokens = list(TOKEN.finditer(question))
    for first, number in enumerate(tokens):
        if not HOUSE.fullmatch(number[0]) or AMOUNT_FOLLOWS.match(question, number.end()):
            continue
        following = tokens[first + 1 : first + 1 + LONGEST_STREET]
        runs = [(last.end(), _street_words(question[number.end() : last.end()])) for last in following]
        # "12 Elm Road" is not 12 Elm Street, so the name goes on at least as far as its suffix.
        suffix = next((at for at, (_, words) in enumerate(runs) if at and words[-1] in SUFFIXES), 0)
        is_name = suffix and all(token[0][0].isupper() or token[0][0].isdigit() for token in following[:suffix])
        for at, (end, words) in reversed(list(enumerate(runs))):
            is_cut_short = at + 1 == suffix or (is_name and at < suffix)
            if not is_cut_short and (held := _at_address(number[0], words, fields)):
                yield Found(number.start(), end, held)
                break
        else:
            if is_name and suffix <= 3:
                yield Found(number.start(), runs[suffix][0], {})


def _street_words(text: str) -> list[str]:
    return [COMPASS.get(word, word) for word in full_words(ORDINAL.sub("", text))] or [""]


def _at_address(number: str, street: list[str], fields: Sequence[Searched]) -> dict[str, list[str]]:
    name = max(street, key=lambda word: (word not in SUFFIXES and word not in COMPASS.values(), len(word)))
    for field in _with_role(fields, FieldRole.SITE_ADDRESS):
        candidates = field.held.matching(f"* {name} *")
        parts = {value: value.replace(",", " ").partition(" ")[::2] for value in candidates}
        on_street = {value: own for value, (own, rest) in parts.items() if _is_street(street, _street_words(rest))}
        if held := _numbered(number, on_street):
            return {field.name: held}
    numbers, names, suffixes = (
        _with_role(fields, role) for role in (FieldRole.HOUSE_NUMBER, FieldRole.SITE_STREET, FieldRole.NAME_SUFFIX)
    )
    if not (numbers and names):
        return {}
    wanted = {numbers[0].name: _numbered(number, {value: value for value in numbers[0].held.values})}
    if suffixes and street[-1] in SUFFIXES:
        *street, suffix = street
        wanted[suffixes[0].name] = suffixes[0].held.matching(suffix)
    candidates = names[0].held.matching(f"* {name} *")
    wanted[names[0].name] = [value for value in candidates if street and _is_street(street, _street_words(value))]
    return wanted if all(wanted.values()) else {}


def _is_street(typed: list[str], stored: list[str]) -> bool:
    """The stored address may go on with its suffix, or after that with a unit or a town."""
    rest = stored[len(typed) :]
    ends_well = not rest or typed[-1] in SUFFIXES or rest[0] in SUFFIXES | UNIT_WORDS or rest[0].isdigit()
    return stored[: len(typed)] == typed and ends_well and bool(set(typed) - SUFFIXES)


def _numbered(typed: str, numbers: dict[str, str]) -> list[str]:
    """The values whose house number is the typed one, or else 12A for 12, or 12-16 for 14."""
    exact = [value for value, number in numbers.items() if number.lower().lstrip("0") == typed.lower()]
    if exact or not typed.isdecimal():
        return exact
    spans = {value: found for value, number in numbers.items() if (found := HOUSE.fullmatch(number))}
    return [value for value, one in spans.items() if int(typed) in range(int(one[1]), int(one[2] or one[1]) + 1, 2)]
