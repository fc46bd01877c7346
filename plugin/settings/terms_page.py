"""The office's own words for a field's values, such as "vacant"."""

from __future__ import annotations

from qgis.core import Qgis, QgsProject
from qgis.gui import QgsCheckableComboBox, QgsFieldComboBox, QgsMapLayerComboBox
from qgis.PyQt.QtWidgets import QFormLayout, QLineEdit, QListWidget, QWidget

from ..common.messages import tr
from ..common.widgets import button, row, text
from ..project.snapshot import plain
from ..project.state import ProjectState
from ..rules.listing import MAX_LISTED
from ..rules.numbers import as_text


class TermsPage(QWidget):
    def __init__(self, project: QgsProject, state: ProjectState) -> None:
        super().__init__()
        self._state = state
        self._terms = list(state.terms)
        self.word = QLineEdit()
        self.word.setPlaceholderText("vacant")
        self.layer = QgsMapLayerComboBox()
        self.layer.setFilters(Qgis.LayerFilter.HasGeometry)
        self.layer.setLayer(state.parcel_layer(project))
        self.field = QgsFieldComboBox()
        self.field.setLayer(self.layer.currentLayer())
        self.values = QgsCheckableComboBox()
        self.add = button(tr("Add"), on_click=self._add)
        self.list = QListWidget()
        form = QFormLayout(self)
        form.addRow(text(tr("Give a word of your own to some of a field's values, then use it in questions.")))
        form.addRow(tr("Word"), self.word)
        form.addRow(tr("Layer"), self.layer)
        form.addRow(tr("Field"), self.field)
        form.addRow(tr("Values"), self.values)
        form.addRow(row(self.add, button(tr("Remove"), on_click=self._remove), None))
        form.addRow(self.list)
        self.layer.layerChanged.connect(self.field.setLayer)
        self.field.fieldChanged.connect(self._list_values)
        self._show()

    def apply(self) -> None:
        self._add()
        self._state.terms = self._terms

    def _list_values(self, name: str) -> None:
        self.values.clear()
        if name:
            layer = self.layer.currentLayer()
            values = layer.uniqueValues(layer.fields().indexOf(name), MAX_LISTED)
            self.values.addItems(sorted({as_text(plain(value)) for value in values} - {""}))

    def _add(self) -> None:
        word, values = self.word.text().strip(), self.values.checkedItems()
        if word and values:
            place = {"layer": self.layer.currentLayer().id(), "field": self.field.currentField()}
            self._terms = [term for term in self._terms if term["word"] != word]
            self._terms.append({"word": word, **place, "values": values})
            self.word.clear()
            self._show()

    def _remove(self) -> None:
        if self.list.currentRow() >= 0:
            del self._terms[self.list.currentRow()]
            self._show()

    def _show(self) -> None:
        self.list.clear()
        self.list.addItems(f"{term['word']}: {term['field']} = {'; '.join(term['values'])}" for term in self._terms)
