"""The office's own terms: for other words, as "lot coverage" is, or for some of a field's values, as "vacant" is."""

from __future__ import annotations

from qgis.core import Qgis, QgsProject
from qgis.gui import QgsCheckableComboBox, QgsFieldComboBox, QgsMapLayerComboBox
from qgis.PyQt.QtWidgets import QLineEdit

from ..common.messages import tr
from ..project.snapshot import plain
from ..project.state import ProjectState
from ..rules.listing import MAX_LISTED
from ..rules.numbers import as_text
from ..rules.wordings import Wordings
from .wordings_page import WordingsPage


class TermsPage(WordingsPage):
    def __init__(self, project: QgsProject, state: ProjectState, wordings: Wordings) -> None:
        super().__init__(project, state, wordings)
        self._project = project
        self.word = QLineEdit(placeholderText=tr("sensitive site"))
        self.means = QLineEdit(placeholderText=tr("school or park"))
        self.layer = QgsMapLayerComboBox()
        self.layer.setFilters(Qgis.LayerFilter.HasGeometry)
        self.layer.setLayer(state.parcel_layer(project))
        self.field = QgsFieldComboBox()
        self.field.setLayer(self.layer.currentLayer())
        self.values = QgsCheckableComboBox()
        self.layer.layerChanged.connect(self.field.setLayer)
        self.field.fieldChanged.connect(self._list_values)
        self.means.textChanged.connect(self._offer_values)
        about = tr(
            "Say what a term of your own means in plainer words, or give it to some of a field's values. "
            "Then use it in any question."
        )
        of_values = {tr("Or layer"): self.layer, tr("Field"): self.field, tr("Values"): self.values}
        self.lay_out(about, {tr("Term"): self.word, tr("Means"): self.means, **of_values})

    def entries(self) -> dict[str, str]:
        of_values = {term["word"]: f"{term['field']} = {'; '.join(term['values'])}" for term in self.wordings.terms}
        return {**self.wordings.definitions, **of_values}

    def fill_form(self, words: str) -> None:
        self.word.setText(words)
        self.means.setText(self.wordings.definitions.get(words, ""))
        self.values.deselectAllOptions()
        for term in (term for term in self.wordings.terms if term["word"] == words):
            self.layer.setLayer(self._project.mapLayer(term["layer"]))
            self.field.setField(term["field"])
            self._list_values(self.field.currentField())
            self.values.addItems([value for value in term["values"] if self.values.findText(value) < 0])
            self.values.setCheckedItems(term["values"])

    def typed(self) -> str:
        return self.word.text().strip()

    def store(self, wordings: Wordings) -> None:
        values, layer = self.values.checkedItems(), self.layer.currentLayer()
        if values and layer is not None and not self.means.text():
            wordings.name_values(self.typed(), self.field.currentField(), values, layer.id())
        else:
            wordings.define(self.typed(), self.means.text())

    def forget(self, wordings: Wordings, words: str) -> None:
        wordings.forget_term(words)

    def _offer_values(self, means: str) -> None:
        for part in (self.layer, self.field, self.values):
            part.setEnabled(not means)

    def _list_values(self, name: str) -> None:
        self.values.clear()
        if name:
            layer = self.layer.currentLayer()
            values = layer.uniqueValues(layer.fields().indexOf(name), MAX_LISTED)
            self.values.addItems(sorted({as_text(plain(value)) for value in values} - {""}))
