"""Which layers and fields GeoVec may use, and the field that names each layer's features."""

from __future__ import annotations

from qgis.core import QgsMapLayer, QgsProject, QgsVectorLayer
from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtWidgets import (
    QCheckBox,
    QComboBox,
    QDoubleSpinBox,
    QLabel,
    QTreeWidget,
    QTreeWidgetItem,
    QVBoxLayout,
    QWidget,
)

from ..common.messages import tr
from ..common.widgets import row, text
from ..project.state import ProjectState, data_layers

KEY = Qt.ItemDataRole.UserRole


class DataPage(QWidget):
    def __init__(self, project: QgsProject, state: ProjectState) -> None:
        super().__init__()
        self._state = state
        self.tree = QTreeWidget()
        self.tree.setHeaderLabels([tr("GeoVec may use"), tr("Features are named by")])
        self.tree.setColumnWidth(0, 280)
        layout = QVBoxLayout(self)
        layout.addWidget(
            text(tr("Nothing of an unticked layer or field goes to the backend, and questions cannot refer to it."))
        )
        layout.addWidget(self.tree)
        shared = ", ".join(dict.fromkeys(name for pairs in state.shared_fields.values() for _, name in pairs))
        self.keep_sharing = QCheckBox(tr("Go on sending these private fields to the server:"), checked=True)
        if shared:
            layout.addWidget(self.keep_sharing)
            layout.addWidget(text(shared, quiet=True))
        self.tolerance = QDoubleSpinBox(minimum=0.01, maximum=10, singleStep=0.05, suffix=" m")
        self.tolerance.setValue(state.tolerance)
        layout.addWidget(row(QLabel(tr("Ignore gaps and overlaps narrower than")), self.tolerance, None))
        for layer in data_layers(project):
            self._add(layer, layer is state.parcel_layer(project))

    def apply(self) -> None:
        state = self._state
        state.tolerance = self.tolerance.value()
        if not self.keep_sharing.isChecked():
            state.shared_fields = {}
        for item in map(self.tree.topLevelItem, range(self.tree.topLevelItemCount())):
            layer = item.data(0, KEY)
            state.withheld_layers = [other for other in state.withheld_layers if other != layer]
            state.withheld_layers += [layer] * _unticked(item)
            if self.tree.itemWidget(item, 1) is None:
                continue
            fields = map(item.child, range(item.childCount()))
            state.withheld_fields[layer] = [field.data(0, KEY) for field in fields if _unticked(field)]
            state.id_fields[layer] = self.tree.itemWidget(item, 1).currentData()

    def _add(self, layer: QgsMapLayer, is_parcels: bool) -> None:
        state = self._state
        item = _item(self.tree, layer.name(), layer.id(), is_parcels or layer.id() not in state.withheld_layers)
        if is_parcels:
            item.setFlags(item.flags() & ~Qt.ItemFlag.ItemIsUserCheckable)
            item.setExpanded(True)
        if not isinstance(layer, QgsVectorLayer):
            return
        names = QComboBox()
        names.addItem(tr("Feature id"), "")
        for field in layer.fields():
            _item(
                item, field.displayName(), field.name(), field.name() not in state.withheld_fields.get(layer.id(), ())
            )
            names.addItem(field.displayName(), field.name())
        names.setCurrentIndex(names.findData(state.id_field(layer)))
        self.tree.setItemWidget(item, 1, names)


def _item(parent: QTreeWidget | QTreeWidgetItem, title: str, key: str, ticked: bool) -> QTreeWidgetItem:
    item = QTreeWidgetItem(parent, [title])
    item.setData(0, KEY, key)
    item.setCheckState(0, Qt.CheckState.Checked if ticked else Qt.CheckState.Unchecked)
    return item


def _unticked(item: QTreeWidgetItem) -> bool:
    return item.checkState(0) == Qt.CheckState.Unchecked
