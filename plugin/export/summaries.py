"""Which values a layer's fields hold. It reads rows, so call it in the background."""

from __future__ import annotations

import threading
from collections import Counter
from functools import cached_property
from itertools import islice
from typing import Any, NamedTuple

from qgis.core import QgsFeatureRequest, QgsFeedback

from ..project.cache import RecentCache
from ..project.snapshot import Snapshot, code_labels, plain
from ..rules.matching import ValueIndex
from ..rules.numbers import are_numbers, as_text
from ..rules.roles import SAMPLE_SIZE

CHUNK = 2000


class FieldSummary:
    """How many features hold each value. A field with fractions holds measurements, which are never listed."""

    def __init__(self, labels: dict[str, str]) -> None:
        self._counts: Counter[str] = Counter()
        self.index = ValueIndex(self._counts, labels)
        self.sample: list[str] = []
        self._fractional = self._floating = False

    def add(self, values: list[Any]) -> None:
        self.sample = self.sample or list(
            filter(None, map(as_text, map(plain, values[:: 1 + len(values) // SAMPLE_SIZE])))
        )
        if not self._fractional and (floats := [value for value in values if type(value) is float]):
            self._floating, self._fractional = True, any(value % 1 > 0 for value in floats)
        if self._fractional:
            self._counts.clear()
        else:
            self._counts.update(filter(None, [v.strip() if type(v) is str else as_text(plain(v)) for v in values]))

    @cached_property
    def numeric(self) -> bool:
        return self._floating or are_numbers(self._counts)


class LayerSummary(NamedTuple):
    rows: int
    fields: dict[str, FieldSummary]


_summaries: RecentCache[LayerSummary] = RecentCache(128)
_summarising = threading.Lock()  # A question waits for a reading that is under way, and does not begin another.


def summarised(layer: Snapshot, names: list[str], limit: int | None, feedback: QgsFeedback) -> LayerSummary:
    labels = [tuple(code_labels(layer.fields.field(name)).items()) for name in names]
    key = (state := layer.fingerprint(names)) and (state, limit, *labels)
    with _summarising:
        summary = _summaries.get(key) or _summarise(layer, names, limit, feedback)
        _summaries.put(key, summary)
    return summary


def _summarise(layer: Snapshot, names: list[str], limit: int | None, feedback: QgsFeedback) -> LayerSummary:
    summaries = {name: FieldSummary(code_labels(layer.fields.field(name))) for name in names}
    request = QgsFeatureRequest().setLimit(limit or -1)
    features, count = layer.features(names, request, geometry=False, feedback=feedback), 0
    while rows := [feature.attributes() for feature in islice(features, CHUNK)]:
        count += len(rows)
        for name, summary in summaries.items():
            index = layer.fields.indexOf(name)
            summary.add([row[index] for row in rows])
    return LayerSummary(count, summaries)
