"""The layers that GeoVec may use, as they are at one moment, under the names by which the backend knows them."""

from __future__ import annotations

import re
from typing import Any

from qgis.core import QgsFeature, QgsFeedback, QgsProject, QgsVectorLayer

from ..common.messages import UserError, tr
from ..export.catalogue import as_text, describe_layer, outline_layer
from .features import FeatureRef
from .snapshot import Snapshot, plain
from .state import ProjectState

MARKED_ID = re.compile(r"⟦((?:[^⟦⟧]+:)?-?\d+)⟧")


class ProjectLayers:
    """Make it on the main thread. From then on it needs neither the project nor its layers.

    `layers` and `id_fields` go by a layer's id. The methods that read features belong in the background.
    """

    def __init__(self, state: ProjectState, parcels: QgsVectorLayer | None, others: list[QgsVectorLayer]) -> None:
        if parcels is None:
            raise UserError(tr("The project has no polygon layer: add a layer of parcels first."))
        self.state = state
        self.context = parcels.transformContext()
        self.layers: dict[str, Snapshot] = {}
        self.id_fields: dict[str, str] = {}
        for layer in dict.fromkeys([parcels, *others]):
            self.layers[layer.id()] = Snapshot(layer, self._unique_name(layer.name()))
            self.id_fields[layer.id()] = state.id_field(layer)
        self.parcels = self.layers[parcels.id()]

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

    def catalogue(self, words: str, private: bool, feedback: QgsFeedback) -> dict[str, Any]:
        """The names and values that a question in these words can refer to."""
        layers = [describe_layer(one, self.open_fields(one), words, private, feedback) for one in self.layers.values()]
        terms = [
            {**term, "layer": layer.name, "field": layer.label(term["field"])}
            for term in self.state.terms
            if (layer := self.layers.get(term["layer"])) and term["field"] in self.open_fields(layer)
        ]
        return {"parcels": self.parcels.name, "layers": layers, "terms": terms}

    def outline(self, feedback: QgsFeedback) -> dict[str, Any]:
        """A catalogue without values, which is enough to check a query that has been read before."""
        layers = [outline_layer(layer, self.open_fields(layer), feedback) for layer in self.layers.values()]
        return {"parcels": self.parcels.name, "layers": layers}

    def read_ahead(self, feedback: QgsFeedback) -> None:
        """Does the catalogue's slow part, for the layers of which it can be kept."""
        for layer in self.layers.values():
            if layer.fingerprint(fields := self.open_fields(layer)):
                describe_layer(layer, fields, "", False, feedback)

    def with_names(self, answer: dict[str, Any]) -> dict[str, Any]:
        """The backend marks each feature id in its sentences. The names that the user knows are put in here."""

        def name(mark: re.Match[str]) -> str:
            ref = self.feature(mark[1])
            id_field = self.id_fields[ref.layer]
            found = self.layers[ref.layer].by_id([ref.id], [id_field], geometry=False)
            return feature_name(found[ref.id], id_field) if found else str(ref.id)

        model = answer["model"] and {**answer["model"], "text": MARKED_ID.sub(name, answer["model"]["text"])}
        sentences = {key: MARKED_ID.sub(name, answer[key]) for key in ("text", "reading")}
        return {**answer, **sentences, "model": model, "notes": [MARKED_ID.sub(name, note) for note in answer["notes"]]}

    def _unique_name(self, name: str) -> str:
        taken = {layer.name for layer in self.layers.values()}
        return next(free for free in (name, *(f"{name} ({n + 2})" for n in range(len(taken)))) if free not in taken)


def feature_name(feature: QgsFeature, id_field: str) -> str:
    return (as_text(plain(feature[id_field])) if id_field else "") or str(feature.id())
