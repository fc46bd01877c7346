"""What GeoVec takes each layer and field for, and the user's corrections."""

from __future__ import annotations

from collections.abc import Iterable
from enum import Enum

from qgis.core import QgsFeedback, QgsProject
from qgis.PyQt.QtCore import QEvent
from qgis.PyQt.QtWidgets import QCheckBox, QComboBox, QTreeWidget, QTreeWidgetItem, QVBoxLayout, QWidget

from ..common.flow import Latest, in_background
from ..common.messages import explain, tr
from ..common.widgets import text
from ..export.roles import first_rows_of, layer_roles
from ..project.layers import ProjectLayers
from ..project.state import ProjectState
from ..rules.rasters import raster_roles
from ..rules.roles import FIELD_UNITS, NO_UNIT, RASTER_VALUES, FieldRole, LayerRole, Roles

RASTER_UNITS = (NO_UNIT, "m", "ft", "percent", "degree")


class _Choice(QComboBox):
    def wheelEvent(self, event: QEvent) -> None:
        event.ignore()  # Scrolling down the list must not change a role on the way.


class RolesPage(QWidget):
    """`boxes` go by a layer's id, a field's name or None, and "role" or "unit"."""

    def __init__(self, project: QgsProject, state: ProjectState) -> None:
        super().__init__()
        self._state = state
        self.boxes: dict[tuple[str, str | None, str], QComboBox] = {}
        self.tree = QTreeWidget()
        self.tree.setHeaderLabels([tr("Layer or field"), tr("Holds"), tr("Unit")])
        self.tree.setColumnWidth(0, 200)
        self.tree.setColumnWidth(1, 240)
        self.note = text(tr("Questions go by these roles. So does privacy: only categories go to a server unasked."))
        self.keep_rule = QCheckBox(tr("Keep the abutter rule that I chose"), checked=True)
        layout = QVBoxLayout(self)
        layout.addWidget(self.note)
        layout.addWidget(self.tree)
        if state.abutters:
            layout.addWidget(self.keep_rule)
        self.loading = Latest(lambda error: self.note.setText(explain(error)))
        self.loading.start(self._load(project))

    def apply(self) -> None:
        for (layer, field, key), box in self.boxes.items():
            if box.currentData():
                self._state.corrections_of(layer, field)[key] = box.currentData()
            elif self._given(layer, field, key):
                del self._state.corrections_of(layer, field)[key]
        if not self.keep_rule.isChecked():
            self._state.abutters = None

    async def _load(self, project: QgsProject) -> None:
        layers = ProjectLayers.of_project(project, self._state)
        for layer in layers.layers.values():
            # A field's role follows from its layer's, so that correction counts.
            own = {"role": self._given(layer.id, None, "role")}
            first = await in_background(first_rows_of, layers, layer, QgsFeedback())
            found, roles = (layer_roles(layers, layer, first, corrections) for corrections in ({}, own))
            item = QTreeWidgetItem(self.tree, [layer.name, _words(found.layer)])
            if layer is not layers.parcels and not layer.is_table:
                self._offer(item, (layer.id, None, "role"), found.layer, LayerRole)
            for name, role in roles.fields.items():
                child = QTreeWidgetItem(item, [layer.label(name)])
                self._offer(child, (layer.id, name, "role"), role, FieldRole)
                self._offer(child, (layer.id, name, "unit"), roles.units.get(name, NO_UNIT), FIELD_UNITS)
            item.setExpanded(layer is layers.parcels)
        for raster in {one.id: one for one in layers.rasters.values()}.values():
            self._add_raster(raster.id, raster.name, raster_roles(raster.name, raster.unit, {}))

    def _add_raster(self, layer: str, name: str, roles: Roles) -> None:
        item = QTreeWidgetItem(self.tree, [name])
        self._offer(item, (layer, None, "role"), roles.layer, (LayerRole.ELEVATION, LayerRole.SLOPE, LayerRole.OTHER))
        self._offer(item, (layer, None, "unit"), roles.units.get(RASTER_VALUES, NO_UNIT), RASTER_UNITS)

    def _offer(
        self, item: QTreeWidgetItem, key: tuple[str, str | None, str], found: str, options: Iterable[str]
    ) -> None:
        self.boxes[key] = box = _Choice()
        box.addItem(tr("{what} (found)").format(what=_words(found)), "")
        for option in options:
            box.addItem(_words(option), _value(option))
        box.setCurrentIndex(max(box.findData(self._given(*key)), 0))
        item.setText(1, "")
        self.tree.setItemWidget(item, 1 if key[2] == "role" else 2, box)

    def _given(self, layer: str, field: str | None, key: str) -> str:
        corrected = self._state.roles.get(layer, {})
        return (corrected.get("fields", {}).get(field, {}) if field else corrected).get(key, "")


def _value(option: str) -> str:
    return option.value if isinstance(option, Enum) else option


def _words(option: str) -> str:
    return _value(option).replace("_", " ")
