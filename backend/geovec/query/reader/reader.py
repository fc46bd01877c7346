"""The reader: it finds the mentions, lets the network read the rest, and refuses any reading that leaves a part out."""

import os
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import torch
from pydantic import ValidationError

from geovec.query.askback import AskBack, UnclearError
from geovec.query.catalogue import Catalogue
from geovec.query.reader.building.builder import build
from geovec.query.reader.building.parts import Parts
from geovec.query.reader.building.resolver import Resolver
from geovec.query.reader.coverage import Tagged, first_dropped, idle_unit
from geovec.query.reader.mentions.finder import Finder
from geovec.query.reader.mentions.mention import Kind, Mention
from geovec.query.reader.mentions.words import Speller, tidy
from geovec.query.reader.network.base import fetch_base
from geovec.query.reader.network.beam_search import Program, search
from geovec.query.reader.network.grammar import Step, parse
from geovec.query.reader.network.pieces import Splitter
from geovec.query.reader.network.weights import DESCRIPTION_FILE, SHIPPED, Weights
from geovec.query.reader.pictures import Wording, going_on_from, with_pictures
from geovec.query.reader.refusals import NOT_UNDERSTOOD, left_over, refusal
from geovec.query.schema import Query

FOLDER_VARIABLE = "GEOVEC_READER"
MAX_WORDS = 100
MIN_CONFIDENCE = 0.75
MAX_DOUBT = 0.5
MAX_DOUBT_OF_NEW_WORD = 0.25


class Reader:
    def __init__(self, weights: Weights, splitter: Splitter) -> None:
        self.network = weights.network.eval()
        self.splitter = splitter
        self.speller = Speller(weights.description.lexicon, splitter.vocabulary)

    @classmethod
    def load(cls, folder: Path | None = None, checkpoint: Path | None = None) -> "Reader":
        """The reader in `folder`, else the one that `checkpoint` holds, else GEOVEC_READER's, else the shipped one."""
        base = fetch_base()
        if folder is None and checkpoint and (checkpoint / DESCRIPTION_FILE).exists():
            folder = checkpoint
        weights = Weights.load(folder or Path(os.environ.get(FOLDER_VARIABLE) or SHIPPED), base)
        return cls(weights, Splitter(base, weights.network.size.reads_names))

    def read(self, question: str, catalogue: Catalogue, previous: Query | None = None) -> Query | AskBack:
        text = tidy(question)
        mentions = Finder(catalogue, self.speller).find(text)
        if not 0 < len(mentions) <= MAX_WORDS:
            return AskBack(text=f"Ask one question of at most {MAX_WORDS} words.")
        previous = going_on_from(previous)
        reading = self._measurable(Resolver(text, mentions, catalogue), previous)
        return with_pictures(reading, question, Wording(text, mentions), catalogue, previous is not None)

    def _measurable(self, names: Resolver, previous: Query | None) -> Query | AskBack:
        tagged, programs = self.interpret(names.mentions)
        if declined := self._declined(tagged, names):
            return declined
        # Programs that differ only in form, such as in the order of two symbols, pool their probability.
        readings: dict[Query | AskBack, float] = defaultdict(float)
        for probability, steps in programs:
            readings[_reading(steps, tagged, Parts(names, previous))] += probability
        best = max(readings, key=readings.__getitem__, default=NOT_UNDERSTOOD)
        return best if isinstance(best, AskBack) or readings[best] >= MIN_CONFIDENCE else NOT_UNDERSTOOD

    @torch.inference_mode()
    def interpret(self, mentions: list[Mention]) -> tuple[list[Tagged], list[Program]]:
        """The network's own view, before any check."""
        pieces = self.splitter(mentions)
        encoded = self.network.encode([pieces])
        tagged = [
            Tagged(mention, aside, sum(causes), self.network.inventory.tags[2 + causes.index(max(causes))])
            for mention, (_, aside, *causes) in zip(
                mentions, encoded.tags[0, pieces.firsts].softmax(-1).tolist(), strict=True
            )
        ]
        return tagged, search(self.network, encoded, pieces)

    def _declined(self, tagged: list[Tagged], names: Resolver) -> AskBack | None:
        def is_doubted(word: Tagged) -> bool:
            is_new = word.mention.kind == Kind.WORD and word.mention.text not in self.speller.lexicon
            return word.doubt > (MAX_DOUBT_OF_NEW_WORD if is_new else MAX_DOUBT)

        doubted = [at for at, word in enumerate(tagged) if is_doubted(word)]
        if not doubted:
            return None
        first = last = doubted[0]
        while last + 1 in doubted:
            last += 1
        if tagged[first].cause == "missing" and last + 1 < len(tagged) and tagged[last + 1].mention.kind == Kind.LAYER:
            last += 1  # "Fire" in "fire station".
        start, end = tagged[first].mention.start, tagged[last].mention.end
        words = replace(tagged[first].mention, text=names.question[start:end], end=end)
        return refusal(max(tagged[first : last + 1], key=lambda word: word.doubt).cause, words, names)


def _reading(steps: tuple[Step, ...], tagged: list[Tagged], parts: Parts) -> Query | AskBack:
    if "unknown" in steps:
        suspect = max(tagged, key=lambda word: word.doubt)
        return refusal(suspect.cause, suspect.mention, parts.names) if suspect.doubt > 0.05 else NOT_UNDERSTOOD
    if dropped := first_dropped(steps, tagged):
        return left_over(dropped)
    try:
        query = build(parse(steps, parts.names.mentions), parts)
    except UnclearError as error:
        return error.ask_back
    except ValidationError:
        return NOT_UNDERSTOOD  # The grammar allows a little more than the query does, such as an empty list.
    unit = idle_unit(query, parts.names.mentions) if isinstance(query, Query) else None
    return left_over(unit) if unit else query
