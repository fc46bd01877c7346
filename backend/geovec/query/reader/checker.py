"""A second network, which sets a question beside a reading's words and says whether they ask the same."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import torch
from torch import Tensor, nn

from geovec.query.catalogue import Catalogue
from geovec.query.reader.mentions.words import Word, split_words
from geovec.query.reader.network.base import BaseEncoder
from geovec.query.reader.network.pieces import MAX_PIECES, Splitter, padded
from geovec.query.results.description import describe
from geovec.query.schema import Query

LAYERS, RANK = 4, 32
PIECES_PER_WORD = 2
RARELY = 4  # Few words are at fault, so an untrained one starts far from it.
COUNTS_AND_QUOTES = re.compile(r" \[[^\]]* in all\]|[“”]")


class Pair(NamedTuple):
    """A mark says which side a piece is on, and whether the other side has its word too.

    `words` holds each piece's word, or None where a side starts.
    """

    ids: list[int]
    marks: list[int]
    words: list[Word | None]


def words_of_reading(query: Query, catalogue: Catalogue) -> list[Word]:
    return split_words(COUNTS_AND_QUOTES.sub("", describe(query, catalogue)))


class Checker(nn.Module):
    def __init__(self, base: Path, splitter: Splitter) -> None:
        super().__init__()
        self.splitter = splitter
        self.encoder = BaseEncoder(base, LAYERS, RANK, kinds=4)
        self.faults = nn.Linear(self.encoder.width, 1)

    def pair(self, question: list[Word], reading: list[Word]) -> Pair:
        pair = Pair([], [], [])
        for at, (side, other) in enumerate([(question, reading), (reading, question)]):
            stems = {word.stem for word in other}
            pieces = [(piece, word) for word in side for piece in self.splitter.split(word.text)[:PIECES_PER_WORD]]
            for piece, word in [(self.splitter.start, None), *pieces][: MAX_PIECES // 2]:
                pair.ids.append(piece)
                pair.marks.append(2 * at + (word is not None and word.stem in stems))
                pair.words.append(word)
        return pair

    def forward(self, pairs: Sequence[Pair]) -> tuple[Tensor, Tensor]:
        """Logits that each reading is right [pair], and that each piece is at fault. One faulty word is enough."""
        ids, marks = padded([pair.ids for pair in pairs]), padded([pair.marks for pair in pairs])
        faults = self.faults(self.encoder(ids, self.encoder.kinds(marks), ids != 0))[..., 0].float() - RARELY
        return -faults.masked_fill(ids == 0, -torch.inf).logsumexp(dim=1), faults

    @torch.inference_mode()
    def agreement(self, question: str, query: Query, catalogue: Catalogue) -> float:
        return float(self([self.pair(split_words(question), words_of_reading(query, catalogue))])[0].sigmoid())
