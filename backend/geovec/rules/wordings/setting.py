"""Where a phrase stands in its sentence, and whether other words can take its place there and mean the same."""

from __future__ import annotations

import re
from typing import NamedTuple

from . import vocabulary as words
from .tokens import Sentence

FREE, OBJECT, PARCELS = "<free>", "<object>", "<parcels>"
ENDS_PHRASE = words.PREPOSITIONS | words.CONJUNCTIONS | words.AUXILIARIES | words.SPATIAL_VERBS | {"", "there", "not"}
OPENS_CONDITION = words.PREPOSITIONS | words.COMPARISONS | {"not", "bordering", "owned", "zoned", "built", "sold"}
NEGATION_REACH = 4
FIXED_EXPRESSIONS = [Sentence(expression).keys for expression in words.FIXED_EXPRESSIONS]


class Setting(NamedTuple):
    """`degree` is a word such as "how" before the phrase. `follower` is the sort of word after it, or that word."""

    opens_sentence: bool
    degree: str
    follower: str


def setting_of(question: Sentence, start: int, end: int) -> Setting:
    before, after = question.before(start), question.after(end)
    if after and (end in question.slots or after in words.ARTICLES | words.PRONOUNS):
        follower = OBJECT
    elif after in ENDS_PHRASE:
        follower = FREE
    elif question.word(end - 1) in words.PREPOSITIONS:
        follower = OBJECT
    else:
        follower = PARCELS if after in words.PARCEL_NOUNS else question.keys[end]
    return Setting(question.opens_sentence(start), before if before in words.DEGREES else "", follower)


def is_like(taught: Setting, found: Setting, meaning: Sentence) -> bool:
    """So "big", taught in "Which lots are big?", is left alone in "How big is A?" and in "big trees"."""
    if taught.degree != found.degree or (
        meaning.word(0) in words.OPENERS and taught.opens_sentence > found.opens_sentence
    ):
        return False
    is_moved = (taught.follower, found.follower) == (FREE, PARCELS) and is_condition(meaning)
    return taught.follower == found.follower or is_moved


def is_condition(meaning: Sentence) -> bool:
    """Whether it reads after a noun, as "over 2 acres" does, and not before one."""
    return meaning.word(0) in OPENS_CONDITION and meaning.word(len(meaning) - 1) not in words.PREPOSITIONS


def stands_alone(question: Sentence, start: int, end: int) -> bool:
    """Whether the words are one phrase, and no part of a name, an amount, a quotation or a fixed expression."""
    if any(question.has_break_before(at) for at in range(start + 1, end)) or (start, end) in question.quotes:
        return False
    wholes = [(first, last) for first, (last, _) in question.slots.items()]
    for keys in FIXED_EXPRESSIONS:
        near = range(max(start - len(keys), 0), end)
        wholes += [(at, at + len(keys)) for at in near if question.keys[at : at + len(keys)] == keys]
    return not any(first < edge < last for first, last in wholes for edge in (start, end))


def keeps_its_sense(question: Sentence, start: int, end: int, meaning: Sentence) -> bool:
    """Words have no brackets: "not" before "over 1 acre and vacant" would deny only the first half."""
    own = [token.word for token in meaning.tokens]
    neighbours = {question.before(start), question.after(end)}
    if question.before(start) == "by":
        neighbours.add(question.before(start - 1))
    if words.ARITHMETIC.intersection(own) and words.ARITHMETIC & neighbours:
        return False
    has_several = own.count("and") + own.count("but") > own.count("between")
    if has_several and "or" in neighbours:
        return False
    return not ((has_several or words.NEGATIONS.intersection(own)) and _is_negated(question, start))


def fitted(question: Sentence, start: int, end: int, meaning: Sentence) -> tuple[int, str]:
    """The meaning as it reads in this place, and the end of the tokens that it replaces."""
    text = meaning.text
    if question.after(end) in words.PARCEL_NOUNS and is_condition(meaning):
        return end + 1, f"{question.tokens[end].typed} {text}"
    if question.before(start) in words.ARTICLES:
        text = re.sub(r"^(?:an?|the) ", "", text)
    return end, text


def _is_negated(question: Sentence, start: int) -> bool:
    for at in range(start, max(start - NEGATION_REACH, 0), -1):
        word = question.before(at)
        if word in words.NEGATIONS:
            return True
        if word in ("", "and", "but"):
            break
    return False
