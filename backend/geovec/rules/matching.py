"""Matching a field's values by their words, whatever their case, accents, punctuation or abbreviations.

A pattern is some words. Alone they must be the whole value. `*` before or after them allows any other words there, and
`#` before them allows a house number: "# Main St *" matches "12A Main Street, Unit 3" but not "5 North Main St".
`&` before them allows any order, as in a person's name. A `*` that touches them matches within a word: "*son", "Thib*".
"""

from __future__ import annotations

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Mapping
from difflib import get_close_matches
from functools import cached_property
from typing import NamedTuple

from .words import WORD, fold, full_words

# What may stand before the words. A single letter after the number is part of it, unless it is a compass point.
BEFORE = {"": "^", "*": "", "#": r"^(?: \d+(?: (?![nsew])\w(?= ))?)*"}
QUESTION_WORD = re.compile(f"&|{WORD.pattern}")
SEVERAL_CODES = re.compile(r"[A-Z\d][-.A-Z\d]{0,5}(?: ?[,;|] ?[A-Z\d][-.A-Z\d]{0,5})+")
SAME_START = 4
NEAR_SPELLINGS = 5


class Pattern(NamedTuple):
    before: str
    words: str
    after: str
    in_words: bool = False

    @classmethod
    def parse(cls, pattern: str) -> Pattern:
        if re.search(r"^\*\S|\S\*$", pattern):
            return cls("*" * pattern.startswith("*"), pattern.strip("*"), "*" * pattern.endswith("*"), True)
        before = pattern[0] if pattern.startswith(("* ", "# ", "& ")) else ""
        words = pattern[2 * len(before) :]
        return cls(before, words.removesuffix(" *"), "*" * words.endswith(" *"))

    @property
    def is_whole(self) -> bool:
        return not (self.before or self.after)

    def shown(self) -> str:
        """As a reading writes it: "… Main St …"."""
        parts = ["…" * (self.before in ("*", "#")), self.words, "…" * bool(self.after)]
        return ("" if self.in_words else " ").join(filter(None, parts))


class Phrase(NamedTuple):
    """A run of a question's words, and the values that hold it, by their place in the index."""

    text: str
    places: list[int]


class ValueIndex:
    """`counts` has the number of features that hold each of a field's values, and `labels` what codes mean."""

    def __init__(self, counts: Mapping[str, int], labels: Mapping[str, str] | None = None) -> None:
        self.counts, self.labels = counts, labels or {}
        self._places: dict[str, list[int]] = {}

    @cached_property
    def values(self) -> list[str]:
        return list(self.counts)

    def matching(self, pattern: str, among: list[int] | None = None) -> list[str]:
        """Every value that matches, however many there are."""
        before, text, after, in_words = Pattern.parse(pattern)
        if in_words:
            found = re.compile(f"{'' if before else '^'}{re.escape(fold(text))}{'' if after else '$'}").search
            return [value for value in self.values if found(fold(self.labels.get(value, value)))]
        words = full_words(text)
        if not words:
            return [pattern] if pattern in self.counts else []
        lines, places = self._lines, self._holding(words[0]) if among is None else among
        if before == "&":
            wanted = set(words)
            holds = wanted.issubset if after else wanted.__eq__
            return [self.values[at] for at in places if holds(set(lines[at].split()))]
        fits = re.compile(f"{BEFORE[before]} {re.escape(' '.join(words))} {'' if after else '$'}").search
        return [self.values[at] for at in places if fits(lines[at])]

    def equal_to(self, value: str) -> list[str]:
        """The value itself, the codes that have it as their label, and the cells of several codes that hold it."""
        value = value.strip()
        return [value, *(code for code, label in self.labels.items() if label == value), *self._cells.get(value, ())]

    def squeezed(self, text: str) -> list[str]:
        """The values that are this text but for case, punctuation and leading zeros."""
        return self._by_characters.get(_characters(text), [])

    def count(self, pattern: str, among: list[int] | None = None) -> int:
        return sum(self.counts[value] for value in self.matching(pattern, among))

    def phrases(self, question: str, respell: bool, any_order: bool = False) -> Iterator[Phrase]:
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
                    run = f" {' '.join(full_words(spelling if any_order else longer))} "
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
        return [f" {' '.join(full_words(self.labels.get(value, value)))} " for value in self.values]

    @cached_property
    def _cells(self) -> dict[str, list[str]]:
        cells = defaultdict(list)
        for value in filter(SEVERAL_CODES.fullmatch, self.values):
            for code in re.split(r" ?[,;|] ?", value):
                cells[code].append(value)
        return cells

    @cached_property
    def _by_characters(self) -> dict[str, list[str]]:
        values = defaultdict(list)
        for value in self.values:
            values[_characters(value)].append(value)
        return values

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


def _characters(text: str) -> str:
    return "".join(WORD.findall(fold(text))).lstrip("0")
