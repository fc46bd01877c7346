"""The local backend's set-up, with its progress."""

from __future__ import annotations

from qgis.PyQt.QtCore import Qt, pyqtSignal
from qgis.PyQt.QtWidgets import QProgressBar, QPushButton, QVBoxLayout, QWidget

from ..backend.computer import CPU_GIGABYTES, GPU_GIGABYTES, Computer
from ..backend.connection import Connection
from ..backend.installer import Installer
from ..common.flow import Latest
from ..common.messages import explain, tr
from ..common.widgets import notice, row, text
from ..settings.diagnostics_button import DiagnosticsButton


class SetupBox(QWidget):
    """Shown only while there is something to set up."""

    usable = pyqtSignal()

    def __init__(self, connection: Connection) -> None:
        super().__init__()
        self._connection = connection
        self._installing = Latest(self._show_failure)
        welcome = tr(
            "GeoVec needs a one-time set-up. It downloads PyTorch, two small models and, if need be, Python. "
            "They take about {cpu} GB of disk, or {gpu} GB with PyTorch's GPU libraries. After that it works offline. "
            "To use a server instead, open Settings."
        )
        obstacle = Computer.detect().obstacle()
        self.message = notice(obstacle or welcome.format(cpu=CPU_GIGABYTES, gpu=GPU_GIGABYTES))
        self.progress = QProgressBar()
        self.progress.setRange(0, Installer.STEPS)
        self.detail = text(quiet=True)
        self.detail.setWordWrap(False)
        self.start = QPushButton(tr("Set up"))
        self.cancel = QPushButton(tr("Cancel"))
        self.diagnostics = DiagnosticsButton(connection)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 6)
        for part in (self.message, self.progress, self.detail, row(self.start, self.cancel, self.diagnostics, None)):
            layout.addWidget(part)
        self.diagnostics.setVisible(bool(obstacle))
        self.start.clicked.connect(self.install)
        self.cancel.clicked.connect(self.stop)
        self._show_controls()

    @property
    def running(self) -> bool:
        return self._installing.running

    def refresh(self) -> None:
        self.setVisible(self.running or self._connection.needs_setup)

    def install(self) -> None:
        self._connection.local.stop()
        self.diagnostics.hide()
        self.message.setText(tr("Looking at what is installed…"))
        installer = Installer(self._connection.installation, self._connection.environment())
        installer.step_started.connect(self._show_step)
        installer.progressed.connect(self.detail.setText, Qt.ConnectionType.QueuedConnection)
        installer.usable.connect(self.usable)
        self._installing.start(self._install(installer)).finished.connect(self._show_controls)
        self._show_controls()
        self.show()

    def stop(self) -> None:
        if self.running:
            self._installing.cancel()
            self.message.setText(tr("Set-up was cancelled: press Set up to start it again."))

    async def _install(self, installer: Installer) -> None:
        await installer.install()
        self.hide()

    def _show_failure(self, error: BaseException) -> None:
        self.message.setText(explain(error))
        self.diagnostics.show()

    def _show_step(self, number: int, title: str) -> None:
        message = tr("Step {number} of {steps}: {title}…").format(number=number, steps=Installer.STEPS, title=title)
        if number == Installer.STEPS:
            message += " " + tr("You can already ask questions.")
        self.message.setText(message)
        self.progress.setValue(number - 1)

    def _show_controls(self) -> None:
        self.start.setVisible(not self.running)
        for part in (self.progress, self.detail, self.cancel):
            part.setVisible(self.running)
