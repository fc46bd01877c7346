"""The network that marks where names stand in a question, and scores each against the catalogue's entries."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from geovec.query.reader.linking.entries import Entry, Sort
from geovec.query.reader.linking.spelling import CLUES, Phrase
from geovec.query.reader.mentions.mention import Kind
from geovec.query.reader.network.base import BaseEncoder
from geovec.query.reader.network.pieces import MAX_PIECES, Splitter, padded

LAYERS, RANK, VECTOR, HIDDEN = 6, 32, 128, 64
MAX_ENTRY_PIECES = 16
SETTING_SCALE = 0.05
# What a name is used as. A word's label is 0 outside names, then a pair for each of these: first word, later word.
USES = (Kind.LAYER, Kind.PLACE, Kind.VALUE, Kind.NUMBER_FIELD)


class MarkedWord(NamedTuple):
    """A word, with the kind of the finder's mention that holds it, and whether it starts that mention."""

    text: str
    kind: Kind
    starts: bool


class NameNetwork(nn.Module):
    def __init__(self, base: Path, splitter: Splitter) -> None:
        super().__init__()
        self.splitter = splitter
        self.encoder = BaseEncoder(base, LAYERS, RANK, 2 * len(Kind) + len(Sort))
        self.spans = nn.Linear(self.encoder.width, 1 + 2 * len(USES))
        self.vector = nn.Linear(self.encoder.width, VECTOR)
        self.setting = nn.Linear(self.encoder.width, VECTOR, bias=False)
        nn.init.zeros_(self.setting.weight)
        self.compare = nn.Sequential(
            nn.Linear(CLUES + 1 + len(Sort) + len(USES), HIDDEN), nn.GELU(), nn.Linear(HIDDEN, HIDDEN), nn.GELU()
        )
        self.match = nn.Linear(HIDDEN, 1)
        self.member = nn.Sequential(nn.Linear(HIDDEN + 4, HIDDEN), nn.GELU(), nn.Linear(HIDDEN, 1))

    def _encode(self, ids: list[list[int]], marks: list[list[int]]) -> tuple[Tensor, Tensor]:
        pieces, device = padded(ids), self.vector.weight.device
        present = (pieces != 0).to(device)
        return self.encoder(pieces.to(device), self.encoder.kinds(padded(marks).to(device)), present), present

    def read(self, questions: Sequence[Sequence[MarkedWord]]) -> list[Tensor]:
        """For each question, states [word, width], from which `spans` gives the logits of each word's label."""
        ids, marks, firsts = [], [], []
        for words in questions:
            split = [self.splitter.split(word.text)[: MAX_PIECES // (len(words) + 1)] for word in words]
            ids.append([self.splitter.start, *(piece for pieces in split for piece in pieces)])
            marks.append(
                [0]
                + [
                    2 * word.kind + word.starts if word.kind else 0
                    for word, pieces in zip(words, split, strict=True)
                    for _ in pieces
                ]
            )
            firsts.append(torch.tensor([1, *map(len, split)]).cumsum(0)[:-1])
        return [row[places] for row, places in zip(self._encode(ids, marks)[0], firsts, strict=True)]

    def embed_phrases(self, phrases: Sequence[Phrase], settings: Tensor) -> Tensor:
        """`settings` [phrase, width] are the mean states of their words in the question, or zero with no question."""
        alone = self.embed([phrase.words for phrase in phrases], [0] * len(phrases))
        return functional.normalize(alone + SETTING_SCALE * self.setting(settings).float(), dim=1)

    def embed(self, texts: Sequence[Sequence[str]], marks: Sequence[int]) -> Tensor:
        """Unit vectors [text, VECTOR]. Texts of like length go together, so that little work goes on padding."""
        ids = [[piece for word in words for piece in self.splitter.split(word)][:MAX_ENTRY_PIECES] for words in texts]
        order = torch.tensor([len(one) for one in ids]).argsort()
        pooled = []
        for chunk in order.split(48):
            rows = [[self.splitter.start, *ids[at]] for at in chunk]
            states, present = self._encode(rows, [[marks[at]] + [0] * len(ids[at]) for at in chunk])
            pooled.append((states * present[..., None]).sum(dim=1) / present.sum(dim=1, keepdim=True))
        return functional.normalize(self.vector(torch.cat(pooled)[order.argsort()]).float(), dim=1)

    def embed_entries(self, entries: Sequence[Entry]) -> Tensor:
        texts = [(*entry.words, *[":"] * bool(entry.context), *entry.context) for entry in entries]
        return self.embed(texts, [2 * len(Kind) + entry.sort for entry in entries])

    def score(
        self, phrases: Tensor, uses: Tensor, vectors: Tensor, sorts: Tensor, clues: Tensor, groups: Tensor, held: Tensor
    ) -> tuple[Tensor, Tensor]:
        """Logits [phrase, entry] that the entry is the best match, against 0 for none, and that it is one meant.

        `uses` is [phrase, USES], and `held` [phrase, entry] leaves entries out.
        """
        cosines = phrases @ vectors.T
        of_entry = functional.one_hot(sorts, len(Sort)).expand(len(phrases), -1, -1)
        of_phrase = uses[:, None].expand(-1, len(vectors), -1)
        hidden = self.compare(torch.cat([clues, 3 * cosines[..., None], of_entry, of_phrase], dim=2))
        matches = (self.match(hidden)[..., 0].float() + 15 * (cosines - 0.5)).masked_fill(~held, -1e4)
        # Each value is judged beside the best one of its field. [phrase, group], then [phrase, entry].
        in_group = functional.one_hot(groups).T.bool()
        best = matches.detach()[:, None].masked_fill(~in_group, -1e5).argmax(dim=2)[:, groups]
        beside = [
            (matches - matches.gather(1, best)).clamp(min=-20) / 5,
            3 * (cosines - cosines.gather(1, best)),
            (vectors @ vectors.T)[best, torch.arange(len(vectors))],
            clues[..., 0] - clues[..., 0].gather(1, best),
        ]
        return matches, self.member(torch.cat([hidden, torch.stack(beside, dim=2)], dim=2))[..., 0].float()
