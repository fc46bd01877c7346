"""The button that copies what a report of a fault needs."""

from qgis.PyQt.QtCore import QTimer
from qgis.PyQt.QtWidgets import QApplication, QPushButton

from ..backend.connection import Connection
from ..backend.diagnostics import diagnostics
from ..common.messages import tr


class DiagnosticsButton(QPushButton):
    def __init__(self, connection: Connection) -> None:
        title = tr("Copy diagnostics")
        super().__init__(title)
        self._connection = connection
        self.setToolTip(tr("Versions, hardware and the last errors, with no passwords, tokens or layer data."))
        self._thanks = QTimer(self, singleShot=True, interval=2000)
        self._thanks.timeout.connect(lambda: self.setText(title))
        self.clicked.connect(self._copy)

    def _copy(self) -> None:
        QApplication.clipboard().setText(diagnostics(self._connection.installation, self._connection.environment()))
        self.setText(tr("Copied"))
        self._thanks.start()
