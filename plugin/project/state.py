"""What GeoVec keeps in the project file."""

from __future__ import annotations

import json
import re
from dataclasses import dataclass, field
from typing import Any

from qgis.core import Qgis, QgsMapLayer, QgsProject, QgsVectorLayer

from ..backend.replies import Answer, parse
from ..common.messages import UserError, tr
from ..rules.wordings import Wordings
from .raster_band import holds_values

VERSION = 2  # Version 1 had no `shared_fields`, `roles`, `abutters` or `definitions`.
KEPT = (
    "status",
    "code",
    "source",
    "text",
    "reading",
    "notes",
    "query",
    "choices",
    "steps",
    "model",
    "explanation",
    "understood",
    "unread",
    "ignored",
)
MAX_HISTORY = 30
PARCEL_WORDS = re.compile(r"parcel|parzell|lot|plot|cadast|catast|flurst|perceel|propert", re.IGNORECASE)
ID_WORDS = re.compile(r"(^|_)(id|idu|apn|pin|ref)$|^(parcel|map_?par)", re.IGNORECASE)


@dataclass
class HistoryEntry:
    """One answer in the history. `letters` are the features it was asked about: [layer id, feature id, name]."""

    question: str
    answer: Answer
    parcels: str
    letters: list[list[Any]]
    selected: int
    point: list[float] | None
    adjusted: bool = False


@dataclass
class ProjectState:
    """Layers are named by their ids. `columns` holds [relation id or "", field] pairs for the results table.

    `corrections` gives, for a question that was misread, the plainer wording that the user meant, and `definitions`
    the same for a term of the office's own. `terms` are its words for a field's values.
    `shared_fields` gives, for a server's URL, the [layer, field] pairs that the user has allowed it to get.
    `roles` holds each layer's corrections, as `rules.roles.infer_roles` takes them. `abutters` is the chosen rule.
    """

    parcels: str = ""
    tolerance: float = 0.1
    id_fields: dict[str, str] = field(default_factory=dict)
    withheld_layers: list[str] = field(default_factory=list)
    withheld_fields: dict[str, list[str]] = field(default_factory=dict)
    shared_fields: dict[str, list[list[str]]] = field(default_factory=dict)
    columns: dict[str, list[list[str]]] = field(default_factory=dict)
    terms: list[dict[str, Any]] = field(default_factory=list)
    saved: dict[str, dict[str, Any]] = field(default_factory=dict)
    corrections: dict[str, str] = field(default_factory=dict)
    definitions: dict[str, str] = field(default_factory=dict)
    roles: dict[str, dict[str, Any]] = field(default_factory=dict)
    abutters: str | None = None
    history: list[HistoryEntry] = field(default_factory=list)

    @classmethod
    def load(cls, project: QgsProject) -> ProjectState:
        text, found = project.readEntry("geovec", "state")
        if not found:
            return cls()
        stored = json.loads(text)
        if stored.pop("version") > VERSION:
            raise UserError(tr("This project was saved with a newer GeoVec: update the plugin."))
        history = [HistoryEntry(**{**entry, "answer": parse(Answer, entry["answer"])}) for entry in stored["history"]]
        return cls(**{**stored, "history": history})

    def save(self, project: QgsProject) -> None:
        project.writeEntry("geovec", "state", json.dumps({"version": VERSION, **vars(self)}, default=_stored))

    def remember(self, record: HistoryEntry) -> None:
        """The newest comes first. It replaces an earlier asking of the very same thing."""
        others = [other for other in self.history if _asked(other) != _asked(record)]
        self.history = [record, *others][:MAX_HISTORY]

    @property
    def wordings(self) -> Wordings:
        """To be read or changed in place."""
        return Wordings(self.corrections, self.definitions, self.terms)

    def corrections_of(self, layer: str, field_name: str | None = None) -> dict[str, Any]:
        """The role and the unit that the user gave a layer or one of its fields, to be changed in place."""
        corrected = self.roles.setdefault(layer, {})
        return corrected.setdefault("fields", {}).setdefault(field_name, {}) if field_name else corrected

    def usable_layers(self, project: QgsProject) -> list[QgsMapLayer]:
        return [layer for layer in data_layers(project) if layer.id() not in self.withheld_layers]

    def parcel_layer(self, project: QgsProject) -> QgsVectorLayer | None:
        """The user's choice; until there is one, the polygon layer whose name suggests parcels, or the top one."""
        polygons = [layer for layer in spatial_layers(project) if layer.geometryType() == Qgis.GeometryType.Polygon]
        return max(
            polygons,
            key=lambda layer: (
                layer.id() == self.parcels,
                layer.id() not in self.withheld_layers,
                bool(PARCEL_WORDS.search(layer.name())),
            ),
            default=None,
        )

    def id_field(self, layer: QgsVectorLayer) -> str:
        """The field that names a feature, or "" for the feature id."""
        names = layer.fields().names()
        chosen = self.id_fields.get(layer.id(), next(filter(ID_WORDS.search, names), ""))
        return chosen if chosen in names else ""


def _stored(part: Any) -> dict[str, Any]:
    """Of an answer the project keeps the words, and none of the rows."""
    return {key: getattr(part, key) for key in KEPT} if isinstance(part, Answer) else vars(part)


def _asked(record: HistoryEntry) -> tuple[object, ...]:
    return record.question, record.answer.query, record.parcels, record.letters, record.selected, record.point


def data_layers(project: QgsProject) -> list[QgsMapLayer]:
    """Vector layers, tables and rasters of values, in the order of the Layers panel."""
    layers = dict.fromkeys(node.layer() for node in project.layerTreeRoot().findLayers())
    return [layer for layer in layers if (isinstance(layer, QgsVectorLayer) or holds_values(layer)) and layer.isValid()]


def spatial_layers(project: QgsProject) -> list[QgsVectorLayer]:
    return list(filter(has_shapes, data_layers(project)))


def has_shapes(layer: QgsMapLayer | None) -> bool:
    """QGIS's own isSpatial() leaves out a layer of geometry collections."""
    return isinstance(layer, QgsVectorLayer) and layer.geometryType() != Qgis.GeometryType.Null
