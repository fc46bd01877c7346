"""The names that a question can refer to. Ids, addresses and owners are matched here, so that their lists stay here."""

from __future__ import annotations

from collections.abc import Collection
from functools import partial

from qgis.core import QgsFeedback

from ..project.layers import ProjectLayers
from ..project.raster_band import RasterBand
from ..project.snapshot import Snapshot
from ..rules import lookup
from ..rules.dates import DATE_UNITS
from ..rules.joins import Join, KeyField, find_join
from ..rules.listing import describe_values
from ..rules.privacy import Json, is_public
from ..rules.rasters import raster_roles
from ..rules.roles import RASTER_VALUES
from .roles import SAMPLED_ROWS, first_rows_of, kind_of, layer_roles
from .summaries import LayerSummary, summarised


def project_catalogue(project_layers: ProjectLayers, words: str | None, remote: bool, feedback: QgsFeedback) -> Json:
    """What a question in these words can refer to. It reads every row, so call it in the background.

    Without words it lists no values, which is enough to check a query that has been read before. For a `remote` backend
    a private field lists nothing but the question's own words; terms and named parcels still need stand-ins.
    """
    layers, state, describer = project_layers.layers, project_layers.state, _Describer(project_layers, feedback)
    terms = [
        {**term, "layer": layer.name, "field": layer.label(term["field"])}
        for term in state.terms
        if words and (layer := layers.get(term["layer"])) and term["field"] in project_layers.open_fields(layer)
    ]
    entries = [describer.layer(layer, words, remote) for layer in layers.values()]
    return {
        "parcels": project_layers.parcels.name,
        "layers": [*entries, *map(describer.raster, project_layers.rasters.values())],
        "terms": terms,
        "named": describer.named_parcels(words) if words else [],
        "abutters": state.abutters,
    }


def read_ahead(project_layers: ProjectLayers, feedback: QgsFeedback) -> None:
    """Does the catalogue's slow part, for the layers of which it can be kept."""
    describer = _Describer(project_layers, feedback)
    for layer in project_layers.layers.values():
        if layer.fingerprint(project_layers.open_fields(layer)):
            describer.layer(layer, "any", False)


class _Describer:
    def __init__(self, project_layers: ProjectLayers, feedback: QgsFeedback) -> None:
        self._project_layers, self._feedback = project_layers, feedback
        self._corrections = project_layers.state.roles
        self._firsts = {key: first_rows_of(project_layers, one, feedback) for key, one in project_layers.layers.items()}
        self._roles = {
            key: layer_roles(project_layers, layer, self._firsts[key], self._corrections.get(key, {}))
            for key, layer in project_layers.layers.items()
        }
        self._wholes = {key: first for key, first in self._firsts.items() if first.rows < SAMPLED_ROWS}

    def layer(self, layer: Snapshot, words: str | None, remote: bool) -> Json:
        names, roles, first = self._project_layers.open_fields(layer), self._roles[layer.id], self._firsts[layer.id]
        whole = first if words is None else self._whole(layer)

        def describe(name: str) -> Json:
            summary, role, unit, label = whole.fields[name], roles.of(name), roles.units.get(name), layer.label(name)
            entry = {"name": label, "alias": None if label == name else name, "role": role, "unit": unit}
            if unit in DATE_UNITS:
                return {**entry, "kind": "date"}
            if words is None:
                return {**entry, "kind": "number" if summary.numeric else "text"}
            private = remote and not is_public(roles.layer, role)
            return {**entry, **describe_values(summary.index, role, summary.numeric, words, private)}

        is_counted = first.rows < SAMPLED_ROWS or words is not None
        return {
            "name": layer.name,
            "kind": kind_of(layer),
            "count": whole.rows if is_counted else layer.count or summarised(layer, [], None, self._feedback).rows,
            "role": roles.layer,
            "fields": list(map(describe, names)),
            "join": self._join(layer) if layer.is_table else None,
        }

    def raster(self, raster: RasterBand) -> Json:
        roles = raster_roles(raster.name, raster.unit, self._corrections.get(raster.id, {}))
        return {
            "name": raster.name,
            "kind": "raster",
            "role": roles.layer,
            "unit": roles.units.get(RASTER_VALUES),
            "fields": [],
        }

    def named_parcels(self, words: str) -> list[Json]:
        parcels = self._project_layers.parcels
        roles, fields = self._roles[parcels.id], self._whole(parcels).fields
        names = roles.named(*lookup.ROLES)
        return lookup.named_parcels(
            words, [lookup.Searched(parcels.label(name), roles.of(name), fields[name].index) for name in names]
        )

    def _join(self, table: Snapshot) -> Join | None:
        zones = [layer for layer in self._project_layers.layers.values() if kind_of(layer) == "polygon"]
        others = [field for layer in zones for field in self._keys(layer)]
        return self._project_layers.relations.get(table.id) or find_join(self._keys(table), others)

    def _keys(self, layer: Snapshot) -> list[KeyField]:
        def values(name: str) -> Collection[str]:
            return self._whole(layer).fields[name].index.counts

        roles = self._roles[layer.id].fields
        return [KeyField(layer.name, layer.label(name), role, partial(values, name)) for name, role in roles.items()]

    def _whole(self, layer: Snapshot) -> LayerSummary:
        if layer.id not in self._wholes:
            self._wholes[layer.id] = summarised(layer, self._project_layers.open_fields(layer), None, self._feedback)
        return self._wholes[layer.id]
