"""Corrects and adds to the finder's names, with the network that links words to a catalogue."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import torch
from cachetools import LRUCache
from torch import Tensor

from geovec.query.reader.linking.entries import Entry, entries_of
from geovec.query.reader.linking.network import USES, MarkedWord, NameNetwork
from geovec.query.reader.linking.spelling import Phrase, clues
from geovec.query.reader.mentions.finder import Finder
from geovec.query.reader.mentions.joining import kind_of
from geovec.query.reader.mentions.mention import BINDING, Kind, Mention
from geovec.query.reader.mentions.names import Fit, Referent, identifier_stems
from geovec.query.reader.mentions.vocabulary import RESERVED
from geovec.query.reader.mentions.words import Word, name_stems, split_words, stem

KEPT_VECTORS = 20_000
LEAST_ODDS = 0.04
LIKELY = 0.35
MAX_LINKS = 3


class Link(NamedTuple):
    odds: float
    referent: Referent


class Span(NamedTuple):
    start: int
    end: int
    uses: Tensor  # [USES]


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
        spans = [span for span in self._spans(text, found) if not _is_settled(span, text, found, finder)]
        phrases = [Phrase(text[span.start : span.end], finder.find(text[span.start : span.end])) for span in spans]
        entries = entries_of(finder.catalogue) if spans else []
        if not entries:
            return found
        links = self.links(phrases, torch.stack([span.uses for span in spans]), entries)
        for span, linked in zip(spans, links, strict=True):
            found = _with_link(found, span, linked, text, finder)
        return found

    def _spans(self, text: str, found: list[Mention]) -> Iterator[Span]:
        words, marked = marked_words(text, found)
        labels = self.network.label_words([marked])[0].softmax(dim=1)
        named = labels[:, 1:].unflatten(1, (len(USES), 2))  # [word, use, first or later]
        runs: list[list[int]] = []
        for at in (labels[:, 0] < 0.5).nonzero()[:, 0].tolist():
            if runs and runs[-1][-1] == at - 1 and named[at].sum(dim=0).argmax():
                runs[-1].append(at)
            else:
                runs.append([at])
        for run in runs:
            uses = named[run].sum(dim=(0, 2))
            yield Span(words[run[0]].start, words[run[-1]].end, uses / uses.sum())

    def links(self, phrases: list[Phrase], uses: Tensor, entries: list[Entry]) -> list[list[Link]]:
        """For each phrase, what it may name, the likeliest first. The odds that are left over are those of nothing."""
        said = {stem(word) for phrase in phrases for word in phrase.words}
        entries = [one for one in entries if not one.is_one_of_many or not said.isdisjoint(map(stem, one.words))]
        if new := [entry for entry in entries if entry not in self._vectors]:
            self._vectors.update(zip(new, self.network.embed_entries(new), strict=True))
        groups = group_numbers(entries)
        matches, members = self.network.score(
            self.network.embed([phrase.words for phrase in phrases], [0] * len(phrases)),
            uses,
            torch.stack([self._vectors[entry] for entry in entries]),
            torch.tensor([entry.sort for entry in entries]),
            torch.from_numpy(clues(phrases, entries)),
            groups,
            torch.ones(len(phrases), len(entries), dtype=torch.bool),
        )
        odds = torch.cat([matches, torch.zeros(len(phrases), 1)], dim=1).softmax(dim=1)[:, :-1]
        return [_ranked(*row, entries, groups) for row in zip(odds, members.sigmoid(), strict=True)]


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


def _overlapping(span: Span, found: list[Mention]) -> list[Mention]:
    return [one for one in found if one.start < span.end and span.start < one.end]


def _is_settled(span: Span, text: str, found: list[Mention], finder: Finder) -> bool:
    """Whether the finder's reading stands: it matched the data's own rows or the user's own term, or an exact name."""
    over = _overlapping(span, found)
    named = [one for one in over if one.kind in BINDING]
    if not named:
        return RESERVED.issuperset(name_stems(text[span.start : span.end]))
    if len(named) > 1 or not named[0].referents or named[0].quantity:
        return any(one.kind in (Kind.LETTER, Kind.LENGTH, Kind.AREA) for one in named) and len(over) == 1
    (mention,), referent = named, named[0].referents[0]
    field = finder.catalogue.field(referent.layer, referent.field or "")
    if referent.fit <= Fit.TERM or referent.ids:
        return True
    if not (mention.start <= span.start and span.end <= mention.end):
        return False
    is_searched = bool(field and field.like and referent.values)
    is_spelt_out = not referent.values and name_stems(mention.text) == identifier_stems(
        referent.field or referent.layer
    )
    is_alone = sum(one.fit < Fit.CUED for one in mention.referents) == 1
    joins_more = (mention.start, mention.end) != (span.start, span.end) and len(referent.values) > 1
    return is_searched or bool(mention.word) or (is_spelt_out and is_alone) or joins_more


def _with_link(found: list[Mention], span: Span, links: list[Link], text: str, finder: Finder) -> list[Mention]:
    over = _overlapping(span, found)
    if not over:
        return found
    whole = over[0] if len(over) == 1 and over[0].kind in BINDING and over[0].referents else None
    if whole and links and _is_same(whole.referents[0], links[0].referent) and links[0].odds > LIKELY:
        new = [replace(whole, referents=whole.referents[:1])]
    elif links and sum(link.odds for link in links) > LIKELY:
        kinds = [kind_of((link.referent,), finder.catalogue) for link in links]
        is_field = [kind in (Kind.NUMBER_FIELD, Kind.TEXT_FIELD) for kind in kinds]
        alike = [link for link, each in zip(links, is_field, strict=True) if each == is_field[0]]
        start, end = (whole.start, whole.end) if whole else (span.start, span.end)
        referents, odds = tuple(link.referent for link in alike), tuple(link.odds for link in alike)
        linked = finder.described(Mention(kinds[0], text[start:end], start, end, referents=referents, odds=odds))
        new = [*_words(text, over[0].start, start), linked, *_words(text, end, over[-1].end)]
    elif whole or any(one.quantity or one.letters for one in over):
        return found
    else:
        new = _words(
            text, over[0].start, over[-1].end
        )  # A part of an unknown name is no name: "fire" in "fire hydrant".
    first = found.index(over[0])
    return [*found[:first], *new, *found[first + len(over) :]]


def _is_same(one: Referent, other: Referent) -> bool:
    return (one.layer, one.field, set(one.values)) == (other.layer, other.field, set(other.values))


def _words(text: str, start: int, end: int) -> list[Mention]:
    return [
        Mention(Kind.WORD, word.text, start + word.start, start + word.end) for word in split_words(text[start:end])
    ]
