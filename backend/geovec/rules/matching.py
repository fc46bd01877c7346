"""Matching a field's values by their words, whatever their case, accents, punctuation or abbreviations.

A pattern is some words. Alone they must be the whole value. `*` before or after them allows any other words there, and
`#` before them allows a house number: "# Main St *" matches "12A Main Street, Unit 3" but not "5 North Main St".
"""

from __future__ import annotations

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Mapping
from difflib import get_close_matches
from functools import cached_property
from typing import NamedTuple

from .words import WORD, full_words

# What may stand before the words. A single letter after the number is part of it, unless it is a compass point.
BEFORE = {"": "^", "*": "", "#": r"^(?: \d+(?: (?![nsew])\w(?= ))?)*"}
QUESTION_WORD = re.compile(f"&|{WORD.pattern}")
SAME_START = 4
NEAR_SPELLINGS = 5


class Pattern(NamedTuple):
    before: str
    words: str
    after: str

    @classmethod
    def parse(cls, pattern: str) -> Pattern:
        before = pattern[0] if pattern.startswith(("* ", "# ")) else ""
        words = pattern[2 * len(before) :]
        return cls(before, words.removesuffix(" *"), "*" * words.endswith(" *"))

    @property
    def is_whole(self) -> bool:
        return not (self.before or self.after)

    def shown(self) -> str:
        """As a reading writes it: "… Main St …"."""
        return f"{'… ' * bool(self.before)}{self.words}{' …' * bool(self.after)}"


class Phrase(NamedTuple):
    """A run of a question's words, and the values that hold it, by their place in the index."""

    text: str
    places: list[int]


class ValueIndex:
    """`counts` has the number of features that hold each of a field's values."""

    def __init__(self, counts: Mapping[str, int]) -> None:
        self.counts = counts
        self._places: dict[str, list[int]] = {}

    @cached_property
    def values(self) -> list[str]:
        return list(self.counts)

    def matching(self, pattern: str, among: list[int] | None = None) -> list[str]:
        """Every value that matches, however many there are."""
        before, text, after = Pattern.parse(pattern)
        words = full_words(text)
        if not words:
            return [pattern] if pattern in self.counts else []
        fits = re.compile(f"{BEFORE[before]} {re.escape(' '.join(words))} {'' if after else '$'}").search
        lines = self._lines
        return [self.values[at] for at in (self._holding(words[0]) if among is None else among) if fits(lines[at])]

    def count(self, pattern: str, among: list[int] | None = None) -> int:
        return sum(self.counts[value] for value in self.matching(pattern, among))

    def phrases(self, question: str, respell: bool) -> Iterator[Phrase]:
        """Each run of the question's words that some value holds.

        With `respell`, a word may become a stored one that is nearly the same. Otherwise it can only lose its plural.
        """
        question = unicodedata.normalize("NFC", question)
        growing: list[Phrase] = []
        end = 0
        for found in QUESTION_WORD.finditer(question):
            between, end = question[end : found.start()], found.end()
            grown = []
            for spelling in self._spellings(found[0], respell):
                grown.append(Phrase(spelling, self._holding(full_words(spelling)[0])))
                for text, places in growing:
                    longer = f"{text}{between}{spelling}"
                    run = f" {' '.join(full_words(longer))} "
                    grown.append(Phrase(longer, [at for at in places if run in self._lines[at]]))
            growing = [phrase for phrase in grown if phrase.places]
            yield from growing

    def _spellings(self, typed: str, respell: bool) -> list[str]:
        forms = [typed, re.sub("(?<=...)[sS]$", "", typed)]
        if respell:
            forms += [f"{typed}s", f"{typed}es", re.sub("es$", "", typed), re.sub("ies$", "y", typed)]
            forms.append(re.sub("y$", "ies", typed))
        held = [form for form in dict.fromkeys(forms) if " ".join(full_words(form)) in self._vocabulary]
        if not respell:
            return held[:1]
        word = "".join(full_words(typed))
        return held or get_close_matches(word, self._by_start.get(word[:SAME_START], ()), NEAR_SPELLINGS, cutoff=0)

    def _holding(self, word: str) -> list[int]:
        if word not in self._vocabulary:
            return []
        if word not in self._places:
            spaced = f" {word} "
            self._places[word] = [at for at, line in enumerate(self._lines) if spaced in line]
        return self._places[word]

    @cached_property
    def _lines(self) -> list[str]:
        """Each value's words, between spaces."""
        return [f" {' '.join(full_words(value))} " for value in self.values]

    @cached_property
    def _vocabulary(self) -> set[str]:
        return {word for line in self._lines for word in line.split()}

    @cached_property
    def _by_start(self) -> dict[str, list[str]]:
        words = defaultdict(list)
        for word in self._vocabulary:
            if len(word) >= SAME_START and word.isalpha():
                words[word[:SAME_START]].append(word)
        return words
