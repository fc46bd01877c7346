"""One answer in the history."""

from __future__ import annotations

from functools import partial
from typing import Any

from qgis.PyQt.QtCore import Qt, pyqtSignal
from qgis.PyQt.QtWidgets import QApplication, QFrame, QInputDialog, QLabel, QMenu, QVBoxLayout, QWidget

from ..canvas.selection import LETTERS
from ..messages import tr
from ..session import Session
from ..state import Record
from .adjust import QueryEditor
from .model_inputs import save_inputs, show_picture
from .widgets import add_action, button, menu_button, notice, row, text

NAMED_LETTERS = 6


class Card(QFrame):
    """The newest card shows everything; older ones are brief."""

    grown = pyqtSignal()

    def __init__(self, record: Record, session: Session) -> None:
        super().__init__()
        self.record = record
        self._session = session
        self._current = session.current if session.current and session.current.record is record else None
        self.editor: QueryEditor | None = None
        answer = record.answer
        self.setFrameShape(QFrame.Shape.StyledPanel)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(6, 6, 6, 6)
        layout.setSpacing(4)

        answered = answer["status"] == "answered"
        self.question = text(record.question + (tr(" (adjusted)") if record.adjusted else ""), bold=True)
        self.text = notice(answer["text"], "40, 130, 220") if answered else notice(answer["text"])
        self.model = self._model_line(answer["model"])
        parts: list[QWidget | None] = [self.question, self.text, self.model]
        if self._current:
            parts += self._details(answer)
        elif answered and record.letters:
            parts.append(text(self._legend(), quiet=True))
        if answered:
            parts += self._actions()
        for part in parts:
            if part is not None:
                layout.addWidget(part)
        if self.editor:
            self.editor.hide()

    def _model_line(self, model: dict[str, Any] | None) -> QLabel | None:
        if id(self.record) in self._session.waiting_for_model:
            return text(tr("Model: working… (it loads on the first question)"), quiet=True)
        if model is None:
            return None
        facts = {"said": model["text"], "confidence": model["confidence"]}
        if model["agrees"]:
            return notice(tr("Model: {said} (confidence {confidence:.1%}). It agrees.").format(**facts), "40, 170, 70")
        return notice(tr("Model: {said} (confidence {confidence:.1%}). It disagrees.").format(**facts))

    def _details(self, answer: dict[str, Any]) -> list[QWidget]:
        parts: list[QWidget] = []
        if answer["reading"]:
            parts.append(text(tr("Read as: {reading}").format(reading=answer["reading"]), quiet=True))
        if len(answer["steps"]) > 1:
            self.steps = text("\n".join(f"{step['remaining']:,} left: {step['condition']}" for step in answer["steps"]))
            parts.append(self.steps)
        parts += [text(tr("Note: {note}").format(note=note), quiet=True) for note in answer["notes"]]
        for choice in answer["choices"]:
            label = self.fontMetrics().elidedText(choice["label"], Qt.TextElideMode.ElideRight, 280)
            parts.append(row(button(label, on_click=partial(self._choose, choice)), None))
        return parts

    def _actions(self) -> list[QWidget | None]:
        self.more = more = menu_button(tr("More"), self._fill_menu)
        if not self._current:
            again = partial(self._session.ask_again, self.record)
            return [row(button(tr("Show again"), "", again, tr("Select its parcels and measure again")), more, None)]
        editor = QueryEditor(self.record.answer["query"])
        if editor.empty:
            return [row(more, None)]
        self.editor = editor
        editor.applied.connect(partial(self._session.ask_again, self.record))
        adjust = button(tr("Adjust"), tip=tr("Change the reading's numbers and choices"))
        adjust.setCheckable(True)
        adjust.toggled.connect(editor.setVisible)
        adjust.toggled.connect(self.grown)
        return [row(adjust, more, None), editor]

    def _legend(self) -> str:
        named = [
            f"{letter}\u00a0=\u00a0{name}" for letter, (_, _, name) in zip(LETTERS[:NAMED_LETTERS], self.record.letters)
        ]
        return ", ".join(named) + ("…" if self.record.selected > NAMED_LETTERS else "")

    def _choose(self, choice: dict[str, Any]) -> None:
        if choice["query"]:
            self._session.ask_again(self.record, choice["query"])
        else:
            self._session.ask(choice["question"])

    def _fill_menu(self, menu: QMenu) -> None:
        add_action(menu, tr("Copy the answer"), lambda: QApplication.clipboard().setText(self.record.answer["text"]))
        add_action(menu, tr("Save question…"), self._save_question)
        if self._current and self._current.picture:
            add_action(menu, tr("See the model's picture"), partial(show_picture, self._current.picture, self.window()))
            add_action(menu, tr("Save the model's inputs…"), partial(save_inputs, self._current, self.window()))
        add_action(menu, tr("Clear the history"), self._session.clear_history)

    def _save_question(self) -> None:
        record, session = self.record, self._session
        suggested = record.answer["reading"] if record.adjusted else record.question
        name, accepted = QInputDialog.getText(self.window(), tr("Save question"), tr("Name"), text=suggested)
        if accepted and name:
            entry = {"question": record.question, "query": record.answer["query"], "adjusted": record.adjusted}
            session.state.saved[name] = entry
            session.save()
