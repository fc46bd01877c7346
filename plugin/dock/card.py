"""One answer in the history."""

from __future__ import annotations

from functools import partial

from qgis.PyQt.QtCore import pyqtSignal
from qgis.PyQt.QtWidgets import QApplication, QFrame, QInputDialog, QMenu, QVBoxLayout, QWidget

from ..ask.session import Session
from ..backend.replies import Answer
from ..common.messages import tr
from ..common.widgets import AMBER, BLUE, PURPLE, add_action, button, menu_button, notice, row, text, wide_button
from ..project.features import LETTERS
from ..project.state import HistoryEntry
from ..rules.notes import ignored_note, quoted
from .adjust import QueryEditor
from .model_box import ModelBox, fill_model_menu
from .model_inputs import save_inputs, show_picture
from .question_label import question_label

NAMED_LETTERS = 6


class Card(QFrame):
    """The newest card shows everything; older ones are brief."""

    grown = pyqtSignal()

    def __init__(self, record: HistoryEntry, session: Session) -> None:
        super().__init__()
        self.record = record
        self._session = session
        self._latest = session.latest if session.latest and session.latest.record is record else None
        self._is_rewritten = bool(self._latest and self._latest.run.notes and not self._latest.run.question.verbatim)
        self.editor: QueryEditor | None = None
        answer = record.answer
        self.setFrameShape(QFrame.Shape.StyledPanel)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(6, 6, 6, 6)
        layout.setSpacing(4)

        answered = answer.answered
        self.question = question_label(record, whole=bool(self._latest) and not answered)
        by_model = answered and answer.source == "model"
        self.source = text(tr("The model's answer, not a measurement:"), quiet=True) if by_model else None
        self.text = notice(answer.text, PURPLE if by_model else BLUE if answered else AMBER)
        self.model = ModelBox(record, self._latest, session.model)
        parts: list[QWidget | None] = [self.question, self.source, self.text, self.model]
        if self._latest:
            parts += self._details(answer)
        elif answered and record.letters:
            parts.append(text(self._legend(), quiet=True))
        if answered:
            parts += self._actions()
        elif self._latest and self._latest.run.unshared:
            share = button(tr("Send and answer"), on_click=partial(session.share_and_ask, self._latest))
            kept = tr("GeoVec then asks no more for these fields. You can take that back in Settings.")
            parts += [row(share, None), text(kept, quiet=True)]
        elif self._latest:
            verbatim = [button(tr("Ask as typed"), "", self._ask_verbatim)] if self._is_rewritten else []
            parts.append(row(button(tr("Say what I meant…"), on_click=self._correct), *verbatim, None))
        for part in parts:
            if part is not None:
                layout.addWidget(part)
        if self.editor:
            self.editor.hide()

    def _details(self, answer: Answer) -> list[QWidget]:
        parts: list[QWidget] = []
        if answer.reading:
            parts.append(text(tr("Read as: {reading}").format(reading=answer.reading), quiet=True))
        if answer.understood:
            parts.append(text(tr("Understood: {reading}").format(reading=answer.understood)))
        if answer.unread:
            parts.append(text(tr("Not understood: {words}").format(words=quoted(answer.unread))))
        if answer.ignored and not answer.answered:
            parts.append(text(ignored_note(answer.ignored).text, quiet=True))
        if len(answer.steps) > 1:
            self.steps = text(
                "\n".join(tr("{remaining:,} left: {condition}").format(**vars(step)) for step in answer.steps)
            )
            parts.append(self.steps)
        parts += [text(tr("Note: {note}").format(note=note), quiet=True) for note in answer.notes]
        for number, choice in enumerate(answer.choices, 1):
            title = choice.label if answer.answered else f"{number}. {choice.label}"
            parts.append(wide_button(title, partial(self._session.choose, choice)))
        return parts

    def _actions(self) -> list[QWidget | None]:
        self.more = more = menu_button(tr("More"), self._fill_menu)
        mark = self.model.mark or QWidget()
        if not self._latest:
            again = partial(self._session.ask_again, self.record)
            if self.record.answer.source == "model":
                return [row(button(tr("Ask again"), "", again, tr("Ask it of the map as it is now")), more, None, mark)]
            return [
                row(button(tr("Show again"), "", again, tr("Select its parcels and measure again")), more, None, mark)
            ]
        answer = self._latest.answer
        if not (answer.query and answer.editor):
            return [row(more, None, mark)]
        self.editor = editor = QueryEditor(answer.query, answer.editor)
        editor.applied.connect(partial(self._session.adjust, self.record))
        adjust = button(tr("Adjust"), tip=tr("Change the reading's numbers and choices"))
        adjust.setCheckable(True)
        adjust.toggled.connect(editor.setVisible)
        adjust.toggled.connect(self.grown)
        return [row(adjust, more, None, mark), editor]

    def _legend(self) -> str:
        named = [
            f"{letter}\u00a0=\u00a0{name}" for letter, (_, _, name) in zip(LETTERS[:NAMED_LETTERS], self.record.letters)
        ]
        return ", ".join(named) + ("…" if self.record.selected > NAMED_LETTERS else "")

    def _fill_menu(self, menu: QMenu) -> None:
        add_action(menu, tr("Copy the answer"), lambda: QApplication.clipboard().setText(self.record.answer.text))
        add_action(menu, tr("Save question…"), self._save_question)
        if self._latest:
            add_action(menu, tr("Say what I meant…"), self._correct)
            if self._is_rewritten:
                add_action(menu, tr("Ask as typed"), self._ask_verbatim)
            fill_model_menu(self._latest, self._session.model, menu)
        if self._latest and (picture := self._latest.picture):
            add_action(menu, tr("See the model's picture"), partial(show_picture, picture.png, self.window()))
            add_action(menu, tr("Save the model's inputs…"), partial(save_inputs, self._latest, self.window()))
        add_action(menu, tr("Clear the history"), self._session.clear_history)

    def _correct(self) -> None:
        question, session = self.record.question, self._session
        prompt = tr("Put the question more plainly.\nGeoVec will read it, and others like it, that way from now on.")
        means, accepted = QInputDialog.getMultiLineText(self.window(), tr("Say what I meant"), prompt, question)
        if accepted and means.strip() not in ("", question):
            session.correct(question, means.strip())

    def _ask_verbatim(self) -> None:
        self._session.ask_verbatim(self.record.question)

    def _save_question(self) -> None:
        record, session = self.record, self._session
        suggested = record.answer.reading if record.adjusted else " ".join(record.question.split())
        name, accepted = QInputDialog.getText(self.window(), tr("Save question"), tr("Name"), text=suggested)
        if accepted and name:
            entry = {"question": record.question, "query": record.answer.query, "adjusted": record.adjusted}
            session.state.saved[name] = entry
            session.save()
