"""The questions that the user has put more plainly."""

from __future__ import annotations

import json
from dataclasses import replace

from qgis.core import QgsFeedback, QgsProject
from qgis.PyQt.QtWidgets import QPlainTextEdit

from ..common.flow import Latest
from ..common.messages import explain, tr
from ..common.saving import save_as
from ..common.widgets import button
from ..project.layers import ProjectLayers
from ..project.state import ProjectState
from ..rules.wordings import Wordings
from ..training.job import corrected_questions
from .wordings_page import WordingsPage


class CorrectionsPage(WordingsPage):
    def __init__(self, project: QgsProject, state: ProjectState, wordings: Wordings) -> None:
        super().__init__(project, state, wordings)
        self._project = project
        self._state = state
        self._saving = Latest(lambda error: self.outcome.setText(explain(error)))
        self.question, self.means = QPlainTextEdit(tabChangesFocus=True), QPlainTextEdit(tabChangesFocus=True)
        for box in (self.question, self.means):
            box.setFixedHeight(2 * box.fontMetrics().lineSpacing() + 14)
        self.save = button(tr("Save for training…"), on_click=lambda: self._saving.start(self._save()))
        about = tr(
            "When a question is misread, choose “Say what I meant” on its answer. From then on it is read as you "
            "meant it, also with other parcels, numbers and names. A changed phrase holds in other questions too."
        )
        self.destroyed.connect(self._saving.cancel)
        self.lay_out(about, {tr("Question"): self.question, tr("Means"): self.means}, self.save)

    def entries(self) -> dict[str, str]:
        return self.wordings.corrections

    def fill_form(self, words: str) -> None:
        self.question.setPlainText(words)
        self.means.setPlainText(self.wordings.corrections.get(words, ""))
        self.save.setEnabled(bool(self.wordings.corrections))

    def typed(self) -> str:
        return self.question.toPlainText().strip()

    def store(self, wordings: Wordings) -> None:
        wordings.correct(self.typed(), self.means.toPlainText())

    def forget(self, wordings: Wordings, words: str) -> None:
        wordings.forget_correction(words)

    async def _save(self) -> None:
        """As `geovec-train finetune --examples` takes them: the first line carries the catalogue for all."""
        project_layers = ProjectLayers.of_project(self._project, replace(self._state, **vars(self.wordings)))
        corrected = await corrected_questions(project_layers, True, QgsFeedback())
        first, *others = corrected["corrections"]
        lines = [{**first, "catalogue": corrected["catalogue"]}, *others]
        save_as(self, "corrections.jsonl", "".join(f"{json.dumps(line)}\n" for line in lines).encode())
