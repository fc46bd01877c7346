"""What the linker learns from: each catalogue's phrases, and questions with their names marked."""

import re
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from random import Random
from typing import NamedTuple

import torch
from torch import Tensor

from geovec.query.askback import UnclearError
from geovec.query.catalogue import Catalogue
from geovec.query.reader.building.resolver import Resolver
from geovec.query.reader.linking.entries import Entry, entries_of
from geovec.query.reader.linking.linker import marked_words
from geovec.query.reader.linking.network import USES, MarkedWord
from geovec.query.reader.linking.spans import COORDINATORS
from geovec.query.reader.linking.spelling import Phrase, clues, phrase_in
from geovec.query.reader.mentions.finder import Finder
from geovec.query.reader.mentions.mention import Kind
from geovec.query.reader.mentions.names import Referent
from geovec.query.reader.mentions.words import Speller, split_words, tidy
from geovec.query.reader.network.grammar import CAUSES
from geovec_train.reader.corpus.alignment import Aligned, align_all
from geovec_train.reader.corpus.files import Place
from geovec_train.reader.corpus.labels import Name

NO_LABEL = -100
SHORTEST_CUT = 5


class Links(NamedTuple):
    """One catalogue's phrases. A row of `meant` [phrase, entry] is empty where the catalogue lacks the thing."""

    entries: list[Entry]
    phrases: list[Phrase]
    uses: Tensor
    clues: Tensor
    meant: Tensor


class Run(NamedTuple):
    """Words of a question: a name with its use, or one other word. `use` is NO_LABEL where nothing is known."""

    words: list[MarkedWord]
    use: int | None = None
    is_swappable: bool = False
    row: int | None = None  # In its place's links.


class Row(NamedTuple):
    phrase: Phrase
    use: int
    meant: list[bool]


class Marked(NamedTuple):
    """A question's words with their labels, and the words of each name that has a row in its place's links."""

    words: list[MarkedWord]
    labels: list[int]
    rows: dict[int, slice]


def use_of(kind: Kind | None) -> int:
    return USES.index(kind if kind in USES else Kind.NUMBER_FIELD)


def _meant(referent: Referent | None, entries: list[Entry]) -> list[bool]:
    is_entry = referent and not referent.ids and referent.named is None
    values = referent.values or (None,) if referent and is_entry else ()
    named = {(referent.layer, referent.field, value) for value in values} if referent else set()
    return [entry[:3] in named for entry in entries]


def _as_links(entries: list[Entry], rows: Iterable[Row]) -> Links:
    phrases, uses, meant = zip(*rows, strict=True)
    found = torch.from_numpy(clues(phrases, entries)).half()
    return Links(entries, list(phrases), torch.tensor(uses), found, torch.tensor(meant))


def links_of(catalogue: Catalogue, names: Iterable[Name], speller: Speller) -> Links:
    entries, finder = entries_of(catalogue), Finder(catalogue, speller)
    rows = {}
    for name in names:
        text, meant = tidy(name.words), _meant(name.referent, entries)
        if text and (any(meant) or not name.referent):
            rows[text.lower(), use_of(name.kind)] = Row(Phrase(text, finder.find(text)), use_of(name.kind), meant)
    return _as_links(entries, rows.values())


def abbreviated(links: Links, random: Random) -> Links:
    """The same catalogue as a terser office would publish it, and with no word from the finder."""

    @cache
    def shortened(word: str) -> str:
        if len(word) < SHORTEST_CUT or not word.isalpha():
            return word
        bare = word[0] + re.sub("[aeiou]", "", word[1:])
        return random.choice([word, word, word[:3], word[:4], word[:5], bare, bare[:4]])

    entries = [
        one._replace(words=tuple(map(shortened, one.words)), context=tuple(map(shortened, one.context)))
        for one in links.entries
    ]
    phrases = [one._replace(found=()) for one in links.phrases]
    return links._replace(entries=entries, clues=torch.from_numpy(clues(phrases, entries)).half())


def marked_place(place: Place, speller: Speller) -> tuple[Links, list[list[Run]]]:
    """Its questions, and a row of links for each name in them."""
    finder, entries = Finder(place.catalogue, speller), entries_of(place.catalogue)
    rows: list[Row] = []
    questions = [_runs(aligned, finder, entries, rows) for aligned in align_all(place.questions, finder)]
    return _as_links(entries, rows), questions


def _runs(aligned: Aligned, finder: Finder, entries: list[Entry], rows: list[Row]) -> list[Run]:
    tokens, steps = aligned.tokens, aligned.steps
    pointed = {tokens[step] for step in steps if isinstance(step, int)}
    names = Resolver(aligned.text, [one.mention for one in tokens], finder.catalogue)
    runs: list[Run] = []
    last = None
    for word, marked in zip(*marked_words(aligned.text, finder.find(aligned.text)), strict=True):
        token = next((one for one in tokens if one.mention.start <= word.start < one.mention.end), None)
        mention = token.mention if token in pointed and token else None
        if word.text in COORDINATORS:
            token = mention = None
        if not (mention and mention.referents and mention.kind >= Kind.LAYER):
            is_unknown = (token and token.tag in CAUSES) or steps == ["unknown"]
            runs.append(Run([marked], NO_LABEL if is_unknown else None))
        elif token is last:
            runs[-1].words.append(marked)
        else:
            is_listed = mention.sort not in ("address", "smith", "ohio") and not mention.word
            meant, use = [False], use_of(mention.kind)
            with suppress(UnclearError):
                meant = _meant(names.referent(mention), entries)
            is_linked = any(meant) and COORDINATORS.isdisjoint(one.text for one in split_words(mention.text))
            if is_linked:
                rows.append(Row(phrase_in(aligned.text, mention.start, mention.end, finder), use, meant))
            runs.append(Run([marked], use, is_listed, len(rows) - 1 if is_linked else None))
        last = token
    return runs


class NameSwapper:
    """Puts the names of other catalogues in a question's, so that names are found by where they stand."""

    def __init__(self, catalogues: list[Links], random: Random) -> None:
        self.random, self.others = random, defaultdict(list)
        for links in catalogues:
            for phrase, use in zip(links.phrases, links.uses.tolist(), strict=True):
                self.others[use].append(phrase)

    def marked(self, runs: list[Run], share: float) -> Marked:
        question = Marked([], [], {})
        for run in runs:
            words = run.words
            if run.is_swappable and self.random.random() < share:
                other = self.random.choice(self.others[run.use])
                words = marked_words(other.text, other.found)[1]
            elif run.row is not None:
                question.rows[run.row] = slice(len(question.words), len(question.words) + len(words))
            question.words.extend(words)
            if run.use is None or run.use == NO_LABEL:
                question.labels.append(run.use or 0)
            else:
                question.labels.extend([1 + 2 * run.use] + [2 + 2 * run.use] * (len(words) - 1))
        return question
