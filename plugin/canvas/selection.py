"""The selected features of all layers, in the order that gives them their letters."""

from __future__ import annotations

from collections.abc import Iterable

from qgis.core import QgsMapLayer, QgsProject, QgsVectorLayer
from qgis.PyQt.QtCore import QObject, pyqtSignal

from ..project.features import FeatureRef, by_layer
from ..project.state import has_shapes


class Selection(QObject):
    """QGIS keeps a set for each layer; this adds the order in which they were picked."""

    changed = pyqtSignal()

    def __init__(self, project: QgsProject, parent: QObject) -> None:
        super().__init__(parent)
        self._project = project
        self.features: list[FeatureRef] = []
        self._replacing = False
        project.layersAdded.connect(self._watch)
        project.layersRemoved.connect(self._forget)
        self._watch(project.mapLayers().values())

    def replace(self, features: Iterable[FeatureRef]) -> None:
        """Select exactly these in QGIS, lettered in this order."""
        layers = self._project.mapLayers()
        wanted = [feature for feature in features if feature.layer in layers]
        groups = by_layer(wanted)
        self._replacing = True
        for layer in {*groups, *by_layer(self.features)}:
            layers[layer].selectByIds(groups.get(layer, []))
        self._replacing = False
        self.features = wanted
        self.changed.emit()

    def _watch(self, layers: Iterable[QgsMapLayer]) -> None:
        for layer in layers:
            if has_shapes(layer):
                layer.selectionChanged.connect(self._on_selection)
                for signal in (layer.subsetStringChanged, layer.crsChanged, layer.layerModified, layer.afterRollBack):
                    signal.connect(self.changed)
                self._follow(layer)

    def _on_selection(self) -> None:
        if not self._replacing:
            self._follow(self.sender())

    def _follow(self, layer: QgsVectorLayer) -> None:
        layer_id, selected = layer.id(), set(layer.selectedFeatureIds())
        kept = [feature for feature in self.features if feature.layer != layer_id or feature.id in selected]
        added = selected.difference(feature.id for feature in kept if feature.layer == layer_id)
        self.features = kept + [FeatureRef(layer_id, feature) for feature in sorted(added)]
        self.changed.emit()

    def _forget(self, layers: list[str]) -> None:
        self.features = [feature for feature in self.features if feature.layer not in layers]
        self.changed.emit()
