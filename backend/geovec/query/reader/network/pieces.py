"""A question's words and placeholders as the base's word pieces."""

from collections.abc import Container
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import torch
from tokenizers import Tokenizer
from torch import Tensor

from geovec.query.reader.mentions.mention import Kind, Mention
from geovec.query.reader.mentions.words import name_words

MAX_PIECES = 512  # The base has no more positions.
MAX_PIECES_PER_WORD = 4
MAX_PIECES_PER_NAME = 5
HOMES = 5
WORDED = {Kind.LAYER, Kind.VALUE, Kind.NUMBER_FIELD, Kind.TEXT_FIELD, Kind.LOOK}


class Pieces(NamedTuple):
    """A question as the base reads it. `firsts` holds the position of each mention's first piece.

    `in_names` is 1 for a name's own words. `homes` numbers the layers that are named, so that the network can tell
    which field goes with which layer. The parcels are 0.
    """

    ids: list[int]
    kinds: list[int]
    in_names: list[int]
    homes: list[int]
    firsts: list[int]


def padded(rows: list[list[int]], fill: int = 0) -> Tensor:
    width = max(map(len, rows))
    return torch.tensor([row + [fill] * (width - len(row)) for row in rows])


class Splitter:
    """With `reads_names`, a name's own words follow its placeholder, so that the network can reject it."""

    def __init__(self, base: Path, reads_names: bool) -> None:
        tokenizer = Tokenizer.from_file(str(base / "tokenizer.json"))
        self.vocabulary: dict[str, int] = tokenizer.get_vocab()
        self.reads_names, self.start = reads_names, self.vocabulary["[CLS]"]
        self.split = lru_cache(1 << 16)(
            lambda word: [piece.id for piece in tokenizer.model.tokenize(word)][:MAX_PIECES_PER_WORD]
        )

    def __call__(self, mentions: list[Mention], hidden: Container[int] = ()) -> Pieces:
        """The names at the `hidden` places go without their words."""
        pieces = Pieces([self.start], [Kind.WORD], [0], [0], [])
        homes = list(dict.fromkeys(["", *(mention.home for mention in mentions)]))
        for at, mention in enumerate(mentions):
            ids, words = self.split((self.reads_names and mention.sort) or mention.shown), []
            if self.reads_names and mention.kind in WORDED and (at not in hidden or mention.word):
                words = [piece for word in name_words(mention.text) for piece in self.split(word)][:MAX_PIECES_PER_NAME]
            pieces.firsts.append(len(pieces.ids))
            pieces.ids.extend(ids + words)
            pieces.kinds.extend([mention.kind] + [Kind.WORD] * (len(ids) + len(words) - 1))
            pieces.in_names.extend([0] * len(ids) + [1] * len(words))
            home = homes.index(mention.home)
            pieces.homes.extend([home and 1 + (home - 1) % HOMES] * (len(ids) + len(words)))
        return pieces
