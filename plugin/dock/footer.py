"""The panel's last line: where the backend runs, the checkpoint in use, and the way to training."""

from __future__ import annotations

from qgis.PyQt.QtWidgets import QHBoxLayout, QWidget

from ..ask.session import Session
from ..backend.connection import BackendSettings
from ..common.flow import Latest
from ..common.messages import explain, tr
from ..common.widgets import button, text
from ..training.dialog import TrainingDialog


class Footer(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._connection = session.connection
        self._place = ""
        self._greeting = Latest(lambda error: self.backend.setText(explain(error)))
        self.backend = text(quiet=True)
        self.training = training = TrainingDialog(session, self)
        self.train = button(tr("Train…"), "", training.bring_up, tr("Train the model on a layer, or switch checkpoint"))
        layout = QHBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(self.backend, 1)
        layout.addWidget(self.train)
        session.answered.connect(self._greet_once)
        training.checkpoints.switched.connect(self._greet_once)
        training.train.progressed.connect(self._show_progress)
        training.train.ended.connect(self._show_progress)

    def greet(self) -> None:
        """Name the backend in use. This also starts it, while the user is still picking parcels."""
        self._place = ""
        if not self._connection.needs_setup:
            self.backend.setText(tr("Starting the backend…"))
            self._greeting.start(self._name_backend())

    def shut_down(self) -> None:
        self._greeting.cancel()
        self.training.shut_down()

    def _greet_once(self) -> None:
        if self._place:
            self._show_backend()
        elif not self._greeting.running:
            self.greet()

    async def _name_backend(self) -> None:
        self._place = await (await self._connection.client()).describe()
        self._show_backend()

    def _show_backend(self) -> None:
        name = BackendSettings.load().checkpoint_name
        self.backend.setText(self._place + (" " + tr("Checkpoint: {name}.").format(name=name) if name else ""))

    def _show_progress(self, percent: int | None = None) -> None:
        self.train.setText(tr("Train…") if percent is None else tr("Training: {percent}%").format(percent=percent))
