"""A question's words and placeholders as the base's word pieces."""

from collections.abc import Container
from enum import IntEnum
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from tokenizers import Tokenizer

from geovec.query.reader.mentions.mention import Kind, Mention
from geovec.query.reader.mentions.names import Fit
from geovec.query.reader.mentions.words import name_words

MAX_PIECES = 512  # The base has no more positions.
MAX_PIECES_PER_WORD = 4
MAX_PIECES_PER_NAME = 5
WORDED = {Kind.LAYER, Kind.VALUE, Kind.NUMBER_FIELD, Kind.TEXT_FIELD, Kind.LOOK}


class Match(IntEnum):
    """How the words of a name match what the finder proposes for them."""

    NONE = 0
    LISTED = 1
    GUESSED = 2


class Pieces(NamedTuple):
    """A question as the base reads it. `firsts` holds the position of each mention's first piece."""

    ids: list[int]
    kinds: list[int]
    matches: list[int]
    firsts: list[int]


class Splitter:
    """With `reads_names`, a name's own words follow its placeholder, so that the network can reject it."""

    def __init__(self, base: Path, reads_names: bool) -> None:
        tokenizer = Tokenizer.from_file(str(base / "tokenizer.json"))
        self.vocabulary: dict[str, int] = tokenizer.get_vocab()
        self.reads_names = reads_names
        self.split = lru_cache(1 << 16)(
            lambda word: [piece.id for piece in tokenizer.model.tokenize(word)][:MAX_PIECES_PER_WORD]
        )

    def __call__(self, mentions: list[Mention], hidden: Container[int] = ()) -> Pieces:
        """The names at the `hidden` places go without their words."""
        pieces = Pieces([self.vocabulary["[CLS]"]], [Kind.WORD], [Match.NONE], [])
        for at, mention in enumerate(mentions):
            ids, words = self.split((self.reads_names and mention.sort) or mention.shown), []
            if self.reads_names and mention.kind in WORDED and (at not in hidden or mention.word):
                words = [piece for word in name_words(mention.text) for piece in self.split(word)][:MAX_PIECES_PER_NAME]
            is_guess = bool(mention.referents) and mention.referents[0].fit == Fit.GUESS
            pieces.firsts.append(len(pieces.ids))
            pieces.ids.extend(ids + words)
            pieces.kinds.extend([mention.kind] + [Kind.WORD] * (len(ids) + len(words) - 1))
            pieces.matches.extend([Match.NONE] * len(ids) + [Match.GUESSED if is_guess else Match.LISTED] * len(words))
        return pieces
