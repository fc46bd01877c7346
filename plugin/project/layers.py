"""The layers that GeoVec may use, as they are at one moment, under the names by which the backend knows them."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from typing import Any

from qgis.core import QgsFeature, QgsMapLayer, QgsProject, QgsVectorLayer

from ..backend.replies import Answer
from ..common.messages import UserError, tr
from ..rules.joins import Join
from ..rules.numbers import as_text
from ..rules.privacy import Json
from .crs import ProjectShift
from .features import FeatureRef
from .raster_band import RasterBand, band_names, holds_values
from .snapshot import Snapshot, plain
from .state import ProjectState

MARKED_ID = re.compile(r"⟦((?:[^⟦⟧]+:)?-?\d+)⟧")


class ProjectLayers:
    """Make it on the main thread. From then on it needs neither the project nor its layers.

    `layers` and `id_fields` go by a layer's id, as do `relations`, which join tables to layers. `rasters` go by name.
    Read features in the background.
    """

    def __init__(self, state: ProjectState, parcels: QgsVectorLayer | None, others: list[QgsMapLayer]) -> None:
        if parcels is None:
            raise UserError(tr("The project has no polygon layer: add a layer of parcels first."))
        self.state = state
        self.context = parcels.transformContext()
        self.layers: dict[str, Snapshot] = {}
        self.id_fields: dict[str, str] = {}
        self.rasters: dict[str, RasterBand] = {}
        for layer in dict.fromkeys([parcels, *others]):
            if isinstance(layer, QgsVectorLayer):
                self.layers[layer.id()] = Snapshot(layer, self._unique_name(layer.name()))
                self.id_fields[layer.id()] = state.id_field(layer)
            elif holds_values(layer):
                for band, name in band_names(layer).items():
                    raster = RasterBand(layer, band, self._unique_name(name))
                    self.rasters[raster.name] = raster
        self.parcels = self.layers[parcels.id()]
        project = parcels.project() or QgsProject.instance()
        for one in self.layers.values():
            if not one.is_table:
                one.shift = ProjectShift.between(self.context, one.crs, self.parcels.crs, project.crs())
        self.relations = dict(self._joins(project))

    @classmethod
    def of_project(cls, project: QgsProject, state: ProjectState) -> ProjectLayers:
        parcels = state.parcel_layer(project)
        for layer in project.mapLayers().values():
            # Another polygon layer must not stand in for the chosen one unasked.
            if (
                isinstance(layer, QgsVectorLayer)
                and not layer.isValid()
                and (parcels is None or layer.id() == state.parcels)
            ):
                message = tr("QGIS cannot read the layer '{name}': repair its source, or choose another parcel layer.")
                raise UserError(message.format(name=layer.name()))
        return cls(state, parcels, state.usable_layers(project))

    def named(self, name: str) -> Snapshot:
        return next(layer for layer in self.layers.values() if layer.name == name)

    def feature(self, key: int | str) -> FeatureRef:
        """The feature that an answer calls `id` or `layer:id`."""
        name, _, feature_id = str(key).rpartition(":")
        return FeatureRef(self.named(name).id if name else self.parcels.id, int(feature_id))

    def open_fields(self, layer: Snapshot) -> list[str]:
        """Those that the user has not withheld."""
        return [name for name in layer.field_names if name not in self.state.withheld_fields.get(layer.id, ())]

    def field_named(self, layer: str, label: str) -> list[str]:
        """The layer's id and the field's own name, for the names by which the backend knows them."""
        snapshot = self.named(layer)
        return [snapshot.id, next(name for name in snapshot.field_names if snapshot.label(name) == label)]

    def with_names(self, answer: Answer) -> Answer:
        """The backend marks each feature id in its sentences. The names that the user knows are put in here."""

        @cache
        def named(key: str) -> str:
            ref = self.feature(key)
            id_field = self.id_fields[ref.layer]
            found = self.layers[ref.layer].by_id([ref.id], [id_field], geometry=False)
            return feature_name(found[ref.id], id_field) if found else str(ref.id)

        def name(mark: re.Match[str]) -> str:
            return named(mark[1])

        def cell(value: Any) -> Any:
            return MARKED_ID.sub(name, value) if isinstance(value, str) and "⟦" in value else value

        table = answer.table and replace(answer.table, rows=[list(map(cell, row)) for row in answer.table.rows])
        return replace(
            answer,
            table=table,
            choices=[replace(choice, label=cell(choice.label)) for choice in answer.choices],
            text=MARKED_ID.sub(name, answer.text),
            reading=MARKED_ID.sub(name, answer.reading),
            notes=[MARKED_ID.sub(name, note) for note in answer.notes],
            model=answer.model and replace(answer.model, text=MARKED_ID.sub(name, answer.model.text)),
        )

    def keep(self, kept: Json) -> None:
        """Stores a choice of a unit or of the abutter rule, so that it is asked once."""
        self.state.abutters = kept.get("abutters") or self.state.abutters
        if kept.get("unit") and kept["layer"] in self.rasters:
            self.state.corrections_of(self.rasters[kept["layer"]].id)["unit"] = kept["unit"]
        elif kept.get("unit"):
            self.state.corrections_of(*self.field_named(kept["layer"], kept["field"]))["unit"] = kept["unit"]

    def _joins(self, project: QgsProject) -> Iterator[tuple[str, Join]]:
        """A relation may point either way: permits refer to parcels, and zones refer to their rules."""
        for relation in project.relationManager().relations().values():
            ids = relation.referencingLayerId(), relation.referencedLayerId()
            if relation.isValid() and len(relation.fieldPairs()) == 1 and all(key in self.layers for key in ids):
                ends = list(zip((self.layers[key] for key in ids), *relation.fieldPairs().items()))
                for (table, own), (layer, other) in (ends, ends[::-1]):
                    is_open = own in self.open_fields(table) and other in self.open_fields(layer)
                    if table.is_table and not layer.is_table and is_open:
                        yield table.id, Join(table.label(own), layer.name, layer.label(other))

    def _unique_name(self, name: str) -> str:
        name = name.encode(errors="replace").decode()  # Qt can hold half of a surrogate pair, which UTF-8 cannot.
        taken = {layer.name for layer in self.layers.values()}.union(self.rasters)
        return next(free for free in (name, *(f"{name} ({n + 2})" for n in range(len(taken)))) if free not in taken)


def feature_name(feature: QgsFeature, id_field: str) -> str:
    return (as_text(plain(feature[id_field])) if id_field else "") or str(feature.id())
