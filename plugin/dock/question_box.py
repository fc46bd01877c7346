"""Where a question is typed, or taken from the examples and the saved ones."""

from __future__ import annotations

from functools import partial

from qgis.PyQt.QtCore import Qt, pyqtSignal
from qgis.PyQt.QtGui import QKeyEvent
from qgis.PyQt.QtWidgets import QMenu, QPlainTextEdit, QProgressBar, QPushButton, QVBoxLayout, QWidget

from ..ask.examples import example_questions
from ..ask.session import Session
from ..common.messages import tr
from ..common.widgets import RED, add_action, button, menu_button, notice, row, text
from ..project.state import HistoryEntry, has_shapes

FEWEST_LINES, MOST_LINES = 2, 8


class QuestionEdit(QPlainTextEdit):
    """Grows with a long question. Enter asks it, Shift+Enter begins a new line, and Tab moves on."""

    begun = pyqtSignal()
    entered = pyqtSignal()

    def __init__(self) -> None:
        super().__init__()
        self.setTabChangesFocus(True)
        self.document().documentLayout().documentSizeChanged.connect(self._fit)
        self._fit()

    def text(self) -> str:
        return self.toPlainText().strip()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() not in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            was_empty = self.document().isEmpty()
            super().keyPressEvent(event)
            if len(self.toPlainText()) == 1 or (was_empty and self.text()):
                self.begun.emit()
        elif event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
            self.insertPlainText("\n")
        else:
            self.entered.emit()

    def _fit(self) -> None:
        lines = min(
            max(round(self.document().size().height()), FEWEST_LINES), MOST_LINES
        )  # A plain text's is in lines.
        self.setFixedHeight(lines * (self.fontMetrics().lineSpacing() + 1) + 12)


class QuestionBox(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._submitted = ""
        self.input = QuestionEdit()
        self.input.setPlaceholderText(tr("Ask about your parcels…"))
        self.input.setAccessibleName(tr("Question"))
        self.ask = QPushButton(tr("Ask"))
        self.ask.setFixedWidth(self.fontMetrics().horizontalAdvance(self.ask.text()) + 28)
        self.examples = menu_button(tr("Examples"), self._fill_examples)
        self.saved = menu_button(tr("Saved"), self._fill_saved)
        self.progress = QProgressBar()
        self.progress.setRange(0, 0)
        self.progress.setFixedSize(50, 8)
        self.stop = button(tr("Stop"), on_click=self._stop)
        self.looking = text(tr("The model is looking at the map… (it loads on the first question)"), quiet=True)
        self.error = notice(tint=RED)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(4)
        layout.addWidget(self.input)
        layout.addWidget(row(self.examples, self.saved, None, self.progress, self.stop, self.ask))
        layout.addWidget(self.looking)
        layout.addWidget(self.error)

        self.input.begun.connect(session.read_ahead)
        self.input.entered.connect(self._ask)
        self.ask.clicked.connect(self._ask)
        session.busy_changed.connect(self._show_busy)
        session.looking.connect(self.looking.show)
        session.answered.connect(self._on_answer)
        session.dismissed.connect(self.input.clear)
        session.failed.connect(self.show_error)
        session.subject.failed.connect(self.show_error)
        self._show_busy()
        self.show_error("")

    def submit(self, question: str) -> None:
        self.input.setPlainText(question)
        self._ask()

    def show_error(self, message: str) -> None:
        self.error.setText(message)
        self.error.setVisible(bool(message))

    def _ask(self) -> None:
        if question := self.input.text():
            self._submitted = question
            self._session.submit(question)
        else:
            self.show_error(tr("There is no question yet: type one, or take one from Examples."))

    def _stop(self) -> None:
        unanswered = self._session.measuring
        self._session.stop()
        if unanswered:
            self.show_error(tr("Stopped before there was an answer: press Ask to try again."))

    def _on_answer(self, record: HistoryEntry) -> None:
        """The question stays. Unless it is to be reworded it is selected, so that typing replaces it."""
        answer = record.answer
        if (answer.answered or answer.choices) and self.input.text() in (record.question, self._submitted):
            self.input.selectAll()

    def _show_busy(self) -> None:
        self.progress.setVisible(self._session.busy)
        self.stop.setVisible(self._session.busy)
        if self._session.measuring:
            self.show_error("")
        else:
            self.looking.hide()

    def _fill_examples(self, menu: QMenu) -> None:
        state, project, subject = self._session.state, self._session.project, self._session.subject
        context = [
            layer
            for layer in state.usable_layers(project)
            if has_shapes(layer) and layer is not state.parcel_layer(project)
        ]
        markers = any(item.type() == "marker" for item in project.mainAnnotationLayer().items().values())
        for question in example_questions(len(subject.selection.features), subject.point is not None, markers, context):
            add_action(menu, question, partial(self.submit, question))

    def _fill_saved(self, menu: QMenu) -> None:
        saved = self._session.state.saved
        for name, entry in saved.items():
            add_action(menu, name, partial(self._session.ask, entry["question"], entry["query"], entry["adjusted"]))
        if not saved:
            menu.addAction(tr("To keep a question, choose More > Save question on its answer")).setEnabled(False)
            return
        menu.addSeparator()
        forget = menu.addMenu(tr("Forget"))
        for name in saved:
            add_action(forget, name, partial(self._forget, name))

    def _forget(self, name: str) -> None:
        del self._session.state.saved[name]
        self._session.save()
