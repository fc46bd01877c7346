"""A second network, which sets a question beside a reading's words and says whether they ask the same."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import torch
from torch import Tensor, nn

from geovec.query.catalogue import Catalogue
from geovec.query.reader.mentions.words import split_words
from geovec.query.reader.network.base import BaseEncoder
from geovec.query.reader.network.pieces import MAX_PIECES, Splitter, padded
from geovec.query.results.description import describe
from geovec.query.schema import Query

LAYERS, RANK = 4, 32
COUNTS_AND_QUOTES = re.compile(r" \[[^\]]* in all\]|[“”]")


class Pair(NamedTuple):
    """A mark says which side a piece is on, and whether the other side has its word too."""

    ids: list[int]
    marks: list[int]


class Checker(nn.Module):
    def __init__(self, base: Path, splitter: Splitter) -> None:
        super().__init__()
        self.splitter = splitter
        self.encoder = BaseEncoder(base, LAYERS, RANK, kinds=4)
        self.faults = nn.Linear(self.encoder.width, 1)

    def pair(self, question: str, query: Query, catalogue: Catalogue) -> Pair:
        sides = [split_words(question), split_words(COUNTS_AND_QUOTES.sub("", describe(query, catalogue)))]
        stems = [{word.stem for word in side} for side in sides]
        pair = Pair([], [])
        for at, side in enumerate(sides):
            pieces = [(piece, word.stem in stems[1 - at]) for word in side for piece in self.splitter.split(word.text)]
            for piece, is_shared in [(self.splitter.start, False), *pieces][: MAX_PIECES // 2]:
                pair.ids.append(piece)
                pair.marks.append(2 * at + is_shared)
        return pair

    def forward(self, pairs: Sequence[Pair]) -> Tensor:
        """The logit [pair] that the reading is right. One faulty word is enough, so the worst word decides."""
        ids, marks = (padded(list(rows)) for rows in zip(*pairs, strict=True))
        faults = self.faults(self.encoder(ids, self.encoder.kinds(marks), ids != 0))[..., 0].float()
        return -faults.masked_fill(ids == 0, -torch.inf).logsumexp(dim=1) + 3

    @torch.inference_mode()
    def agreement(self, question: str, query: Query, catalogue: Catalogue) -> float:
        return float(self([self.pair(question, query, catalogue)]).sigmoid())
