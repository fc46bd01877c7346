"""The names that a question can refer to. Ids, addresses and owners are matched here, so that their lists stay here."""

from __future__ import annotations

import re
import threading
import unicodedata
from bisect import bisect
from collections import Counter, defaultdict
from functools import cached_property
from itertools import accumulate, islice
from typing import Any

from qgis.core import Qgis, QgsFeedback

from ..project.cache import RecentCache
from ..project.snapshot import Snapshot, plain

MAX_CATEGORIES = 300
MAX_MATCHES = 100
MAX_VALUE_LENGTH = 200
TOO_COMMON = 5000  # A word that so many values share names none of them.
CHUNK = 2000
LETTER = r"[^\W\d_]"
NUMBER = re.compile(r"[-+]?(0|[1-9]\d*)?(\.\d+)?([eE][-+]?\d+)?")  # A CSV stores numbers as text, but 007 is a code.
KINDS = {Qgis.GeometryType.Point: "point", Qgis.GeometryType.Line: "line"}


def as_text(value: Any) -> str:
    """A value spelt as the backend matches it."""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return "" if value is None else str(value).strip()


def _fold(text: str) -> str:
    """Without case or accents."""
    bare = text if text.isascii() else re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text))
    return bare.casefold()


def _words(text: str) -> list[str]:
    return re.findall(rf"\d+|{LETTER}+", _fold(text))


def _pattern(stem: str) -> re.Pattern[str]:
    """Matches the words that have this stem. It begins with the stem itself, which makes the search fast."""
    own = r"\d" if stem.isdigit() else LETTER
    end = f"(?!{own})" if stem.isdigit() or len(stem) < 4 else ""
    return re.compile(f"{stem}(?<!{own}{stem}){end}")


def _stems(text: str) -> set[str]:
    """Four letters of each word, so that plurals and most slips meet. Numbers stay whole."""
    return {word if word.isdigit() else word[:4] for word in _words(text)}


def _whole_words(text: str) -> set[str]:
    return {word.removesuffix("s") for word in _words(text) if len(word) > 1 or word.isdigit()} - {"the", "of", "and"}


class FieldSummary:
    """How many features hold each value. A field with fractions holds measurements, which are never listed."""

    def __init__(self, name: str, is_numeric: bool) -> None:
        self.name = name
        self.counts: Counter[str] = Counter()
        self._is_numeric = is_numeric
        self._fractional = False

    def add(self, values: list[Any]) -> None:
        if self._is_numeric and not self._fractional:
            self._fractional = any(isinstance(value, float) and value % 1 > 0 for value in values)
        if self._fractional:
            self.counts.clear()
        else:
            texts = [value.strip() if type(value) is str else as_text(plain(value)) for value in values]
            self.counts.update([text for text in texts if 0 < len(text) <= MAX_VALUE_LENGTH])

    @cached_property
    def numeric(self) -> bool:
        return self._is_numeric or (bool(self.counts) and all(NUMBER.fullmatch(text) for text in self.counts))

    def describe(self, question: str, private: bool) -> dict[str, Any]:
        """When `private`, values that seldom repeat, as owners' names do, must share a word with the question."""
        repeats = 2 * len(self.counts) <= sum(self.counts.values()) if private else True
        categorical = len(self.counts) <= MAX_CATEGORIES and repeats
        listed = list(self.counts) if categorical else self._resembling(_stems(question))
        if private and not categorical:
            listed = [value for value in listed if _whole_words(value) & _whole_words(question)]
        return {
            "name": self.name,
            "kind": "number" if self.numeric else "text",
            "values": {value: self.counts[value] for value in listed},
            "distinct": len(self.counts),
        }

    @cached_property
    def _folded(self) -> tuple[list[str], list[int], str]:
        """The values, where each ends in one long text, and that text. Searching it beats building an index."""
        values = list(self.counts)
        folded = [_fold(value) for value in values]
        return values, list(accumulate(len(text) + 1 for text in folded)), "\n".join(folded)

    def _resembling(self, asked: set[str]) -> list[str]:
        """The values that share the most, and the rarest, words with the question."""
        values, ends, text = self._folded
        scores: dict[str, float] = defaultdict(float)
        for stem in asked:
            found = list(islice(_pattern(stem).finditer(text), TOO_COMMON + 1))
            sharing = {values[bisect(ends, match.start())] for match in found} if len(found) <= TOO_COMMON else set()
            for value in sharing:
                scores[value] += 1 / len(sharing)
        return sorted(scores, key=lambda value: (-scores[value], len(value), value))[:MAX_MATCHES]


_summaries: RecentCache[tuple[int, list[FieldSummary]]] = RecentCache(64)
_summarising = threading.Lock()  # A question waits for a reading that is under way, and does not begin another.


def describe_layer(
    layer: Snapshot, fields: list[str], question: str, private: bool, feedback: QgsFeedback
) -> dict[str, Any]:
    """A layer's entry in the catalogue. It reads every row, so call it in the background."""
    count, summaries = _summarised(layer, fields, feedback)
    return _entry(layer, count, [summary.describe(question, private) for summary in summaries])


def outline_layer(layer: Snapshot, fields: list[str], feedback: QgsFeedback) -> dict[str, Any]:
    """An entry that names the fields and none of their values."""
    count = layer.count if layer.count is not None else _summarised(layer, [], feedback)[0]
    return _entry(layer, count, [{"name": name} for name in fields])


def _entry(layer: Snapshot, count: int, fields: list[dict[str, Any]]) -> dict[str, Any]:
    labelled = [{**field, "name": layer.label(field["name"])} for field in fields]
    return {"name": layer.name, "kind": KINDS.get(layer.geometry_type, "polygon"), "count": count, "fields": labelled}


def _summarised(layer: Snapshot, names: list[str], feedback: QgsFeedback) -> tuple[int, list[FieldSummary]]:
    key = layer.fingerprint(names)
    with _summarising:
        summarised = _summaries.get(key) or _summarise(layer, names, feedback)
        _summaries.put(key, summarised)
    return summarised


def _summarise(layer: Snapshot, names: list[str], feedback: QgsFeedback) -> tuple[int, list[FieldSummary]]:
    summaries = {layer.fields.indexOf(name): FieldSummary(name, layer.fields.field(name).isNumeric()) for name in names}
    features, count = layer.features(names, geometry=False, feedback=feedback), 0
    while rows := [feature.attributes() for feature in islice(features, CHUNK)]:
        count += len(rows)
        for index, summary in summaries.items():
            summary.add([row[index] for row in rows])
    return count, list(summaries.values())
