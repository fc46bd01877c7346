"""What an office has taught, and the file that holds it."""

from __future__ import annotations

import json
import re
from dataclasses import dataclass, field
from typing import Any

from ..limits import MAX_CORRECTIONS, MAX_QUESTION_LENGTH
from .tokens import Sentence
from .vocabulary import PARCEL_NOUNS, SMALL_WORDS

VERSION = 1
MAX_FILE_BYTES = 5_000_000
MAX_TERMS = 200
MAX_TERM_LENGTH = 500


class WordingsError(ValueError):
    """The message is one sentence with the cause and the remedy."""


@dataclass
class Wordings:
    """`corrections` gives a question's plain wording, and `definitions` a term's.

    Each of `terms` is a `word` for some `values` of a `field`, in a `layer` that is the parcels' if it is left out.
    """

    corrections: dict[str, str] = field(default_factory=dict)
    definitions: dict[str, str] = field(default_factory=dict)
    terms: list[dict[str, Any]] = field(default_factory=list)

    def correct(self, question: str, means: str) -> None:
        """Replaces any earlier correction of the same words."""
        _check_texts(MAX_QUESTION_LENGTH, question, means)
        if len(self.corrections) >= MAX_CORRECTIONS and not any(_is_same(question, one) for one in self.corrections):
            raise WordingsError(f"GeoVec keeps {MAX_CORRECTIONS} corrections at most; remove some, then add this one.")
        self.forget_correction(question)
        self.corrections[question.strip()] = means.strip()

    def define(self, word: str, means: str) -> None:
        _check_texts(MAX_TERM_LENGTH, means)
        self._make_room(word)
        self.definitions[word.strip()] = means.strip()

    def name_values(self, word: str, field: str, values: list[str], layer: str | None = None) -> None:
        if not (
            isinstance(values, list) and values and all(isinstance(one, str) for one in (field, layer or "", *values))
        ):
            raise WordingsError(f"The term '{word}' needs a field's name and a list of its values, all as text.")
        self._make_room(word)
        self.terms.append({"word": word.strip(), "layer": layer, "field": field, "values": values})

    def forget(self, words: str) -> None:
        """Removes the correction of that question, or that term."""
        before = self.count
        self.forget_correction(words)
        self.forget_term(words)
        if self.count == before:
            raise WordingsError(f"There is no correction or term '{words}'; give its words as they are listed.")

    def forget_correction(self, question: str) -> None:
        for asked in [one for one in self.corrections if _is_same(one, question)]:
            del self.corrections[asked]

    def forget_term(self, word: str) -> None:
        for term in [one for one in self.definitions if _is_same(one, word)]:
            del self.definitions[term]
        self.terms[:] = [term for term in self.terms if not _is_same(term["word"], word)]

    def update(self, other: Wordings) -> None:
        for question, means in other.corrections.items():
            self.correct(question, means)
        for word, means in other.definitions.items():
            self.define(word, means)
        for term in other.terms:
            self.name_values(**term)

    @property
    def count(self) -> int:
        return len(self.corrections) + len(self.definitions) + len(self.terms)

    def to_json(self) -> bytes:
        corrections = [{"question": question, "means": means} for question, means in self.corrections.items()]
        terms = [{"word": word, "means": means} for word, means in self.definitions.items()]
        terms += [{key: value for key, value in term.items() if value is not None} for term in self.terms]
        stored = {"version": VERSION, "corrections": corrections, "terms": terms}
        return f"{json.dumps(stored, indent=2, ensure_ascii=False)}\n".encode()

    @classmethod
    def from_json(cls, content: bytes) -> Wordings:
        if len(content) > MAX_FILE_BYTES:
            raise WordingsError(f"It is over {MAX_FILE_BYTES // 10**6} MB, so it holds no wordings; check the path.")
        try:
            stored = json.loads(content.decode("utf-8-sig"))
        except (ValueError, RecursionError) as error:
            raise WordingsError(f"It is not JSON in UTF-8 ({error}); correct it.") from error
        version = stored.get("version") if isinstance(stored, dict) else None
        if isinstance(version, int) and version > VERSION:
            raise WordingsError("It was saved by a newer GeoVec; update this one.")
        if version != VERSION or not stored.keys() <= {"version", "corrections", "terms"}:
            raise WordingsError('It must hold "version": 1, "corrections" and "terms", and no more; check the path.')
        wordings = cls()
        for entry in _entries(stored, "corrections", {"question", "means"}):
            wordings.correct(**entry)
        of_values = {"word", "field", "values"}
        for entry in _entries(stored, "terms", {"word", "means"}, of_values, {*of_values, "layer"}):
            (wordings.define if "means" in entry else wordings.name_values)(**entry)
        return wordings

    def _make_room(self, word: str) -> None:
        _check_texts(MAX_TERM_LENGTH, word)
        if {token.word for token in Sentence(word).tokens} <= SMALL_WORDS | PARCEL_NOUNS:
            raise WordingsError(f"'{word}' is in too many questions to be a term; choose a word of your own.")
        self.forget_term(word)
        if len(self.definitions) + len(self.terms) >= MAX_TERMS:
            raise WordingsError(f"GeoVec keeps {MAX_TERMS} terms at most; remove some, then add this one.")


def _is_same(one: str, other: str) -> bool:
    return one.casefold().strip(" ?.!").split() == other.casefold().strip(" ?.!").split()


def _check_texts(longest: int, *texts: object) -> None:
    for text in texts:
        if not isinstance(text, str) or not any(map(str.isalnum, text)) or re.search("[\ud800-\udfff]", text):
            raise WordingsError("A correction or a term needs both its words and their meaning, as text; give both.")
        if len(text) > longest:
            raise WordingsError(f"'{text[:30]}…' is over {longest:,} characters long; shorten it.")


def _entries(stored: dict[str, Any], key: str, *forms: set[str]) -> list[dict[str, Any]]:
    entries = stored.get(key, [])
    if not isinstance(entries, list) or not all(isinstance(entry, dict) and set(entry) in forms for entry in entries):
        wanted = ", or ".join(" and ".join(sorted(form, reverse=True)) for form in forms[:2])
        raise WordingsError(f'Each of its "{key}" must have {wanted}; correct it.')
    return entries
