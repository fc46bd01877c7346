"""A question in the words that the office's corrections and terms say that it means."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from ..limits import MAX_QUESTION_LENGTH
from ..notes import CORRECTED, OWN_TERM, WordingNote, rewritten_note
from .patterns import Lesson, learn
from .setting import fitted, is_like, keeps_its_sense, setting_of, stands_alone
from .stored import Wordings
from .tokens import Sentence
from .vocabulary import SMALL_WORDS

DEEPEST_TERM = 3


class Rewritten(NamedTuple):
    """`notes` say what was changed."""

    text: str
    notes: list[WordingNote]


class Change(NamedTuple):
    """The tokens from `start` to `end`, and what they mean."""

    start: int
    end: int
    meaning: str


def rewrite(question: str, wordings: Wordings, means: str = "") -> Rewritten:
    """Applies the corrections, and then the terms, which a correction may use. A newer one goes before an older.

    `means` is a correction of this very question, which is not kept yet.
    """
    if len(question) > MAX_QUESTION_LENGTH:
        return Rewritten(question, [])
    if means:
        corrected = Rewritten(means, [rewritten_note(CORRECTED, question, means)])
    else:
        corrected = _corrected(Sentence(question), wordings)
    defined = _defined(Sentence(corrected.text), wordings.definitions, DEEPEST_TERM)
    notes = list(dict.fromkeys(corrected.notes + defined.notes))
    return Rewritten(defined.text if notes else question, notes)


def _corrected(question: Sentence, wordings: Wordings) -> Rewritten:
    lessons = [learn(*pair) for pair in reversed(wordings.corrections.items())]
    same = (means for asked, means in wordings.corrections.items() if _is_same(learn(asked, means).question, question))
    if plain := next(same, None) or next(_whole_matches(question, lessons), None):
        return Rewritten(plain, [rewritten_note(CORRECTED, question.text, plain)])
    terms = [*wordings.definitions, *(term["word"] for term in wordings.terms)]
    in_terms = [span for term in terms for span in _places(question, Sentence(term))]
    changes = (
        change
        for change in _phrase_matches(question, lessons)
        if not any(start < edge < end for start, end in in_terms for edge in (change.start, change.end))
    )
    return _changed(question, changes, CORRECTED)


def _is_same(one: Sentence, other: Sentence) -> bool:
    return [token.word for token in one.tokens] == [token.word for token in other.tokens]


def _whole_matches(question: Sentence, lessons: list[Lesson]) -> Iterator[str]:
    """The pattern with the fewest slots says the most about the question, and comes first."""
    patterns = [lesson.whole for lesson in lessons if lesson.whole]
    for pattern in sorted(patterns, key=lambda one: sum(bool(part.kind) for part in one.parts)):
        for end, filled in pattern.matches(question, 0):
            if end == len(question):
                yield pattern.written(filled, whole=True)


def _phrase_matches(question: Sentence, lessons: list[Lesson]) -> Iterator[Change]:
    for _, _, phrase, setting in lessons:
        if not (phrase and setting):
            continue
        for start in range(len(question)):
            for end, filled in phrase.matches(question, start):
                meaning = phrase.written(filled, whole=False)
                is_spelt_out = any(a <= start and end <= b for a, b in _places(question, Sentence(meaning)))
                if not is_spelt_out and is_like(setting, setting_of(question, start, end), Sentence(meaning)):
                    yield Change(start, end, meaning)


def _defined(question: Sentence, definitions: Mapping[str, str], depth: int) -> Rewritten:
    """A term's meaning may use other terms, and the term's own word in its everyday sense."""
    changes = []
    for term, meaning in definitions.items() if depth and len(question.text) <= MAX_QUESTION_LENGTH else ():
        words = Sentence(term)
        if places := _places(question, words):
            others = {other: means for other, means in definitions.items() if other != term}
            plain = _defined(Sentence(meaning.rstrip(".?! ")), others, depth - 1).text
            spelt_out = _places(question, Sentence(plain))
            for start, end in places:
                is_plural = len(question.word(end - 1)) > len(words.word(len(words) - 1))
                if not any(first <= start and end <= last for first, last in spelt_out):
                    changes.append(Change(start, end, _plural(plain) if is_plural else plain))
    return _changed(question, changes, OWN_TERM)


def _places(question: Sentence, phrase: Sentence) -> list[tuple[int, int]]:
    size = len(phrase)
    return [(at, at + size) for at in range(len(question)) if size and question.keys[at : at + size] == phrase.keys]


def _plural(meaning: str) -> str:
    """Only a list of nouns has one: "schools or parks"."""
    nouns = re.split(r",? or |, ", meaning)
    bare = [re.sub("^an? ", "", noun) for noun in nouns]
    if not all(re.fullmatch("[a-z]+(?: [a-z]+)?", noun) and SMALL_WORDS.isdisjoint(noun.split()) for noun in bare):
        return meaning
    endings = ((r"s$", "s"), (r"(?<=[^aeiou])y$", "ies"), (r"(?:(?<=[cs]h)|(?<=x))$", "es"), (r"$", "s"))
    return " or ".join(next(re.sub(old, new, noun) for old, new in endings if re.search(old, noun)) for noun in bare)


def _changed(question: Sentence, changes: Iterable[Change], code: str) -> Rewritten:
    """Makes the changes that fit. Of those that overlap, the first to begin and then the longest is made."""
    pieces, notes, at = [], [], 0
    for start, end, text in sorted(changes, key=lambda change: (change.start, -change.end)):
        meaning = Sentence(text)
        if question.tokens[start].start < at or not stands_alone(question, start, end):
            continue
        if keeps_its_sense(question, start, end, meaning):
            notes.append(rewritten_note(code, question.stretch(start, end), text))
            end, text = fitted(question, start, end, meaning)
            first, last = question.span(start, end)
            pieces += [question.text[at:first], text]
            at = last
    return Rewritten("".join([*pieces, question.text[at:]]), notes)
