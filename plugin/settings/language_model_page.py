"""The optional language model's address, name, key and time-out."""

from __future__ import annotations

from qgis.core import QgsApplication
from qgis.gui import QgsPasswordLineEdit
from qgis.PyQt.QtWidgets import QCheckBox, QFormLayout, QLineEdit, QSpinBox, QWidget

from ..backend.connection import Connection
from ..backend.language_model import LanguageModelSettings
from ..common.messages import UserError, tr
from ..common.widgets import row, text
from ..rules.language_model import EXAMPLE_URL, MAX_TIMEOUT, settings_fault


class LanguageModelPage(QWidget):
    def __init__(self, connection: Connection) -> None:
        super().__init__()
        self._connection = connection
        saved = LanguageModelSettings.load()
        self.on = QCheckBox(tr("Ask a language model when a question is unclear"))
        self.url = QLineEdit(saved.url)
        self.url.setPlaceholderText(EXAMPLE_URL)
        self.name = QLineEdit(saved.name)
        self.key = QgsPasswordLineEdit()
        self.key.setPlaceholderText(tr("Stored in QGIS") if saved.authcfg else tr("Optional"))
        self.timeout = QSpinBox()
        self.timeout.setRange(1, MAX_TIMEOUT)
        self.timeout.setSuffix(tr(" s"))
        self.timeout.setValue(saved.timeout)
        self.outcome = text(bold=True)

        form = QFormLayout(self)
        form.addRow(self.on)
        disclosure = tr(
            "It gets the question, the names of the ticked layers and fields, categories, and the names of public "
            "places. You confirm its reading before anything is measured. Its accuracy was not measured."
        )
        form.addRow(text(disclosure, quiet=True))
        form.addRow(tr("Address"), self.url)
        form.addRow(tr("Model"), self.name)
        form.addRow(tr("API key"), self.key)
        form.addRow(tr("Time-out"), row(self.timeout, None))
        form.addRow(text(tr("This is for the backend on this computer. A server uses its own, or none."), quiet=True))
        form.addRow(self.outcome)
        for part in (self.url, self.name, self.key, self.timeout):
            part.setEnabled(False)
            self.on.toggled.connect(part.setEnabled)
        self.on.setChecked(bool(saved.url))

    def apply(self) -> None:
        saved, chosen = LanguageModelSettings.load(), LanguageModelSettings()
        if self.on.isChecked():
            url, name, key = (box.text().strip() for box in (self.url, self.name, self.key))
            if fault := settings_fault(url, name, key, self.timeout.value()):
                raise UserError(fault)
            authcfg = saved.authcfg if url == saved.url else ""  # A stored key belongs to its address.
            chosen = LanguageModelSettings(url, name, authcfg, self.timeout.value())
            if key:
                chosen.store_key(key)
        if saved.authcfg not in ("", chosen.authcfg):
            QgsApplication.authManager().removeAuthenticationConfig(saved.authcfg)
        chosen.save()
        if chosen != saved:
            self._connection.local.stop()
