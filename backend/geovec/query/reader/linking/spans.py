"""The runs of words that may be names, from the network's label for each word."""

from typing import NamedTuple

from torch import Tensor

from geovec.query.reader.linking.network import USES
from geovec.query.reader.mentions.words import Word

LEAST_ODDS = 0.02
LONGEST = 7
MAX_SPANS = 60
COORDINATORS = {"or", "nor", ","}  # They part two names, each of which is linked alone.


class Span(NamedTuple):
    start: int
    end: int
    odds: float
    uses: Tensor  # [USES]
    words: slice

    def meets(self, start: int, end: int) -> bool:
        return self.start < end and start < self.end


def likely_spans(words: list[Word], labels: Tensor) -> list[Span]:
    """They overlap, so that the catalogue can settle where a name ends. `labels` is [word, label]."""
    named = labels[:, 1:].unflatten(1, (len(USES), 2))  # [word, use, first or later]
    first, later = ([*odds, 0.0] for odds in named.sum(dim=1).T.tolist())
    spans = []
    for start in range(len(words)):
        odds = first[start] + later[start] * (1 - first[start - 1] - later[start - 1])
        for last in range(start, min(start + LONGEST, len(words))):
            odds *= max(later[last], first[last] / 10) if last > start else 1
            if odds < LEAST_ODDS or words[last].text in COORDINATORS:
                break
            ends = last + 1 == len(words) or words[last + 1].text in COORDINATORS
            whole = odds if ends else odds * max(1 - later[last + 1], LEAST_ODDS)
            if whole >= LEAST_ODDS and words[start].text[-1].isalnum() and words[last].text != "-":
                uses = named[start : last + 1].sum(dim=(0, 2))
                spans.append(
                    Span(words[start].start, words[last].end, whole, uses / uses.sum(), slice(start, last + 1))
                )
    return sorted(spans, key=lambda span: -span.odds)[:MAX_SPANS]
