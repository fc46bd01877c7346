"""The questions that the user has put more plainly."""

from __future__ import annotations

import json
from dataclasses import replace

from qgis.core import QgsFeedback, QgsProject
from qgis.PyQt.QtWidgets import QListWidget, QVBoxLayout, QWidget

from ..common.flow import Latest
from ..common.messages import explain, tr
from ..common.saving import save_as
from ..common.widgets import button, row, text
from ..project.layers import ProjectLayers
from ..project.state import ProjectState
from ..training.job import corrected_questions


class CorrectionsPage(QWidget):
    def __init__(self, project: QgsProject, state: ProjectState) -> None:
        super().__init__()
        self._project = project
        self._state = state
        self._corrections = dict(state.corrections)
        self._saving = Latest(lambda error: self.outcome.setText(explain(error)))
        self.list = QListWidget(wordWrap=True, alternatingRowColors=True)
        self.remove = button(tr("Remove"), on_click=self._remove)
        self.save = button(tr("Save as file…"), on_click=lambda: self._saving.start(self._save()))
        self.outcome = text(bold=True)
        about = tr(
            "When a question is misread, choose “Say what I meant” on its answer. That question is read as you meant "
            "it from then on, and training teaches the reader others like it."
        )
        layout = QVBoxLayout(self)
        for part in (text(about), self.list, row(self.remove, self.save, None), self.outcome):
            layout.addWidget(part)
        self.destroyed.connect(self._saving.cancel)
        self._show()

    def apply(self) -> None:
        self._state.corrections = self._corrections

    def _remove(self) -> None:
        if self.list.currentRow() >= 0:
            del self._corrections[list(self._corrections)[self.list.currentRow()]]
            self._show()

    def _show(self) -> None:
        self.list.clear()
        self.list.addItems(f"{question}\n→ {means}" for question, means in self._corrections.items())
        for part in (self.remove, self.save):
            part.setEnabled(bool(self._corrections))

    async def _save(self) -> None:
        """As `geovec-train finetune --examples` takes them: the first line carries the catalogue for all."""
        project_layers = ProjectLayers.of_project(self._project, replace(self._state, corrections=self._corrections))
        corrected = await corrected_questions(project_layers, True, QgsFeedback())
        first, *others = corrected["corrections"]
        lines = [{**first, "catalogue": corrected["catalogue"]}, *others]
        save_as(self, "corrections.jsonl", "".join(f"{json.dumps(line)}\n" for line in lines).encode())
