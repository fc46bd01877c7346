"""One question's way to its answer: read, export, measure, then the model. The dock and Processing both use it."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

from qgis.core import (
    QgsCoordinateTransform,
    QgsCsException,
    QgsFeature,
    QgsFeedback,
    QgsGeometry,
    QgsMapSettings,
    QgsPointXY,
    QgsRectangle,
)

from ..backend.client import Client
from ..common.flow import Flow, in_background, sleep
from ..common.messages import UserError, tr
from ..export.extent import Box, reach_extent
from ..export.upload import upload, upload_layer
from ..project.crs import WGS84
from ..project.features import LETTERS, FeatureRef, by_layer
from ..project.layers import ProjectLayers, feature_name
from ..project.snapshot import Snapshot
from .queries import Node, is_about_picture

POLL_MILLISECONDS = 100
MODEL_PARCELS = 16


@dataclass
class Question:
    """With a `query`, saved or adjusted, the text is not read again. `means` is a plainer wording to read instead.

    `point` is a longitude and a latitude. `view` is the map as the user sees it.
    """

    text: str
    selection: list[FeatureRef] = field(default_factory=list)
    point: list[float] | None = None
    query: Node | None = None
    previous: Node | None = None
    means: str = ""
    view: QgsMapSettings | None = None


class QuestionRun:
    def __init__(self, question: Question, project_layers: ProjectLayers) -> None:
        self.question = question
        self.project_layers = project_layers
        self.scene: dict[str, Any] | None = None
        self._feedback = QgsFeedback()
        self._selected: dict[FeatureRef, QgsFeature] = {}
        self._corners: list[QgsPointXY] = []  # Of the view, in the parcels' CRS, if the question is about the picture.
        self._request: dict[str, Any] = {}
        for layer in {project_layers.parcels.id, *by_layer(question.selection)}:
            if layer not in project_layers.layers:
                raise UserError(
                    tr("Features are selected in a layer that GeoVec may not use: press Clear, or tick it in Settings.")
                )
            project_layers.layers[layer].require_crs()

    async def measure(self, client: Client) -> dict[str, Any] | None:
        """The measured answer, the question that comes back, or None if only the model can answer.

        Sets `scene` if there is something to ask the model.
        """
        try:
            return await self._measure(client)
        finally:
            self._feedback.cancel()  # Ends any reading that a cancelled question left behind.

    async def _measure(self, client: Client) -> dict[str, Any] | None:
        question, project_layers = self.question, self.project_layers
        words = question.means or project_layers.state.corrections.get(question.text, question.text)
        self._selected = await in_background(self._read_selection)
        catalogue = await in_background(self._catalogue, words, not client.address.local)
        counts = {layer["name"]: layer["count"] for layer in catalogue["layers"]}
        if not counts[project_layers.parcels.name]:
            message = tr("The layer '{name}' is empty: check its filter, or choose another parcel layer.")
            raise UserError(message.format(name=project_layers.parcels.name))
        wording = {"question": words, "query": question.query, "previous": question.previous}
        reading = await client.call(
            "POST", "read", {**wording, "catalogue": catalogue, "checkpoint": client.checkpoint}
        )
        if reading["answer"]:
            return reading["answer"]
        if is_about_picture(reading["query"]):
            self._corners = self._view_among_parcels()
        self._request = {
            "query": reading["query"],
            "layers": [await self._export(client, need, counts[need["layer"]]) for need in reading["needs"]],
            "parcels": project_layers.parcels.name,
            "selection": [(project_layers.layers[layer].name, feature) for layer, feature in question.selection],
            "point": self._point_among_parcels(),
            "view": {"corners": [[corner.x(), corner.y()] for corner in self._corners]} if self._corners else None,
            "in_parcel_crs": True,
            "tolerance": project_layers.state.tolerance,
            "mark_ids": True,
        }
        measured = await client.call("POST", "answer", self._request)
        self.scene = measured["scene"]
        return measured["answer"] and await in_background(project_layers.with_names, measured["answer"])

    async def ask_model(
        self, client: Client, picture: bytes, explain: bool = False, overlays: bool = False
    ) -> dict[str, Any]:
        """The measured answer again with the model's beside it, or the model's alone if it is about the picture."""
        (image,) = await upload(client, [picture])
        wanted = {"question": self.question.text, "image": image, "explain": explain, "overlays": overlays}
        job = await client.call("POST", "jobs", {**self._request, **wanted, "checkpoint": client.checkpoint})
        try:
            while job["state"] != "done":
                await sleep(POLL_MILLISECONDS)
                job = await client.call("GET", f"jobs/{job['id']}")
            return await in_background(self.project_layers.with_names, job["answer"])
        finally:
            Flow(client.call("DELETE", f"jobs/{job['id']}"))

    def letters(self) -> list[list[Any]]:
        return [
            [*ref, feature_name(self._selected[ref], self.project_layers.id_fields[ref.layer])]
            for ref in self.question.selection[: len(LETTERS)]
        ]

    def _point_among_parcels(self) -> list[float] | None:
        if self.question.point is None:
            return None
        to_parcels = QgsCoordinateTransform(WGS84, self.project_layers.parcels.crs, self.project_layers.context)
        point = to_parcels.transform(*self.question.point)
        return [point.x(), point.y()]

    def _view_among_parcels(self) -> list[QgsPointXY]:
        view = self.question.view
        if view is None:
            raise UserError(tr("That question is about how the map looks: ask it in the GeoVec panel."))
        to_parcels = QgsCoordinateTransform(
            view.destinationCrs(), self.project_layers.parcels.crs, self.project_layers.context
        )
        try:
            return [to_parcels.transform(QgsPointXY(corner)) for corner in view.visiblePolygon()][:4]
        except QgsCsException as error:
            raise UserError(tr("The map shows too much for a question about the picture: zoom in.")) from error

    def _read_selection(self) -> dict[FeatureRef, QgsFeature]:
        found = {
            FeatureRef(layer, feature.id()): feature
            for layer, ids in by_layer(self.question.selection).items()
            for feature in self.project_layers.layers[layer].by_id(ids, [self.project_layers.id_fields[layer]]).values()
        }
        if any(ref not in found or found[ref].geometry().isEmpty() for ref in self.question.selection):
            raise UserError(tr("A selected feature is deleted, filtered out or has no shape: select again."))
        return found

    def _catalogue(self, words: str, private: bool) -> dict[str, Any]:
        question, project_layers = self.question, self.project_layers
        names = (
            project_layers.outline(self._feedback)
            if question.query
            else project_layers.catalogue(words, private, self._feedback)
        )
        selection = [project_layers.layers[layer].name for layer, _ in question.selection]
        return {**names, "selection": selection, "has_point": question.point is not None}

    async def _export(self, client: Client, need: dict[str, Any], count: int) -> dict[str, Any]:
        layer, id_fields = self.project_layers.named(need["layer"]), self.project_layers.id_fields
        wanted = list(need["fields"])
        if client.address.local:
            wanted.append(need["name_field"])
        elif not id_fields[layer.id]:  # A school's name is put into the answer here, and not sent.
            names = (name for name in layer.field_names if layer.label(name) == need["name_field"])
            id_fields[layer.id] = next(names, "")
        # The backend only asks. What the user has withheld stays here whatever it says.
        fields = [name for name in self.project_layers.open_fields(layer) if layer.label(name) in wanted]
        whole = need["reach"] is None and not self._corners
        extent = None if whole else await in_background(self._extent, layer, need["reach"] or 0.0)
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
            boxes.append((box, self.project_layers.layers[layer_id].crs))
        if self.question.point:
            boxes.append((QgsRectangle(*self.question.point * 2), WGS84))
        if self._corners:
            boxes.append((QgsGeometry.fromMultiPointXY(self._corners).boundingBox(), self.project_layers.parcels.crs))
        if not boxes or (layer.crs.isGeographic() and layer.extent.xMaximum() > 180):
            return None
        scene = layer is self.project_layers.parcels and len(self.question.selection) <= MODEL_PARCELS
        return reach_extent(boxes, reach, scene or bool(self._corners), layer.crs, self.project_layers.context)
