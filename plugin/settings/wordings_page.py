"""What the pages of terms and of corrections share: a list, and a form that adds an entry or changes the marked one."""

from __future__ import annotations

from copy import deepcopy

from qgis.core import QgsProject
from qgis.PyQt.QtWidgets import QFormLayout, QListWidget, QWidget

from ..common.messages import tr
from ..common.widgets import button, row, text
from ..project.state import ProjectState
from ..rules.wordings import Wordings, WordingsError
from .wordings_file import WordingsFile


class WordingsPage(QWidget):
    """It changes `wordings`, the dialog's own copy. An entry goes by its words: the question, or the term."""

    def __init__(self, project: QgsProject, state: ProjectState, wordings: Wordings) -> None:
        super().__init__()
        self.wordings = wordings
        self._marked = ""
        self.list = QListWidget(wordWrap=True, alternatingRowColors=True)
        self.add = button(tr("Add"), on_click=self.keep_entry)
        self.new = button(tr("New"), on_click=self.show_entries)
        self.remove = button(tr("Remove"), on_click=self._remove)
        self.file = WordingsFile(project, state, wordings)
        self.outcome = text(bold=True)
        self.file.reported.connect(self.outcome.setText)
        self.list.currentRowChanged.connect(self._mark)

    def entries(self) -> dict[str, str]:
        """What each entry is read as, by its words."""
        raise NotImplementedError

    def fill_form(self, words: str) -> None:
        """With no words, empties it."""
        raise NotImplementedError

    def typed(self) -> str:
        """The words in the form."""
        raise NotImplementedError

    def store(self, wordings: Wordings) -> None:
        """Adds the form's entry."""
        raise NotImplementedError

    def forget(self, wordings: Wordings, words: str) -> None:
        raise NotImplementedError

    def lay_out(self, about: str, fields: dict[str, QWidget], *buttons: QWidget) -> None:
        form = QFormLayout(self)
        form.addRow(text(about))
        for title, field in fields.items():
            form.addRow(title, field)
        for part in (row(self.add, self.new, self.remove, None, *buttons, self.file), self.outcome, self.list):
            form.addRow(part)
        self.show_entries()

    def keep_entry(self) -> bool:
        """False if the form holds an entry that cannot be kept, and then the page says why."""
        if not self.typed():
            return True
        try:
            for wordings in (deepcopy(self.wordings), self.wordings):  # A refused change leaves the old entry.
                self.forget(wordings, self._marked)
                self.store(wordings)
        except WordingsError as error:
            self.outcome.setText(str(error))
            return False
        self.show_entries()
        return True

    def show_entries(self) -> None:
        self.list.clear()
        self.list.addItems(f"{words}\n→ {means}" for words, means in self.entries().items())
        self.outcome.clear()
        self._mark(-1)

    def _mark(self, place: int) -> None:
        self._marked = next(iter(list(self.entries())[place : place + 1]), "") if place >= 0 else ""
        self.fill_form(self._marked)
        self.add.setText(tr("Change") if self._marked else tr("Add"))
        self.remove.setEnabled(bool(self._marked))

    def _remove(self) -> None:
        self.forget(self.wordings, self._marked)
        self.show_entries()
