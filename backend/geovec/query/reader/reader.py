"""The reader: it finds the names, lets the network read the rest, and refuses any reading that leaves a part out."""

import os
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import torch
from safetensors.torch import load_file

from geovec.query.askback import AskBack, Choice
from geovec.query.catalogue import Catalogue
from geovec.query.checking import check
from geovec.query.reader import asking_back
from geovec.query.reader.checker import Checker
from geovec.query.reader.clauses import read_apart, talk_in
from geovec.query.reader.confidence import confidence, is_plain, signs_of
from geovec.query.reader.coverage import Tagged
from geovec.query.reader.language import is_foreign
from geovec.query.reader.linking.linker import Linker
from geovec.query.reader.linking.network import NameNetwork
from geovec.query.reader.mentions.finder import Finder
from geovec.query.reader.mentions.mention import Kind, Mention, words_in
from geovec.query.reader.mentions.words import Speller, tidy
from geovec.query.reader.network.base import fetch_base
from geovec.query.reader.network.beam_search import Program, search
from geovec.query.reader.network.grammar import CAUSES
from geovec.query.reader.network.parser import Encoded
from geovec.query.reader.network.pieces import MAX_PIECES, Pieces, Splitter
from geovec.query.reader.network.weights import (
    CHECKER_FILE,
    DESCRIPTION_FILE,
    LINKER_FILE,
    SHIPPED,
    Weights,
    shipped_words,
)
from geovec.query.reader.pictures import Wording, going_on_from, with_pictures
from geovec.query.reader.readings import Reading, Readings
from geovec.query.reader.refusals import ENGLISH_ONLY, NOT_UNDERSTOOD
from geovec.query.schema import Query

FOLDER_VARIABLE = "GEOVEC_READER"
MAX_WORDS = 250
SURELY_WRONG = 0.02
SURE_LINK = 0.8
LIKELY = 0.8
MAX_MENTIONS = 400
TOO_LONG = AskBack(text=f"Ask one question of at most {MAX_WORDS} words.")


@dataclass(frozen=True)
class Settings:
    """The limits were set on the development questions. A part is switched off only to measure what it buys."""

    min_confidence: float = 0.88
    max_doubt: float = 0.5
    links: bool = True
    clauses: bool = True
    checks: bool = True
    checker: bool = True


