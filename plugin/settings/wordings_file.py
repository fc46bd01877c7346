"""Exporting and importing the corrections and terms, as the file that `geovec ask --wordings` takes."""

from __future__ import annotations

from copy import deepcopy
from dataclasses import replace
from pathlib import Path

from qgis.core import QgsProject, QgsVectorLayer
from qgis.PyQt.QtCore import pyqtSignal
from qgis.PyQt.QtWidgets import QFileDialog, QHBoxLayout, QWidget

from ..common.messages import tr
from ..common.saving import save_as
from ..common.widgets import button
from ..project.state import ProjectState
from ..rules.wordings import MAX_FILE_BYTES, Wordings, WordingsError


class WordingsFile(QWidget):
    """The project knows a term's layer by its id. The file knows it by its name, and leaves out the parcels'."""

    imported = pyqtSignal()
    reported = pyqtSignal(str)

    def __init__(self, project: QgsProject, state: ProjectState, wordings: Wordings) -> None:
        super().__init__()
        self._project = project
        self._parcels = state.parcel_layer(project)
        self._wordings = wordings
        layout = QHBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(button(tr("Export…"), "", self._export, tr("Save the corrections and terms as a file")))
        layout.addWidget(button(tr("Import…"), "", self._import, tr("Add a file's corrections and terms")))

    def _export(self) -> None:
        terms = [
            {**term, "layer": None if layer is self._parcels else layer.name()}
            for term in self._wordings.terms
            if (layer := self._project.mapLayer(term["layer"])) is not None
        ]
        save_as(self, "wordings.json", replace(self._wordings, terms=terms).to_json())

    def _import(self) -> None:
        path, _ = QFileDialog.getOpenFileName(self, tr("Import corrections and terms"), "", "*.json")
        if not path:
            return
        try:
            with Path(path).open("rb") as file:
                found = Wordings.from_json(file.read(MAX_FILE_BYTES + 1))
            placed = [{**term, "layer": self._layer_id(term["layer"], term["field"])} for term in found.terms]
            found.terms = [term for term in placed if term["layer"]]
            deepcopy(self._wordings).update(found)  # Past a limit, nothing is added.
        except (OSError, WordingsError) as error:
            self.reported.emit(tr("{name} was not imported. {cause}").format(name=Path(path).name, cause=error))
            return
        self._wordings.update(found)
        self.imported.emit()
        message = tr("Imported {count}.").format(count=found.count)
        if lost := [term["word"] for term in placed if not term["layer"]]:
            message += " " + tr("Left out, as the project lacks their fields: {words}.").format(words=", ".join(lost))
        self.reported.emit(message)

    def _layer_id(self, name: str | None, field: str) -> str | None:
        layers = self._project.mapLayersByName(name) if name else [self._parcels]
        held = (one for one in layers if isinstance(one, QgsVectorLayer) and field in one.fields().names())
        return next((layer.id() for layer in held), None)
