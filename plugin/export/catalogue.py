"""The names that a question can refer to. Ids, addresses and owners are matched here, so that their lists stay here."""

from __future__ import annotations

import threading
from collections import Counter
from functools import cached_property
from itertools import islice
from typing import Any, NamedTuple

from qgis.core import Qgis, QgsFeatureRequest, QgsFeedback

from ..project.cache import RecentCache
from ..project.layers import ProjectLayers
from ..project.snapshot import Snapshot, plain
from ..rules.listing import describe_values
from ..rules.matching import ValueIndex
from ..rules.numbers import are_numbers, as_text
from ..rules.privacy import Json, is_public
from ..rules.roles import SAMPLE_SIZE, FieldFacts, LayerRole, infer_roles

CHUNK = 2000
SAMPLED_ROWS = 1000
KINDS = {Qgis.GeometryType.Point: "point", Qgis.GeometryType.Line: "line"}


class FieldSummary:
    """How many features hold each value. A field with fractions holds measurements, which are never listed."""

    def __init__(self) -> None:
        self._counts: Counter[str] = Counter()
        self.index = ValueIndex(self._counts)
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


def project_catalogue(project_layers: ProjectLayers, words: str | None, remote: bool, feedback: QgsFeedback) -> Json:
    """What a question in these words can refer to. It reads every row, so call it in the background.

    Without words it lists no values, which is enough to check a query that has been read before. For a `remote` backend
    a private field lists nothing but the question's own words; the terms still have to be given stand-ins.
    """
    layers = project_layers.layers
    terms = [
        {**term, "layer": layer.name, "field": layer.label(term["field"])}
        for term in project_layers.state.terms
        if words and (layer := layers.get(term["layer"])) and term["field"] in project_layers.open_fields(layer)
    ]
    entries = [_describe_layer(project_layers, layer, words, remote, feedback) for layer in layers.values()]
    return {"parcels": project_layers.parcels.name, "layers": entries, "terms": terms}


def read_ahead(project_layers: ProjectLayers, feedback: QgsFeedback) -> None:
    """Does the catalogue's slow part, for the layers of which it can be kept."""
    for layer in project_layers.layers.values():
        if layer.fingerprint(project_layers.open_fields(layer)):
            _describe_layer(project_layers, layer, "any", False, feedback)


def _describe_layer(
    project_layers: ProjectLayers, layer: Snapshot, words: str | None, remote: bool, feedback: QgsFeedback
) -> Json:
    names, kind = project_layers.open_fields(layer), KINDS.get(layer.geometry_type, "polygon")
    # Roles go by the first rows alone, so that a saved query has the same ones without reading the layer.
    first = _summarised(layer, names, SAMPLED_ROWS, feedback)
    facts = [FieldFacts(name, layer.fields.field(name).alias(), first.fields[name].sample) for name in names]
    roles = infer_roles(layer.name, kind, facts, LayerRole.PARCELS if layer is project_layers.parcels else None)
    is_small = first.rows < SAMPLED_ROWS
    whole = first if is_small or words is None else _summarised(layer, names, None, feedback)

    def describe(name: str) -> Json:
        summary, role = whole.fields[name], roles.of(name)
        entry = {"name": layer.label(name), "role": role, "kind": "number" if summary.numeric else "text"}
        if words is None:
            return entry
        private = remote and not is_public(roles.layer, role)
        return {**entry, **describe_values(summary.index, role, summary.numeric, words, private)}

    is_counted = is_small or words is not None
    count = whole.rows if is_counted else layer.count or _summarised(layer, [], None, feedback).rows
    return {"name": layer.name, "kind": kind, "count": count, "role": roles.layer, "fields": list(map(describe, names))}


def _summarised(layer: Snapshot, names: list[str], limit: int | None, feedback: QgsFeedback) -> LayerSummary:
    key = layer.fingerprint(names)
    with _summarising:
        summary = _summaries.get(key and (key, limit)) or _summarise(layer, names, limit, feedback)
        _summaries.put(key and (key, limit), summary)
    return summary


def _summarise(layer: Snapshot, names: list[str], limit: int | None, feedback: QgsFeedback) -> LayerSummary:
    summaries = {name: FieldSummary() for name in names}
    request = QgsFeatureRequest().setLimit(limit or -1)
    features, count = layer.features(names, request, geometry=False, feedback=feedback), 0
    while rows := [feature.attributes() for feature in islice(features, CHUNK)]:
        count += len(rows)
        for name, summary in summaries.items():
            index = layer.fields.indexOf(name)
            summary.add([row[index] for row in rows])
    return LayerSummary(count, summaries)