class Reader:
    def __init__(self, weights: Weights, base: Path) -> None:
        self.network = weights.network.eval()
        self.splitter = Splitter(base, self.network.size.reads_names)
        self.speller = Speller(weights.description.lexicon, self.splitter.vocabulary)
        self.base, self.settings, self.confidence = base, Settings(), confidence

    @cached_property
    def linker(self) -> Linker:
        network = NameNetwork(self.base, self.splitter)
        network.load_state_dict(load_file(SHIPPED / LINKER_FILE))
        return Linker(network)

    @cached_property
    def checker(self) -> Checker:
        checker = Checker(self.base, self.splitter).eval()
        checker.load_state_dict(load_file(SHIPPED / CHECKER_FILE))
        return checker

    @classmethod
    def load(cls, folder: Path | None = None, checkpoint: Path | None = None) -> "Reader":
        """The reader in `folder`, else the one that `checkpoint` holds, else GEOVEC_READER's, else the shipped one."""
        base = fetch_base()
        if folder is None and checkpoint and (checkpoint / DESCRIPTION_FILE).exists():
            folder = checkpoint
        return cls(Weights.load(folder or Path(os.environ.get(FOLDER_VARIABLE) or SHIPPED), base), base)

    def read(self, question: str, catalogue: Catalogue, previous: Query | None = None) -> Query | AskBack:
        finder, previous = Finder(catalogue, self.speller), going_on_from(previous)
        reading = self._read(question, finder, previous)
        if isinstance(reading, AskBack):
            working = (one for one in reading.choices if self._works(one, reading, finder, previous))
            return reading.model_copy(update={"choices": tuple(working)})
        return reading

    def is_at_odds(self, question: str, query: Query, catalogue: Catalogue) -> bool:
        """Whether the checker is sure that a reading from elsewhere is not what an English question asks."""
        return self.checker.agreement(tidy(question), query, catalogue) < SURELY_WRONG

    def mentions(self, text: str, finder: Finder) -> list[Mention]:
        return self._linked(text, finder.find(text), finder)

    def _linked(self, text: str, found: list[Mention], finder: Finder) -> list[Mention]:
        """A reader that cannot reject a name gets only those that the finder is sure of."""
        links = self.settings.links and self.network.size.reads_names and 0 < len(found) <= MAX_MENTIONS
        return self.linker.mentions(text, found, finder) if links else found

    @torch.inference_mode()
    def interpret(self, mentions: list[Mention]) -> tuple[list[Tagged], list[Program]]:
        """The network's own view, before any check."""
        tagged, encoded, pieces = self._tag(mentions)
        return tagged, search(self.network, encoded, pieces)

    def _read(self, question: str, finder: Finder, previous: Query | None) -> Query | AskBack:
        text = tidy(question)
        if not 0 < len(text.split()) <= MAX_WORDS:
            return TOO_LONG
        found = finder.find(text)
        mentions = self._linked(text, found, finder)
        if not mentions or len(self.splitter(mentions).ids) > MAX_PIECES:
            return TOO_LONG
        if self.settings.checks and is_foreign(text, mentions):
            return ENGLISH_ONLY
        talk = self._talk(mentions)
        left_out = {mention for stretch in talk for mention in stretch}
        asked = [mention for mention in mentions if mention not in left_out]
        reading = self._measurable(text, asked, finder.catalogue, previous) if asked else NOT_UNDERSTOOD
        if isinstance(reading, AskBack) and (plain := _without_guesses(asked, text, reading)) != asked:
            again = self._measurable(text, plain, finder.catalogue, previous)
            reading = again if isinstance(again, Query) else reading
        reading = with_pictures(reading, question, Wording(text, found), finder.catalogue, previous is not None)
        ignored = (text[stretch[0].start : stretch[-1].end].strip(" ,;:-") for stretch in talk if asked)
        return reading.model_copy(update={"ignored": tuple(filter(None, ignored))})

    def _talk(self, mentions: list[Mention]) -> list[list[Mention]]:
        return talk_in(self._tag(mentions)[0]) if self.settings.clauses and self.network.size.reads_names else []

    def _measurable(
        self, text: str, mentions: list[Mention], catalogue: Catalogue, previous: Query | None
    ) -> Query | AskBack:
        tagged, programs = self.interpret(mentions)
        source = Readings(text, tagged, catalogue, previous, self.settings.checks)
        readings = source.of(programs)
        if self.settings.clauses and not _is_likely(readings) and (apart := read_apart(mentions, self._best)):
            readings = max(readings, source.of([apart]), key=_is_likely)
        if doubted := [word.mention for word in tagged if word.doubt > self.settings.max_doubt]:
            return asking_back.about_words(doubted, readings, source)
        if not readings:
            return NOT_UNDERSTOOD
        best = readings[0]
        if best.unread:
            return asking_back.about_words(list(best.unread), readings, source)
        if isinstance(best.result, AskBack):
            is_meant = bool(best.result.text) and best.probability > sum(
                one.probability for one in readings[1:] if not one.drops_a_word
            )
        else:
            signs = signs_of(readings, tagged, self._agreement(best, mentions, catalogue))
            is_meant = self.confidence(signs) >= self.settings.min_confidence or is_plain(signs, tagged)
        return best.result if is_meant else asking_back.between_readings(readings, source)

    def _agreement(self, reading: Reading, mentions: list[Mention], catalogue: Catalogue) -> float | None:
        """The checker has no sight of an earlier answer, nor of the words that an office taught its own reader."""
        query = reading.result
        is_taught = any(one.text in self.speller.lexicon and one.text not in shipped_words() for one in mentions)
        if not self.settings.checker or not isinstance(query, Query) or reading.follows or is_taught:
            return None
        if check(query, catalogue):
            return None
        return self.checker.agreement(" ".join(map(_as_stored, mentions)), query, catalogue)

    def _best(self, mentions: list[Mention]) -> Program | None:
        return next(iter(self.interpret(mentions)[1]), None)

    @torch.inference_mode()
    def _tag(self, mentions: list[Mention]) -> tuple[list[Tagged], Encoded, Pieces]:
        pieces = self.splitter(mentions)
        encoded = self.network.encode([pieces])
        tagged = []
        for mention, row in zip(mentions, encoded.tags[0, pieces.firsts].softmax(-1).tolist(), strict=True):
            odds = dict(zip(self.network.inventory.tags, row, strict=True))
            causes = {cause: odds[cause] for cause in CAUSES if cause in odds}
            cause = max(causes, key=causes.__getitem__)
            tagged.append(Tagged(mention, odds["aside"], odds.get("idle", 0), sum(causes.values()), cause))
        return tagged, encoded, pieces

    def _works(self, choice: Choice, asked: AskBack, finder: Finder, previous: Query | None) -> bool:
        """Whether it leads to an answer, or to another ask-back that has a way on."""
        reading = choice.query or self._read(choice.question or "", finder, previous)
        after = check(reading, finder.catalogue) if isinstance(reading, Query) else reading
        return after is None or (after.text != asked.text and bool(after.choices))


def _is_likely(readings: list[Reading]) -> bool:
    return any(one.probability >= LIKELY and not one.unread and isinstance(one.result, Query) for one in readings[:1])


def _as_stored(mention: Mention) -> str:
    """The checker judges how names are used, and not what they were linked to."""
    values = mention.referents[0].values if mention.kind == Kind.VALUE else ()
    return values[0].strip("*& ") if len(values) == 1 else mention.text


def _without_guesses(mentions: list[Mention], text: str, asked: AskBack) -> list[Mention]:
    """A link that is doubtful, or that the network had no use for, may be only everyday words."""

    def is_guess(mention: Mention) -> bool:
        return bool(mention.odds) and (sum(mention.odds) < SURE_LINK or mention.text in asked.unread)

    return [each for one in mentions for each in (words_in(text, one.start, one.end) if is_guess(one) else [one])]
