"""What a question is about: the lettered selection, the query point and the view, kept in step with the map."""

from __future__ import annotations

from qgis.core import (
    QgsCoordinateTransform,
    QgsFeatureRequest,
    QgsGeometry,
    QgsMapSettings,
    QgsPointXY,
    QgsProject,
    QgsRectangle,
)
from qgis.gui import QgsMapCanvas
from qgis.PyQt.QtCore import QObject, pyqtSignal

from ..common.flow import Flow, Latest, in_background
from ..common.messages import explain, tr
from ..project.crs import WGS84
from ..project.features import LETTERS, FeatureRef, by_layer
from ..project.layers import feature_name
from ..project.snapshot import Snapshot
from ..project.state import ProjectState
from .overlay import Overlay
from .selection import Selection


class Subject(QObject):
    """`names` holds the name of each lettered feature, in step with the selection once `changed` is emitted."""

    changed = pyqtSignal()
    cleared = pyqtSignal()
    failed = pyqtSignal(str)

    def __init__(self, project: QgsProject, canvas: QgsMapCanvas, parent: QObject) -> None:
        super().__init__(parent)
        self._project = project
        self._canvas = canvas
        self.state = ProjectState()
        self.selection = Selection(project, self)
        self.overlay = Overlay(canvas, self)
        self.point: list[float] | None = None
        self.names: dict[FeatureRef, str] = {}
        self._lettering = Latest(lambda error: self.failed.emit(explain(error)))
        self.selection.changed.connect(self.refresh)

    def use_state(self, state: ProjectState) -> None:
        self.state = state
        self.refresh()

    def refresh(self) -> None:
        self._lettering.start(self._letter())

    def close(self) -> None:
        self.selection.blockSignals(True)
        self._lettering.cancel()

    def set_point(self, point: list[float] | None) -> None:
        self.point = point
        self.overlay.show_point(QgsPointXY(*point) if point else None)
        self.changed.emit()

    def view(self) -> QgsMapSettings:
        return QgsMapSettings(self._canvas.mapSettings())

    def clear(self) -> None:
        self.selection.replace([])
        self.set_point(None)
        self.overlay.show_answer([], [])
        self.cleared.emit()

    def toggle_parcel_at(self, place: QgsPointXY) -> None:
        layer = self.state.parcel_layer(self._project)
        if layer is None:
            self.failed.emit(tr("The project has no polygon layer: add a layer of parcels first."))
        else:
            spot = QgsCoordinateTransform(WGS84, layer.crs(), self._project).transform(place)
            Flow(self._toggle(Snapshot(layer), spot))

    async def _toggle(self, layer: Snapshot, spot: QgsPointXY) -> None:
        request = QgsFeatureRequest(QgsRectangle(spot, spot))
        near = await in_background(lambda: list(layer.features([], request)))
        under = [feature for feature in near if feature.geometry().intersects(QgsGeometry.fromPointXY(spot))]
        if under:
            ref = FeatureRef(layer.id, min(under, key=lambda feature: feature.geometry().area()).id())
            selected = self.selection.features
            self.selection.replace([other for other in selected if other != ref] + [ref] * (ref not in selected))

    async def _letter(self) -> None:
        lettered = self.selection.features[: len(LETTERS)]
        names, places = {}, {}
        layers = {layer: self._project.mapLayer(layer) for layer in by_layer(lettered)}
        sources = {key: (Snapshot(layer), self.state.id_field(layer)) for key, layer in layers.items()}
        for key, ids in by_layer(lettered).items():
            layer, id_field = sources[key]
            for feature in (await in_background(layer.by_id, ids, [id_field])).values():
                ref = FeatureRef(key, feature.id())
                names[ref] = feature_name(feature, id_field)
                if layer.crs.isValid() and not feature.geometry().isEmpty():
                    places[ref] = layer.in_degrees(_middle(feature.geometry())).asPoint()
        self.names = {ref: names.get(ref, tr("(deleted or filtered out)")) for ref in lettered}
        self.overlay.show_letters((letter, places[ref]) for letter, ref in zip(LETTERS, lettered) if ref in places)
        self.changed.emit()


def _middle(geometry: QgsGeometry) -> QgsGeometry:
    inside = geometry.pointOnSurface()
    return QgsGeometry.fromPointXY(geometry.boundingBox().center()) if inside.isEmpty() else inside
