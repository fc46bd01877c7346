"""A question as tokens, and the stretches of it that another question of the same kind would change."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from ..amounts import AMOUNTS, NUMBER, NUMBER_WORDS
from ..lookup import SUFFIXES
from ..words import ABBREVIATIONS, fold
from .vocabulary import ARTICLES, COURTESIES, NEVER_NAMES, PARCEL_NOUNS, PREPOSITIONS, SMALL_WORDS

# The kinds of slot, besides the keys of AMOUNTS. A name has capitals or quotes, and a noun has neither.
PARCEL, STREET, NAME, NOUN, COUNT = "parcel", "street", "name", "noun", "number"
TOKEN = re.compile(
    r"\d+(?:[.,]\d+)*|[^\W\d_]+n['’]t\b|(?<=\w)['’]s\b|[^\W\d_]+|[<>!]=|(?<!\w)-(?=\d)|[^\w\s.,;:?!'’‘\"“”()\-–—]",
    re.IGNORECASE,
)
BREAK = re.compile(r"[.,;:?!()\n–—]| - ")
SENTENCE_END = re.compile(r"[.:?!\n]")
QUOTED = re.compile(r"[\"“][^\"“”\n]+[\"”]|(?<!\w)['‘][^'‘’\n]+['’](?!\w)")
NUMERIC = {kind: re.compile(pattern, re.IGNORECASE) for kind, pattern in {**AMOUNTS, COUNT: NUMBER}.items()}
CODE = re.compile(r"(?=[-\w./]*\d)(?:[^\W_]+(?:[-/][^\W_]+)+|[^\W\d_]+\d\w*)")
DIGITS = {word: str(value) for value, word in enumerate(NUMBER_WORDS.split()[:19], 2)}
LONGEST_NOUN = 2
LONGEST_STREET = 3


class Token(NamedTuple):
    """`word` is folded, and `key` is also the same for a singular and its plural. `gap` is the text before it."""

    typed: str
    word: str
    key: str
    start: int
    end: int
    gap: str


class Sentence:
    """A question, or any other stretch of words. Places count its tokens."""

    def __init__(self, text: str) -> None:
        self.text = unicodedata.normalize("NFC", text)
        self.tokens: list[Token] = []
        end = 0
        for found in TOKEN.finditer(self.text):
            word = fold(found[0]).replace("’", "'")
            if word not in COURTESIES:
                self.tokens.append(Token(found[0], word, _key(word), *found.span(), self.text[end : found.start()]))
                end = found.end()
        self.keys = tuple(token.key for token in self.tokens)
        self._ends = {token.end: at + 1 for at, token in enumerate(self.tokens)}
        small = [token.typed for token in self.tokens[1:] if token.word in SMALL_WORDS and len(token.word) > 1]
        self._capitals_mark_names = not self.text.isupper() and (not small or any(map(str.islower, small)))

    def __len__(self) -> int:
        return len(self.tokens)

    def word(self, at: int) -> str:
        return self.tokens[at].word if 0 <= at < len(self) else ""

    def before(self, at: int) -> str:
        """The word before this place, unless punctuation parts them."""
        return "" if self.has_break_before(at) else self.word(at - 1)

    def after(self, end: int) -> str:
        return "" if self.has_break_before(end) else self.word(end)

    def has_break_before(self, at: int) -> bool:
        return not 0 < at < len(self) or bool(BREAK.search(self.tokens[at].gap))

    def opens_sentence(self, at: int) -> bool:
        return at == 0 or bool(SENTENCE_END.search(self.tokens[at].gap))

    def span(self, start: int, end: int) -> tuple[int, int]:
        """Where these tokens lie in the text, with the quotes of a quoted name and the mark of a length in feet."""
        first, last = self.tokens[start].start, self.tokens[end - 1].end
        if (start, end) in self.quotes:
            return self.quotes[start, end]
        return first, last + (self.text[last - 1].isdigit() and self.text[last : last + 1] == "'")

    def stretch(self, start: int, end: int) -> str:
        return self.text[slice(*self.span(start, end))]

    @cached_property
    def quotes(self) -> dict[tuple[int, int], tuple[int, int]]:
        """For the tokens of each quotation, its place in the text."""
        spans = (found.span() for found in QUOTED.finditer(self.text))
        inside = {span: [at for at, one in enumerate(self.tokens) if span[0] < one.start < span[1]] for span in spans}
        return {(places[0], places[-1] + 1): span for span, places in inside.items() if places}

    @cached_property
    def slots(self) -> dict[int, tuple[int, str]]:
        """The end and the kind of each amount, parcel and proper name, by its start. None overlaps another."""
        found, at = {}, 0
        while at < len(self):
            end, kind = max(self._candidates(at), key=lambda one: one[0], default=(at + 1, ""))
            if kind:
                found[at] = end, kind
            at = end
        return found

    def fillers(self, at: int, kind: str) -> list[int]:
        """Where something that starts here, and can fill a slot of this kind, may end."""
        if at in self.slots:
            end, own = self.slots[at]
            is_name = own == NAME or CODE.fullmatch(self.stretch(at, end))
            return [end] if own == kind or (is_name and kind in (NAME, NOUN)) else []
        return self.noun_ends(at) if kind == NOUN else []

    def noun_ends(self, at: int) -> list[int]:
        """A noun is known only by the article or the preposition before it."""
        if self.before(at) not in ARTICLES | PREPOSITIONS:
            return []
        return list(range(self._run(at, LONGEST_NOUN), at, -1))

    def _candidates(self, at: int) -> Iterator[tuple[int, str]]:
        token = self.tokens[at]
        yield from ((end, NAME) for start, end in self.quotes if start == at)
        for kind, pattern in NUMERIC.items():
            found = pattern.match(self.text, token.start)
            if found and (end := self._ends.get(found.end() - found[0].endswith("'"))):
                yield end, kind
        if end := self._parcel_end(at):
            yield end, PARCEL
        if end := max(self._street_end(at, 1), self._proper_end(at)):
            yield end, STREET if end > at + 1 and self.keys[end - 1] in SUFFIXES else NAME

    def _parcel_end(self, at: int) -> int:
        word = self.word(at)
        if word in PARCEL_NOUNS and self.after(at + 1):
            return self._code_end(at + 1) or (at + 2) * (self.word(at + 1).isdigit() or self._is_letter(at + 1))
        if word in ("this", "these"):
            return at + 2 if self.after(at + 1) in PARCEL_NOUNS else (at + 1) * (not self.after(at + 1))
        if word.isdigit() and (end := self._street_end(self._code_end(at) or at + 1, LONGEST_STREET)):
            return end
        return self._code_end(at) or (at + 1) * self._is_letter(at)

    def _code_end(self, at: int) -> int:
        found = CODE.match(self.text, self.tokens[at].start)
        return self._ends.get(found.end(), 0) if found else 0

    def _is_letter(self, at: int) -> bool:
        token, following = self.tokens[at], self.after(at + 1)
        if not re.fullmatch("[a-hj-z]", token.word) or (at and not token.gap):
            return False
        if token.word != "a":
            return token.typed.isupper() or token.word <= "h"
        is_capital = token.typed == "A" and self._capitals_mark_names and not self.opens_sentence(at)
        return is_capital or not following or following in SMALL_WORDS

    def _street_end(self, at: int, longest: int) -> int:
        for last in range(at + 1, min(self._run(at, longest), len(self) - 1) + 1):
            if self.tokens[last].key in SUFFIXES and not self.has_break_before(last):
                return last + 1
        return 0

    def _proper_end(self, at: int) -> int:
        end, limit = at, self._run(at, len(self)) if self.tokens[at].typed[0].isupper() else at
        while self._capitals_mark_names and end < limit and self.tokens[end].typed[0].isupper():
            end += 1
        return end if end > at + self.opens_sentence(at) else 0

    def _run(self, at: int, longest: int) -> int:
        """The end of the words from here on that could be part of a name."""
        end = at
        while end < min(at + longest, len(self)) and (end == at or not self.has_break_before(end)):
            word = self.word(end)
            if len(word) < 2 or not word.isalpha() or word in NEVER_NAMES:
                break
            end += 1
        return end


def _key(word: str) -> str:
    if len(word) > 3 and word not in SMALL_WORDS and not word.endswith(("ss", "us", "is")):
        word = re.sub(r"(?:(?<=ch)|(?<=sh)|(?<=ss)|(?<=x))es$|s$", "", re.sub(r"(?<=..)ies$", "y", word))
    return "a" if word == "an" else DIGITS.get(word) or ABBREVIATIONS.get(word, word)
