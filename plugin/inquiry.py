"""One question's way to its answer: read, export, measure, then the model. The dock and Processing both use it."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from typing import Any

from qgis.core import QgsCoordinateTransform, QgsFeature, QgsFeedback, QgsRectangle, QgsVectorLayer

from .backend.client import Client
from .canvas.selection import LETTERS, FeatureRef, by_layer
from .export.catalogue import as_text, describe_layer
from .export.extent import WGS84, Box, reach_extent
from .export.snapshot import Snapshot, plain
from .export.upload import upload, upload_layer
from .flow import Flow, in_background, sleep
from .messages import UserError, tr
from .state import ProjectState

POLL_MILLISECONDS = 100
MODEL_PARCELS = 16
MARKED_ID = re.compile(r"⟦((?:[^⟦⟧]+:)?-?\d+)⟧")


@dataclass
class Question:
    """With a `query`, saved or adjusted, the text is not read again. `point` is a longitude and a latitude."""

    text: str
    selection: list[FeatureRef] = field(default_factory=list)
    point: list[float] | None = None
    query: dict[str, Any] | None = None
    previous: dict[str, Any] | None = None


class Inquiry:
    """Make it on the main thread. From then on it needs neither the project nor its layers."""

    def __init__(
        self, question: Question, state: ProjectState, parcels: QgsVectorLayer | None, others: list[QgsVectorLayer]
    ) -> None:
        if parcels is None:
            raise UserError(tr("The project has no polygon layer: add a layer of parcels, then ask again."))
        self.question = question
        self._feedback = QgsFeedback()
        self.layers: dict[str, Snapshot] = {}
        self._id_fields: dict[str, str] = {}
        for layer in dict.fromkeys([parcels, *others]):
            self.layers[layer.id()] = Snapshot(layer, self._unique_name(layer.name()))
            self._id_fields[layer.id()] = state.id_field(layer)
        self.parcels = self.layers[parcels.id()]
        self._state = state
        self._context = parcels.transformContext()
        self._selected: dict[FeatureRef, QgsFeature] = {}
        self._request: dict[str, Any] = {}
        self.scene: dict[str, Any] | None = None
        self._check_layers()

    async def measure(self, client: Client) -> dict[str, Any]:
        """The measured answer, or the question that comes back. Sets `scene` if the model can answer too."""
        try:
            return await self._measure(client)
        finally:
            self._feedback.cancel()  # Ends any reading that a cancelled question left behind.

    async def _measure(self, client: Client) -> dict[str, Any]:
        question = self.question
        self._selected = await in_background(self._read_selection)
        catalogue = await in_background(self._catalogue, not client.address.local)
        counts = {layer["name"]: layer["count"] for layer in catalogue["layers"]}
        if not counts[self.parcels.name]:
            message = tr("The layer '{name}' is empty: check its filter, or choose another parcel layer.")
            raise UserError(message.format(name=self.parcels.name))
        wording = {"question": question.text, "query": question.query, "previous": question.previous}
        reading = await client.call("POST", "read", {**wording, "catalogue": catalogue})
        if reading["answer"]:
            return reading["answer"]
        self._request = {
            "query": reading["query"],
            "layers": [await self._export(client, need, counts[need["layer"]]) for need in reading["needs"]],
            "parcels": self.parcels.name,
            "selection": [(self.layers[layer].name, feature) for layer, feature in question.selection],
            "point": self._point_among_parcels(),
            "in_parcel_crs": True,
            "tolerance": self._state.tolerance,
            "mark_ids": True,
        }
        measured = await client.call("POST", "answer", self._request)
        self.scene = measured["scene"]
        return await in_background(self._with_names, measured["answer"])

    async def ask_model(self, client: Client, picture: bytes) -> dict[str, Any]:
        """The measured answer again, with the model's beside it."""
        (image,) = await upload(client, [picture])
        job = await client.call("POST", "jobs", {**self._request, "question": self.question.text, "image": image})
        try:
            while job["state"] != "done":
                await sleep(POLL_MILLISECONDS)
                job = await client.call("GET", f"jobs/{job['id']}")
            return await in_background(self._with_names, job["answer"])
        finally:
            Flow(client.call("DELETE", f"jobs/{job['id']}"))

    def feature(self, key: int | str) -> FeatureRef:
        """The feature that an answer calls `id` or `layer:id`."""
        name, _, feature_id = str(key).rpartition(":")
        return FeatureRef(self._named(name).id if name else self.parcels.id, int(feature_id))

    def letters(self) -> list[list[Any]]:
        return [
            [*ref, feature_name(self._selected[ref], self._id_fields[ref.layer])]
            for ref in self.question.selection[: len(LETTERS)]
        ]

    def id_field(self, layer: str) -> str:
        return self._id_fields[layer]

    def _point_among_parcels(self) -> list[float] | None:
        if self.question.point is None:
            return None
        point = QgsCoordinateTransform(WGS84, self.parcels.crs, self._context).transform(*self.question.point)
        return [point.x(), point.y()]

    def _with_names(self, answer: dict[str, Any]) -> dict[str, Any]:
        """The backend marks each feature id in its sentences. The names that the user knows are put in here."""

        def name(mark: re.Match[str]) -> str:
            ref = self.feature(mark[1])
            id_field = self._id_fields[ref.layer]
            found = self.layers[ref.layer].by_id([ref.id], [id_field], geometry=False)
            return feature_name(found[ref.id], id_field) if found else str(ref.id)

        notes = [MARKED_ID.sub(name, note) for note in answer["notes"]]
        return {**answer, "text": MARKED_ID.sub(name, answer["text"]), "notes": notes}

    def _unique_name(self, name: str) -> str:
        taken = {layer.name for layer in self.layers.values()}
        return next(free for free in (name, *(f"{name} ({n + 2})" for n in range(len(taken)))) if free not in taken)

    def _named(self, name: str) -> Snapshot:
        return next(layer for layer in self.layers.values() if layer.name == name)

    def _check_layers(self) -> None:
        for layer in {self.parcels.id, *by_layer(self.question.selection)}:
            if layer not in self.layers:
                raise UserError(
                    tr("Features are selected in a layer that GeoVec may not use: press Clear, or tick it in Settings.")
                )
            _require_crs(self.layers[layer])

    def _read_selection(self) -> dict[FeatureRef, QgsFeature]:
        found = {
            FeatureRef(layer, feature.id()): feature
            for layer, ids in by_layer(self.question.selection).items()
            for feature in self.layers[layer].by_id(ids, [self._id_fields[layer]]).values()
        }
        if any(ref not in found or found[ref].geometry().isEmpty() for ref in self.question.selection):
            raise UserError(tr("A selected feature is deleted, filtered out or has no shape: select again."))
        return found

    def _catalogue(self, private: bool) -> dict[str, Any]:
        withheld = self._state.withheld_fields
        layers = [
            describe_layer(layer, withheld.get(layer.id, ()), self.question.text, private, self._feedback)
            for layer in self.layers.values()
        ]
        terms = [
            {**term, "layer": layer.name, "field": layer.label(term["field"])}
            for term in self._state.terms
            if (layer := self.layers.get(term["layer"]))
            and term["field"] in set(layer.field_names).difference(withheld.get(layer.id, ()))
        ]
        return {
            "parcels": self.parcels.name,
            "layers": layers,
            "selection": [self.layers[layer].name for layer, _ in self.question.selection],
            "has_point": self.question.point is not None,
            "terms": terms,
        }

    async def _export(self, client: Client, need: dict[str, Any], count: int) -> dict[str, Any]:
        layer = self._named(need["layer"])
        _require_crs(layer)
        # The backend only asks. What the user has withheld stays here whatever it says.
        withheld = self._state.withheld_fields.get(layer.id, ())
        wanted = list(need["fields"])
        if client.address.local:
            wanted.append(need["name_field"])
        elif not self._id_fields[layer.id]:  # A school's name is put into the answer here, and not sent.
            names = (name for name in layer.field_names if layer.label(name) == need["name_field"])
            self._id_fields[layer.id] = next(names, "")
        fields = [name for name in layer.field_names if layer.label(name) in wanted and name not in withheld]
        extent = None if need["reach"] is None else await in_background(self._extent, layer, need["reach"])
        exported = await upload_layer(client, layer, fields, extent, self._feedback)
        if extent is not None and count:
            box = layer.extent
            bounds = [box.xMinimum(), box.yMinimum(), box.xMaximum(), box.yMaximum()]
            exported["whole"] = {"count": count, "bounds": bounds}
        return exported

    def _extent(self, layer: Snapshot, reach: float) -> QgsRectangle | None:
        boxes: list[Box] = []
        for layer_id, ids in by_layer(self.question.selection).items():
            box = QgsRectangle(self._selected[FeatureRef(layer_id, ids[0])].geometry().boundingBox())
            for feature in ids:
                box.combineExtentWith(self._selected[FeatureRef(layer_id, feature)].geometry().boundingBox())
            boxes.append((box, self.layers[layer_id].crs))
        if self.question.point:
            boxes.append((QgsRectangle(*self.question.point * 2), WGS84))
        if not boxes or (layer.crs.isGeographic() and layer.extent.xMaximum() > 180):
            return None
        scene = layer is self.parcels and len(self.question.selection) <= MODEL_PARCELS
        return reach_extent(boxes, reach, scene, layer.crs, self._context)


def feature_name(feature: QgsFeature, id_field: str) -> str:
    return (as_text(plain(feature[id_field])) if id_field else "") or str(feature.id())


def _require_crs(layer: Snapshot) -> None:
    if not layer.crs.isValid():
        raise UserError(
            tr("The layer '{name}' has no CRS: set it under Layer Properties > Source.").format(name=layer.name)
        )
