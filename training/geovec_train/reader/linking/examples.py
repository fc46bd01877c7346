"""What the linker learns from: each catalogue's phrases, and questions with their names marked."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache
from random import Random
from typing import NamedTuple

import torch
from torch import Tensor

from geovec.query.catalogue import Catalogue
from geovec.query.reader.linking.entries import Entry, entries_of
from geovec.query.reader.linking.linker import marked_words
from geovec.query.reader.linking.network import USES, MarkedWord
from geovec.query.reader.linking.spans import COORDINATORS
from geovec.query.reader.linking.spelling import Phrase, clues
from geovec.query.reader.mentions.finder import Finder
from geovec.query.reader.mentions.mention import Kind
from geovec.query.reader.mentions.names import Fit
from geovec.query.reader.mentions.words import Speller, tidy
from geovec.query.reader.network.grammar import CAUSES
from geovec_train.reader.corpus.alignment import align_all
from geovec_train.reader.corpus.files import Place
from geovec_train.reader.corpus.labels import Name

NO_LABEL = -100
SWAPPED = 0.5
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


def use_of(kind: Kind | None) -> int:
    return USES.index(kind if kind in USES else Kind.NUMBER_FIELD)


def links_of(catalogue: Catalogue, names: Iterable[Name], speller: Speller) -> Links:
    entries, finder = entries_of(catalogue), Finder(catalogue, speller)
    rows = {}
    for name in names:
        referent, text = name.referent, tidy(name.words)
        named = {(referent.layer, referent.field, value) for value in referent.values or (None,)} if referent else set()
        meant = [entry[:3] in named for entry in entries]
        if text and (any(meant) or not referent):
            rows[text.lower(), use_of(name.kind)] = Phrase(text, finder.find(text)), use_of(name.kind), meant
    phrases, uses, meant_rows = zip(*rows.values(), strict=True)
    found = torch.from_numpy(clues(phrases, entries)).half()
    return Links(entries, list(phrases), torch.tensor(uses), found, torch.tensor(meant_rows))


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


def linked_names(place: Place) -> Iterator[Name]:
    for question in place.questions:
        for name in (name for part in question.parts for name in part.names):
            if name.referent and name.referent.fit == Fit.TERM and name.referent.named is None:
                yield name


def marked_questions(place: Place, speller: Speller) -> Iterator[list[Run]]:
    finder = Finder(place.catalogue, speller)
    for aligned in align_all(place.questions, finder):
        pointed = [aligned.tokens[step] for step in aligned.steps if isinstance(step, int)]
        runs: list[Run] = []
        last = None
        for word, marked in zip(*marked_words(aligned.text, finder.find(aligned.text)), strict=True):
            token = next((one for one in aligned.tokens if one.mention.start <= word.start < one.mention.end), None)
            mention = token.mention if token in pointed and token else None
            if word.text in COORDINATORS:
                token = mention = None
            if not (mention and mention.referents and mention.kind >= Kind.LAYER):
                is_unknown = (token and token.tag in CAUSES) or aligned.steps == ["unknown"]
                runs.append(Run([marked], NO_LABEL if is_unknown else None))
            elif token is last:
                runs[-1].words.append(marked)
            else:
                is_listed = mention.sort not in ("address", "smith", "ohio") and not mention.word
                runs.append(Run([marked], use_of(mention.kind), is_listed))
            last = token
        yield runs


def with_other_names(
    questions: list[list[Run]], catalogues: list[Links], random: Random
) -> Iterator[tuple[list[MarkedWord], list[int]]]:
    """An endless stream of words and their labels, with some names swapped for those of other catalogues."""
    others = defaultdict(list)
    for links in catalogues:
        for phrase, use in zip(links.phrases, links.uses.tolist(), strict=True):
            others[use].append(phrase)
    while True:
        words, labels = [], []
        for run in random.choice(questions):
            marked = run.words
            if run.is_swappable and random.random() < SWAPPED:
                marked = marked_words(*random.choice(others[run.use]))[1]
            words += marked
            if run.use is None or run.use == NO_LABEL:
                labels.append(run.use or 0)
            else:
                labels += [1 + 2 * run.use] + [2 + 2 * run.use] * (len(marked) - 1)
        yield words, labels
