"""One question's way to its answer: read, export, measure, then the model. The dock and Processing both use it."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import Any

from qgis.core import (
    QgsCoordinateTransform,
    QgsCsException,
    QgsFeature,
    QgsFeatureRequest,
    QgsFeedback,
    QgsGeometry,
    QgsMapSettings,
    QgsPointXY,
    QgsRectangle,
)
from qgis.PyQt.QtCore import QUrl

from ..backend.client import Client
from ..backend.replies import Answer, Job, Measured, Need, Reading, Scene, parse
from ..common.flow import Flow, in_background, sleep
from ..common.messages import BackendError, UserError, tr
from ..export.catalogue import project_catalogue
from ..export.extent import Box, reach_extent
from ..export.parts import Parts, other_parts, read_parts
from ..export.tiles import upload_raster
from ..export.upload import upload, upload_layer
from ..project.crs import WGS84
from ..project.features import LETTERS, FeatureRef, by_layer
from ..project.layers import ProjectLayers, feature_name
from ..project.snapshot import Snapshot
from ..rules.notes import WordingNote, ignored_note
from ..rules.privacy import Json, LayerField, needing_permission
from ..rules.roles import LayerRole
from ..rules.stand_ins import StandIns
from ..rules.wordings import rewrite
from .queries import is_about_picture

POLL_MILLISECONDS = 100
MODEL_PARCELS = 16
LARGEST_SHIFT = 500.0  # Metres between the project's datum shift and the one that the extent is worked out by.
NEEDS_PERMISSION = "needs_permission"


@dataclass
class Question:
    """With a `query`, saved or adjusted, the text is not read again. `means` is a plainer wording to read instead.

    `point` is a longitude and a latitude. `view` is the map as the user sees it. `send` names private fields
    that a server may get for this question alone.

    A `verbatim` text is read without the project's corrections and terms. A question that goes on from an ask-back has
    its `notes` on them, the talk that it `ignored`, and the `correction` that is still to be kept.
    """

    text: str
    selection: list[FeatureRef] = field(default_factory=list)
    point: list[float] | None = None
    query: Json | None = None
    previous: Json | None = None
    means: str = ""
    view: QgsMapSettings | None = None
    send: list[str] = field(default_factory=list)
    verbatim: bool = False
    notes: list[WordingNote] = field(default_factory=list)
    ignored: list[str] = field(default_factory=list)
    correction: tuple[str, str] | None = None


class QuestionRun:
    def __init__(self, question: Question, project_layers: ProjectLayers) -> None:
        self.question = question
        self.project_layers = project_layers
        self.words, self.notes = question.text, question.notes  # The words that are read, and how they came about.
        if not (question.query or question.verbatim):
            self.words, self.notes = rewrite(question.text, project_layers.state.wordings, question.means)
        self.ignored = question.ignored
        self.scene: Scene | None = None
        self.unshared: list[list[str]] = []  # The [layer id, field] pairs that the answer asks leave to send.
        self._marks: StandIns
        self._feedback = QgsFeedback()
        self._selected: dict[FeatureRef, QgsFeature] = {}
        self._parts: dict[str, Parts] = {}  # By the layer's name.
        self._corners: list[QgsPointXY] = []  # Of the view, in the parcels' CRS, if the question is about the picture.
        self._request: dict[str, Any] = {}
        for layer in {project_layers.parcels.id, *by_layer(question.selection)}:
            if layer not in project_layers.layers:
                raise UserError(
                    tr("Features are selected in a layer that GeoVec may not use: press Clear, or tick it in Settings.")
                )
            project_layers.layers[layer].require_crs()

    async def measure(self, client: Client) -> Answer | None:
        """The measured answer, the question that comes back, or None if only the model can answer.

        Sets `scene` if there is something to ask the model.
        """
        try:
            answer = await self._measure(client)
            return answer and self._noted(answer)
        finally:
            self._feedback.cancel()  # Ends any reading that a cancelled question left behind.

    async def _measure(self, client: Client) -> Answer | None:
        question, project_layers, local = self.question, self.project_layers, client.address.local
        words = self.words
        self._selected = await in_background(self._read_selection)
        catalogue = await in_background(self._catalogue, None if question.query else words, not local)
        layers = {layer["name"]: layer for layer in catalogue["layers"]}
        if not layers[project_layers.parcels.name]["count"]:
            message = tr("The layer '{name}' is empty: check its filter, or choose another parcel layer.")
            raise UserError(message.format(name=project_layers.parcels.name))
        reading = await self._read(client, words, catalogue)
        if reading.answer:
            return reading.answer
        self.ignored = reading.ignored or self.ignored
        needed = [(need.layer, name) for need in reading.needs for name in need.fields]
        sent = [] if local else needing_permission(reading.query, needed, catalogue)
        if request := self._permission_request(client, reading.query, sent):
            return request
        if is_about_picture(reading.query):
            self._corners = self._view_among_parcels()
        self._marks = marks = StandIns(catalogue, sent, local=local)
        names = {key: layer.name for key, layer in project_layers.layers.items()}
        self._parts = {
            need.layer: await in_background(self._read_parts, need, layers[need.layer])
            for need in reading.needs
            if need.joined_by
        }
        vectors = [need for need in reading.needs if need.layer not in project_layers.rasters]
        rasters = [need for need in reading.needs if need not in vectors]
        self._request = {
            "query": marks.query(reading.query),
            "layers": [await self._export(client, need, layers[need.layer]) for need in vectors],
            "rasters": [await self._export_raster(client, need, layers[need.layer], vectors) for need in rasters],
            "parcels": project_layers.parcels.name,
            "selection": [(names[key], marks.feature_id(names[key], feature)) for key, feature in question.selection],
            "point": self._point_among_parcels(),
            "view": {"corners": [[corner.x(), corner.y()] for corner in self._corners]} if self._corners else None,
            "in_parcel_crs": True,
            "tolerance": project_layers.state.tolerance,
            "mark_ids": True,
        }
        measured = parse(Measured, await self._call(client, "POST", "answer", self._request))
        self.scene = measured.scene
        return measured.answer and await in_background(project_layers.with_names, measured.answer)

    async def ask_model(self, client: Client, picture: bytes, explain: bool = False, overlays: bool = False) -> Answer:
        """The measured answer again with the model's beside it, or the model's alone if it is about the picture."""
        (image,) = await upload(client, [picture])
        wanted = {"question": self.words, "image": image, "explain": explain, "overlays": overlays}
        request = {**self._request, **wanted, "checkpoint": client.checkpoint}
        job = parse(Job, await self._call(client, "POST", "jobs", request))
        try:
            while job.answer is None:
                await sleep(POLL_MILLISECONDS)
                job = parse(Job, await self._call(client, "GET", f"jobs/{job.id}"))
            return self._noted(await in_background(self.project_layers.with_names, job.answer))
        finally:
            Flow(client.call("DELETE", f"jobs/{job.id}"))

    def _noted(self, answer: Answer) -> Answer:
        ignored = answer.ignored or self.ignored
        notes = [*self.notes, ignored_note(ignored)] if ignored and answer.answered else self.notes
        return replace(answer, ignored=ignored, notes=[*(note.text for note in notes), *answer.notes])

    async def _read(self, client: Client, words: str, catalogue: Json) -> Reading:
        question = self.question
        self._marks = marks = StandIns(catalogue, local=client.address.local)
        request = {
            "question": words,
            "query": question.query and marks.query(question.query),
            "previous": question.previous and marks.query(question.previous),
            "catalogue": {
                **catalogue,
                "terms": marks.terms(catalogue["terms"], words),
                "named": marks.named(catalogue["named"]),
            },
            "checkpoint": client.checkpoint,
        }
        return parse(Reading, await self._call(client, "POST", "read", request))

    async def _call(self, client: Client, method: str, path: str, body: Json | None = None) -> Json:
        """The reply, or the failure, has the real values in place of their stand-ins."""
        try:
            reply = await client.call(method, path, body)
        except BackendError as error:
            raise BackendError(self._marks.restored(str(error)), error.code) from error
        return await in_background(self._marks.restored, reply) if self._marks.uses else reply

    def _permission_request(self, client: Client, query: Json, fields: list[LayerField]) -> Answer | None:
        shared = self.project_layers.state.shared_fields.get(client.address.url, [])
        own = {key: self.project_layers.field_named(*key) for key in fields}
        unshared = [key for key in fields if own[key] not in shared and key[1] not in self.question.send]
        if not unshared:
            return None
        self.unshared = [own[key] for key in unshared]
        message = tr("To answer, {host} would get the values of {fields}. They have not left this computer.")
        listed = ", ".join(f"“{name}” ({layer})" for layer, name in unshared)
        text = message.format(host=QUrl(client.address.url).host(), fields=listed)
        return Answer("unclear", text, NEEDS_PERMISSION, query=query)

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

    def _catalogue(self, words: str | None, remote: bool) -> Json:
        question, project_layers = self.question, self.project_layers
        names = project_catalogue(project_layers, words, remote, self._feedback)
        selection = [project_layers.layers[layer].name for layer, _ in question.selection]
        return {**names, "selection": selection, "has_point": question.point is not None}

    def _read_parts(self, need: Need, entry: Json) -> Parts:
        layer = self.project_layers.named(need.layer)
        own = {layer.label(name): name for name in self.project_layers.open_fields(layer)}
        fields = [own[label] for label in need.joined_by if label in own]
        return read_parts(layer, LayerRole(entry["role"]), fields, self._feedback)

    async def _export(self, client: Client, need: Need, entry: Json) -> Json:
        """`entry` is the layer's in the catalogue."""
        layer, count = self.project_layers.named(need.layer), entry["count"]
        wanted = [*need.fields, need.name_field]
        # The backend only asks. What the user has withheld stays here whatever it says.
        fields = [name for name in self.project_layers.open_fields(layer) if layer.label(name) in wanted]
        whole = layer.is_table or (need.reach is None and not self._corners)
        extent = None if whole else await in_background(self._extent, layer, need.reach or 0.0)
        request = None if extent is None else QgsFeatureRequest(extent)
        exported = {
            **await upload_layer(
                client, layer, fields, request, self._marks, self._feedback, self._parts.get(need.layer)
            ),
            "role": entry["role"],
            "field_roles": [(one["name"], one["role"]) for one in entry["fields"] if one["name"] in wanted],
            "field_units": [
                (one["name"], one["unit"]) for one in entry["fields"] if one["name"] in wanted and one["unit"]
            ],
            "join": entry["join"],
        }
        if extent is not None and count:
            box = layer.shift.shifted(QgsGeometry.fromRect(layer.extent)).boundingBox() if layer.shift else layer.extent
            bounds = [box.xMinimum(), box.yMinimum(), box.xMaximum(), box.yMaximum()]
            exported["whole"] = {"count": count, "bounds": bounds, "kind": entry["kind"]}
        return exported

    async def _export_raster(self, client: Client, need: Need, entry: Json, vectors: list[Need]) -> Json:
        raster, context = self.project_layers.rasters[need.layer], self.project_layers.context
        layers = [self.project_layers.named(one.layer) for one in vectors]
        boxes = [(layer.extent, layer.crs) for layer in layers if not layer.is_table]
        if need.reach is not None and (anchors := await in_background(self._anchors)):
            extent = reach_extent(anchors, need.reach, False, raster.crs, context)
            boxes = boxes if extent is None else [(extent, raster.crs)]
        return {**await upload_raster(client, raster, boxes, context), "role": entry["role"], "unit": entry["unit"]}

    def _anchors(self) -> list[Box]:
        """Where the selection, the point and the view lie."""
        boxes: list[Box] = []
        for layer_id, ids in by_layer(self.question.selection).items():
            selected = self.project_layers.layers[layer_id]
            features = [self._selected[FeatureRef(layer_id, feature)] for feature in ids]
            if rest := other_parts(self._parts.get(selected.name, {}), ids):
                features += selected.by_id(rest).values()
            box = QgsRectangle(features[0].geometry().boundingBox())
            for feature in features:
                box.combineExtentWith(feature.geometry().boundingBox())
            boxes.append((box, selected.crs))
        if self.question.point:
            boxes.append((QgsRectangle(*self.question.point * 2), WGS84))
        if self._corners:
            boxes.append((QgsGeometry.fromMultiPointXY(self._corners).boundingBox(), self.project_layers.parcels.crs))
        return boxes

    def _extent(self, layer: Snapshot, reach: float) -> QgsRectangle | None:
        boxes = self._anchors()
        if not boxes or (layer.crs.isGeographic() and layer.extent.xMaximum() > 180):
            return None
        scene = layer is self.project_layers.parcels and len(self.question.selection) <= MODEL_PARCELS
        reach += LARGEST_SHIFT if layer.shift else 0
        return reach_extent(boxes, reach, scene or bool(self._corners), layer.crs, self.project_layers.context)
