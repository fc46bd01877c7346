"""Where the backend runs: on this computer, or on a server."""

from __future__ import annotations

from qgis.gui import QgsFileWidget, QgsPasswordLineEdit
from qgis.PyQt.QtCore import QUrl
from qgis.PyQt.QtNetwork import QHostAddress
from qgis.PyQt.QtWidgets import QComboBox, QFormLayout, QLineEdit, QPushButton, QRadioButton, QWidget

from ..backend.client import Address, Client
from ..backend.connection import BackendSettings, Connection
from ..common.flow import Latest
from ..common.messages import UserError, explain, tr
from ..common.widgets import row, text
from .diagnostics_button import DiagnosticsButton


class BackendPage(QWidget):
    def __init__(self, connection: Connection) -> None:
        super().__init__()
        self._connection = connection
        self._saved = BackendSettings.load()
        self._testing = Latest(lambda error: self.outcome.setText(explain(error)))
        self.local = QRadioButton(tr("On this computer"))
        self.backbone = QgsFileWidget()
        self.backbone.setStorageMode(QgsFileWidget.StorageMode.GetDirectory)
        self.backbone.setFilePath(self._saved.backbone_folder)
        self.backbone.lineEdit().setPlaceholderText(tr("Optional: a copy of the backbone, in place of its download"))
        self.device = QComboBox()
        for title, choice in ((tr("A GPU if one can run the model"), ""), (tr("CPU"), "cpu"), (tr("GPU only"), "gpu")):
            self.device.addItem(title, choice)
        self.device.setCurrentIndex(max(self.device.findData(self._saved.device), 0))
        self.diagnostics = DiagnosticsButton(connection)
        self.set_up = QPushButton(tr("Set up or repair"))
        self.remote = QRadioButton(tr("On a server"))
        self.url = QLineEdit(self._saved.url)
        self.url.setPlaceholderText("https://gpu.example.org:8765")
        self.token = QgsPasswordLineEdit()
        self.token.setPlaceholderText(tr("Stored in QGIS") if self._saved.authcfg else "")
        self.test = QPushButton(tr("Test connection"))
        self.outcome = text(bold=True)

        form = QFormLayout(self)
        form.addRow(self.local)
        form.addRow(text(tr("None of your data leaves this computer, unless you name a language model."), quiet=True))
        form.addRow(tr("Model folder"), self.backbone)
        form.addRow(tr("Device"), self.device)
        form.addRow("", row(self.set_up, self.diagnostics, None))
        form.addRow(self.remote)
        disclosure = tr(
            "The server gets your question; the names of the ticked layers and fields; categories, such as land uses, "
            "and the names of streets and public places; the geometry that the question uses; and a picture of the "
            "visible layers round the selection or in view, without labels. Owners, addresses and ids are matched "
            "here. GeoVec asks before it sends any other field."
        )
        form.addRow(text(disclosure, quiet=True))
        form.addRow(tr("Address"), self.url)
        form.addRow(tr("Token"), self.token)
        form.addRow("", row(self.test, None))
        form.addRow(self.outcome)

        self.test.clicked.connect(lambda: self._testing.start(self._test()))
        self.remote.toggled.connect(self._enable)
        self.destroyed.connect(self._testing.cancel)
        (self.remote if self._saved.url else self.local).setChecked(True)
        self._enable()

    def apply(self) -> None:
        saved = self._saved
        settings = BackendSettings("", "", self.backbone.filePath(), device=self.device.currentData())
        if self.remote.isChecked():
            address = self._address()
            settings.url, settings.authcfg = address.url, saved.authcfg
            if address.token:
                settings.store_token(address.token)
        if settings.url == saved.url:  # A checkpoint belongs to its backend.
            now = BackendSettings.load()
            settings.checkpoint, settings.checkpoint_name = now.checkpoint, now.checkpoint_name
        settings.save()
        if any(getattr(settings, name) != getattr(saved, name) for name in ("url", "backbone_folder", "device")):
            self._connection.local.stop()

    def _enable(self) -> None:
        for part in (self.url, self.token, self.test):
            part.setEnabled(self.remote.isChecked())
        for part in (self.backbone, self.device, self.set_up):
            part.setEnabled(not self.remote.isChecked())

    def _address(self) -> Address:
        url, token = QUrl(self.url.text().strip()), self.token.text().strip()
        loopback = url.host() == "localhost" or QHostAddress(url.host()).isLoopback()
        if not url.host() or url.scheme() not in (("https", "http") if loopback else ("https",)):
            raise UserError(tr("The address must begin with https://, or the token and your data would travel bare."))
        if token:
            return Address(url.toString(), token=token)
        if url.toString() != self._saved.url:  # The stored token belongs to the old server.
            raise UserError(tr("The server needs a token: enter the one that its administrator gave you."))
        return Address(url.toString(), authcfg=self._saved.authcfg)

    async def _test(self) -> None:
        self.outcome.setText(tr("Connecting…"))
        self.outcome.setText(tr("Connected.") + " " + await Client(self._address()).describe())
