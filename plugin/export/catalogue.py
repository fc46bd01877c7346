"""The names that a question can refer to. Ids, addresses and owners are matched here, so that their lists stay here."""

from __future__ import annotations

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Collection
from functools import cached_property
from typing import Any

from qgis.core import Qgis, QgsFeedback

from .cache import Recent
from .snapshot import Snapshot, plain

MAX_CATEGORIES = 300
MAX_MATCHES = 100
MAX_VALUE_LENGTH = 200
KINDS = {Qgis.GeometryType.Point: "point", Qgis.GeometryType.Line: "line"}


def as_text(value: Any) -> str:
    """A value spelt as the backend matches it."""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return "" if value is None else str(value).strip()


def _stems(text: str) -> set[str]:
    """Four letters of each word, without accents, so that plurals and most slips meet. Numbers stay whole."""
    bare = text if text.isascii() else re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text))
    return {word if word.isdigit() else word[:4] for word in re.findall(r"\d+|[^\W\d_]+", bare.casefold())}


class FieldSummary:
    def __init__(self, name: str, numeric: bool, values: list[Any]) -> None:
        self.name = name
        self.counts: Counter[str] = Counter()
        if not any(isinstance(value, float) and not value.is_integer() for value in values):
            self.counts.update(text for text in map(as_text, values) if 0 < len(text) <= MAX_VALUE_LENGTH)
        # A CSV stores numbers as text, but 007 is a code.
        number = re.compile(r"[-+]?(0|[1-9]\d*)?(\.\d+)?([eE][-+]?\d+)?")
        self.numeric = numeric or (bool(self.counts) and all(map(number.fullmatch, self.counts)))

    def describe(self, question: str, private: bool) -> dict[str, Any]:
        """When `private`, values that seldom repeat, as owners' names do, are listed only if the question has them."""
        repeats = 2 * len(self.counts) <= sum(self.counts.values()) if private else True
        categorical = len(self.counts) <= MAX_CATEGORIES and repeats
        listed = list(self.counts) if categorical else self._resembling(_stems(question), private)
        return {
            "name": self.name,
            "kind": "number" if self.numeric else "text",
            "values": {value: self.counts[value] for value in listed},
            "distinct": len(self.counts),
        }

    @cached_property
    def _values_by_stem(self) -> dict[str, list[str]]:
        index = defaultdict(list)
        for text in self.counts:
            for stem in _stems(text):
                index[stem].append(text)
        return index

    def _resembling(self, asked: set[str], private: bool) -> list[str]:
        """The values that share the most, and the rarest, words with the question."""
        scores: dict[str, float] = defaultdict(float)
        for sharing in (self._values_by_stem.get(stem, []) for stem in asked):
            for text in sharing if len(sharing) <= 50 * MAX_MATCHES else ():
                scores[text] += 1 / len(sharing)
        best = sorted(scores, key=lambda text: (-scores[text], len(text), text))[:MAX_MATCHES]
        if private:
            named = [text for text in best if 2 * len(_stems(text) & asked) >= len(_stems(text))]
            return [text for text in named if scores[text] == scores[named[0]]]
        return best


_summaries: Recent[tuple[int, list[FieldSummary]]] = Recent(64)


def describe_layer(
    layer: Snapshot, withheld: Collection[str], question: str, private: bool, feedback: QgsFeedback
) -> dict[str, Any]:
    """A layer's entry in the catalogue. It reads every row, so call it in the background."""
    fields = [name for name in layer.field_names if name not in withheld]
    key = layer.fingerprint(fields)
    count, summaries = _summaries.get(key) or _summarise(layer, fields, feedback)
    _summaries.put(key, (count, summaries))
    return {
        "name": layer.name,
        "kind": KINDS.get(layer.geometry_type, "polygon"),
        "count": count,
        "fields": [{**summary.describe(question, private), "name": layer.label(summary.name)} for summary in summaries],
    }


def _summarise(layer: Snapshot, names: list[str], feedback: QgsFeedback) -> tuple[int, list[FieldSummary]]:
    rows = [feature.attributes() for feature in layer.features(names, geometry=False, feedback=feedback)]
    summaries = []
    for name in names:
        index = layer.fields.indexOf(name)
        summaries.append(FieldSummary(name, layer.fields.at(index).isNumeric(), [plain(row[index]) for row in rows]))
    return len(rows), summaries
