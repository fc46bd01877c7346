"""Corrects and adds to the finder's names, with the network that links words to a catalogue."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import compress

import torch
from cachetools import LRUCache
from torch import Tensor

from geovec.query.reader.linking.entries import Entry, entries_of
from geovec.query.reader.linking.merging import Link, is_settled, with_links
from geovec.query.reader.linking.network import MarkedWord, NameNetwork
from geovec.query.reader.linking.spans import likely_spans
from geovec.query.reader.linking.spelling import Phrase, clues, phrase_in
from geovec.query.reader.mentions.finder import Finder
from geovec.query.reader.mentions.mention import Kind, Mention
from geovec.query.reader.mentions.names import Fit, Referent
from geovec.query.reader.mentions.words import Word, split_words, stem

KEPT_VECTORS = 20_000
LEAST_ODDS = 0.04
TEMPERATURE = 1.4  # It is surer on catalogues that it was trained on than it should be on others.
MAX_LINKS = 3


def marked_words(text: str, mentions: Sequence[Mention]) -> tuple[list[Word], list[MarkedWord]]:
    words, marked = split_words(text), []
    for word in words:
        holder = next((one for one in mentions if one.start <= word.start < one.end), None)
        is_mended = holder and holder.kind == Kind.WORD and (holder.start, holder.end) == (word.start, word.end)
        kind, starts = (holder.kind, holder.start == word.start) if holder else (Kind.WORD, True)
        marked.append(MarkedWord(holder.text if holder and is_mended else word.text, kind, starts))
    return words, marked


def group_numbers(entries: Sequence[Entry]) -> Tensor:
    numbers: dict[object, int] = {}
    return torch.tensor([numbers.setdefault(entry.group, len(numbers)) for entry in entries])


class Linker:
    def __init__(self, network: NameNetwork) -> None:
        self.network = network.eval()
        self._vectors: LRUCache[Entry, Tensor] = LRUCache(KEPT_VECTORS)

    @torch.inference_mode()
    def mentions(self, text: str, found: list[Mention], finder: Finder) -> list[Mention]:
        words, marked = marked_words(text, found)
        (states,) = self.network.read([marked])
        labels = self.network.spans(states).softmax(dim=1)
        likely = likely_spans(words, labels)
        settled = [is_settled(span, text, found, finder.catalogue) for span in likely]
        spans = [span for span, stands in zip(likely, settled, strict=True) if not stands]
        if spans and (entries := entries_of(finder.catalogue)):
            phrases = [phrase_in(text, span.start, span.end, finder) for span in spans]
            settings = torch.stack([states[span.words].mean(dim=0) for span in spans])
            links = self.links(phrases, settings, torch.stack([span.uses for span in spans]), entries)
            kept = list(compress(likely, settled))
            found = with_links(found, list(zip(spans, links, strict=True)), kept, text, finder)
        as_names = {word.start: 1 - odds for word, odds in zip(words, labels[:, 0].tolist(), strict=True)}
        return [one if one.kind else replace(one, as_name=as_names.get(one.start, 0)) for one in found]

    def links(self, phrases: list[Phrase], settings: Tensor, uses: Tensor, entries: list[Entry]) -> list[list[Link]]:
        """For each phrase, what it may name, the likeliest first. The odds that are left over are those of nothing."""
        said = {stem(word) for phrase in phrases for word in phrase.words}
        entries = [one for one in entries if not one.is_one_of_many or not said.isdisjoint(map(stem, one.words))]
        if new := [entry for entry in entries if entry not in self._vectors]:
            self._vectors.update(zip(new, self.network.embed_entries(new), strict=True))
        groups = group_numbers(entries)
        matches, members = self.network.score(
            self.network.embed_phrases(phrases, settings),
            uses,
            torch.stack([self._vectors[entry] for entry in entries]),
            torch.tensor([entry.sort for entry in entries]),
            torch.from_numpy(clues(phrases, entries)),
            groups,
            torch.ones(len(phrases), len(entries), dtype=torch.bool),
        )
        odds = torch.cat([matches / TEMPERATURE, torch.zeros(len(phrases), 1)], dim=1).softmax(dim=1)[:, :-1]
        return [_ranked(*row, entries, groups) for row in zip(odds, (members / TEMPERATURE).sigmoid(), strict=True)]


def _ranked(odds: Tensor, members: Tensor, entries: list[Entry], groups: Tensor) -> list[Link]:
    links = []
    of_groups = torch.zeros(int(groups.max()) + 1).index_add_(0, groups, odds)
    for group in (of_groups >= LEAST_ODDS).nonzero()[:, 0].tolist():
        places, whole = (groups == group).nonzero()[:, 0].tolist(), float(of_groups[group])
        best = max(places, key=lambda at: float(odds[at]))
        layer, field, is_value = entries[best].group
        if not is_value:
            links.append(Link(whole, Referent(Fit.GUESS, layer, field)))
            continue
        # The values most likely meant, and then the same with each doubtful one put in or left out.
        sureness = {at: max(float(members[at]), 1 - float(members[at])) for at in places}
        meant = {at for at in places if members[at] > 0.5} or {best}
        doubtful = sorted(places, key=sureness.__getitem__)[: MAX_LINKS - 1]
        for chosen in filter(None, (meant, *(meant ^ {at} for at in doubtful))):
            share = torch.tensor([members[at] if at in chosen else 1 - members[at] for at in places]).prod()
            values = tuple(entries[at].value or "" for at in sorted(chosen))
            links.append(Link(whole * float(share), Referent(Fit.GUESS, layer, field, values)))
    return sorted((link for link in links if link.odds >= LEAST_ODDS), key=lambda link: -link.odds)[:MAX_LINKS]
