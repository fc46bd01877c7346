"""The panel. It only puts its parts together."""

from __future__ import annotations

from qgis.core import QgsProject
from qgis.gui import QgsDockWidget, QgsMapCanvas
from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtWidgets import QSplitter, QWidget

from ..ask.session import Session
from ..backend.connection import BackendSettings, Connection
from ..canvas.subject import Subject
from ..common.widgets import column
from ..settings.dialog import SettingsDialog
from .footer import Footer
from .history import History
from .question_box import QuestionBox
from .results_box import ResultsBox
from .setup_box import SetupBox
from .subject_box import SubjectBox

WIDTH = 345


class Dock(QgsDockWidget):
    def __init__(
        self, project: QgsProject, canvas: QgsMapCanvas, connection: Connection, parent: QWidget | None = None
    ) -> None:
        super().__init__("GeoVec", parent)
        self.setObjectName("GeoVecDock")
        self._canvas = canvas
        self.session = Session(project, Subject(project, canvas, self), connection, self)
        self.setup = SetupBox(connection)
        self.subject = SubjectBox(self.session, canvas)
        self.question = QuestionBox(self.session)
        self.history = History(self.session, canvas)
        self.results = ResultsBox(self.session, canvas)
        self.footer = Footer(self.session)

        splitter = QSplitter(Qt.Orientation.Vertical)
        splitter.setChildrenCollapsible(False)
        splitter.addWidget(self.history)
        splitter.addWidget(self.results)
        splitter.setSizes([600, 360])
        body = column(self.setup, self.subject, self.question, splitter, self.footer)
        body.layout().setContentsMargins(4, 4, 4, 4)
        body.layout().setStretchFactor(splitter, 1)
        body.setMinimumWidth(WIDTH)
        self.setWidget(body)

        self.subject.settings.clicked.connect(self._open_settings)
        self.setup.usable.connect(self.footer.greet)
        self.openedStateChanged.connect(self._on_opened)
        self.setup.refresh()
        self.session.load()

    def shut_down(self) -> None:
        self.footer.shut_down()
        self.setup.stop()
        self.session.stop()
        self.session.subject.close()
        self._on_opened(False)

    def _on_opened(self, opened: bool) -> None:
        """A closed panel leaves nothing on the map."""
        self.session.subject.overlay.set_visible(opened)
        if opened:
            self.question.input.setFocus()
            if not BackendSettings.load().url:  # A server's token would have QGIS ask for its master password.
                self.footer.greet()
        else:
            self._canvas.unsetMapTool(self.subject.pick_tool)
            self._canvas.unsetMapTool(self.subject.point_tool)

    def _open_settings(self) -> None:
        self.footer.training.hide()  # What it shows belongs to the backend, which may now change.
        dialog = SettingsDialog(self.session, self)
        dialog.backend.set_up.clicked.connect(self.setup.install)
        dialog.accepted.connect(self.setup.refresh)
        dialog.accepted.connect(self.footer.greet)
        dialog.open()
