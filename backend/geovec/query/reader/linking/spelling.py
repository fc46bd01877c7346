"""How alike a phrase and an entry are by their letters: the part of linking that needs no network."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from rapidfuzz.distance import OSA, LCSseq
from rapidfuzz.process import cdist

from geovec.query.reader.linking.entries import Entry
from geovec.query.reader.mentions.finder import Finder
from geovec.query.reader.mentions.mention import BINDING, Mention
from geovec.query.reader.mentions.vocabulary import FUNCTION_WORDS
from geovec.query.reader.mentions.words import name_stems, name_words, stem

CLUES = 21
Floats = NDArray[np.float32]


class Phrase(NamedTuple):
    """Words to link, with the mentions that the finder makes of them alone, and the stems of the question's others."""

    text: str
    found: Sequence[Mention]
    around: frozenset[str] = frozenset()

    @property
    def words(self) -> list[str]:
        words = name_words(self.text)
        return [word for word in words if word not in FUNCTION_WORDS] or words or ["?"]


def phrase_in(text: str, start: int, end: int, finder: Finder) -> Phrase:
    around = frozenset(name_stems(f"{text[:start]} {text[end:]}")) - FUNCTION_WORDS
    return Phrase(text[start:end], finder.find(text[start:end]), around)


@lru_cache(maxsize=1 << 18)
def likeness(said: str, stored: str) -> float:
    """1 for the same word, and less for an abbreviation, a slip, or a part of a glued name such as TOTVAL."""
    if stem(said) == stem(stored):
        return 1
    if not (said.isalpha() and stored.isalpha()):
        return float(said.isdecimal() and said.lstrip("0") == stored.lstrip("0"))
    short, long = sorted((said, stored), key=len)
    if short[0] == long[0] and LCSseq.similarity(stem(short), long) == len(stem(short)):
        return {1: 0.2, 2: 0.4}.get(len(short)) or (0.85 if long.startswith(stem(short)) else 0.7)
    if len(short) > 3 and (OSA.distance(said, stored) == 1 or stem(short) in long or short[:5] == long[:5]):
        return 0.7
    return 0.35 if len(short) > 2 and said[:3] in stored else 0


def clues(phrases: Sequence[Phrase], entries: Sequence[Entry]) -> Floats:
    """[phrase, entry, clue], each from 0 to 1."""
    stored = list(dict.fromkeys(word for entry in entries for word in (*entry.words, *entry.context)))
    column = {word: at for at, word in enumerate(stored)}
    own, context = np.zeros((2, len(entries), len(stored)), np.float32)
    for row, entry in enumerate(entries):
        own[row, [column[word] for word in entry.words]] = 1
        context[row, [column[word] for word in entry.context]] = 1
    stems = list(map(stem, stored))
    is_number = np.array([one[0].isdigit() for one in stems])
    result = np.zeros((len(phrases), len(entries), CLUES), np.float32)
    for row, phrase in enumerate(phrases):
        alike = np.array([[likeness(said, word) for word in stored] for said in phrase.words], np.float32)
        near = alike.any(axis=0)
        in_own, in_context = (
            (alike[:, None, near] * held[:, near]).max(axis=2, initial=0) for held in (own, context)
        )  # [said, entry]
        in_either, said_of_stored = np.maximum(in_own, in_context), alike.max(axis=0)
        said_numbers = [stem(word)[0].isdigit() for word in phrase.words]
        result[row, :, :11] = np.stack(
            [
                *(in_own.mean(axis=0), (in_own == 1).mean(axis=0)),
                *(in_either.mean(axis=0), (in_either == 1).mean(axis=0), in_either.min(axis=0)),
                own @ said_of_stored / own.sum(axis=1).clip(1),
                own @ (said_of_stored == 1) / own.sum(axis=1).clip(1),
                context @ said_of_stored / context.sum(axis=1).clip(1),
                (in_either[said_numbers] < 1).any(axis=0),
                own @ (is_number & (said_of_stored < 1)) > 0,
                np.full(len(entries), 1 / len(phrase.words)),
            ],
            axis=1,
        )
        result[row, :, 16:19] = _as_found(phrase, entries)
        is_around = np.array([one in phrase.around for one in stems], np.float32)
        result[row, :, 19:] = np.stack([held @ is_around / held.sum(axis=1).clip(1) for held in (own, context)], axis=1)
    result[..., 11:16] = _glued(phrases, entries)
    return result


def _glued(phrases: Sequence[Phrase], entries: Sequence[Entry]) -> Floats:
    """The same with the spaces taken out, and by initials."""
    said, stored = (np.array(["".join(one.words) for one in side]) for side in (phrases, entries))
    said_initials, initials = (
        np.array(["".join(word[0] for word in one.words) for one in side]) for side in (phrases, entries)
    )
    shared = cdist(said.tolist(), stored.tolist(), scorer=LCSseq.similarity)
    long_said, long_stored = np.char.str_len(said)[:, None], np.char.str_len(stored).clip(1)
    parts = [
        shared / long_said,
        shared / long_stored,
        said[:, None] == stored,
        (np.char.find(stored, said_initials[:, None]) >= 0) & (np.char.str_len(said_initials)[:, None] > 1),
        (np.char.find(initials, said[:, None]) >= 0) & (long_said > 1),
    ]
    return np.stack(parts, axis=2).astype(np.float32)


def _as_found(phrase: Phrase, entries: Sequence[Entry]) -> Floats:
    """Whether the finder takes the whole phrase for the entry, first or at all, or takes a part of it so."""
    places: list[set[object]] = [set(), set(), set()]
    first, later, partly = places
    for mention in phrase.found:
        is_whole = len(phrase.found) == 1 and mention.kind in BINDING
        for place, referent in enumerate(mention.referents):
            named = {(referent.layer, referent.field, value) for value in referent.values or (None,)}
            (partly if not is_whole else later if place else first).update(named)
    return np.array([[entry[:3] in held for held in places] for entry in entries], np.float32)
