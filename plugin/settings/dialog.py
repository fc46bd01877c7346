"""The dialog that holds the pages of settings."""

from __future__ import annotations

from copy import deepcopy

from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtWidgets import QDialog, QDialogButtonBox, QTabWidget, QVBoxLayout, QWidget

from ..ask.session import Session
from ..common.messages import UserError, tr
from .backend_page import BackendPage
from .corrections_page import CorrectionsPage
from .data_page import DataPage
from .language_model_page import LanguageModelPage
from .roles_page import RolesPage
from .terms_page import TermsPage


class SettingsDialog(QDialog):
    def __init__(self, session: Session, parent: QWidget) -> None:
        super().__init__(parent)
        self._session = session
        self.setWindowTitle(tr("GeoVec settings"))
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.data = DataPage(session.project, session.state)
        self.roles = RolesPage(session.project, session.state)
        self.finished.connect(self.roles.loading.cancel)
        self._wordings = deepcopy(session.state.wordings)
        self.terms = TermsPage(session.project, session.state, self._wordings)
        self.corrections = CorrectionsPage(session.project, session.state, self._wordings)
        for page in (self.terms, self.corrections):
            page.file.imported.connect(self.terms.show_entries)
            page.file.imported.connect(self.corrections.show_entries)
        self.backend = BackendPage(session.connection)
        self.language_model = LanguageModelPage(session.connection)
        self.tabs = QTabWidget()
        self.tabs.addTab(self.data, tr("Layers and fields"))
        self.tabs.addTab(self.roles, tr("Roles"))
        self.tabs.addTab(self.terms, tr("Terms"))
        self.tabs.addTab(self.corrections, tr("Corrections"))
        self.tabs.addTab(self.backend, tr("Backend"))
        self.tabs.addTab(self.language_model, tr("Language model"))
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Ok | QDialogButtonBox.StandardButton.Cancel)
        layout = QVBoxLayout(self)
        layout.addWidget(self.tabs)
        layout.addWidget(buttons)
        self.resize(760, 560)
        buttons.accepted.connect(self.accept)
        buttons.rejected.connect(self.reject)
        self.backend.set_up.clicked.connect(self.accept)
        if session.connection.needs_setup:
            self.tabs.setCurrentWidget(self.backend)

    def accept(self) -> None:
        for page in (self.terms, self.corrections):
            if not page.keep_entry():
                self.tabs.setCurrentWidget(page)
                return
        for page in (self.language_model, self.backend):
            try:
                page.apply()
            except UserError as error:
                page.outcome.setText(str(error))
                self.tabs.setCurrentWidget(page)
                return
        self.data.apply()
        self.roles.apply()
        state, wordings = self._session.state, self._wordings
        state.corrections, state.definitions, state.terms = wordings.corrections, wordings.definitions, wordings.terms
        self._session.save()
        self._session.subject.refresh()
        super().accept()
