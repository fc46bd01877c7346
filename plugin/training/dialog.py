"""The trainer's window. Closing it only hides it, so a training goes on."""

from __future__ import annotations

from qgis.PyQt.QtWidgets import QDialog, QDialogButtonBox, QGridLayout, QWidget

from ..ask.session import Session
from ..common.messages import tr
from .checkpoint_box import CheckpointBox
from .train_box import TrainBox


class TrainingDialog(QDialog):
    def __init__(self, session: Session, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle(tr("Train GeoVec's model"))
        self.train = TrainBox(session)
        self.checkpoints = CheckpointBox(session.connection)
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Close)
        layout = QGridLayout(self)
        for column, box in enumerate((self.train, self.checkpoints)):
            layout.addWidget(box, 0, column)
            layout.setColumnStretch(column, 1)
        layout.addWidget(buttons, 1, 0, 1, 2)
        line = self.fontMetrics().height()
        self.resize(52 * line, 36 * line)
        buttons.rejected.connect(self.reject)
        self.train.trained.connect(self.checkpoints.refresh)

    def bring_up(self) -> None:
        self.train.refresh()
        self.checkpoints.refresh()
        self.show()
        self.raise_()

    def shut_down(self) -> None:
        self.train.stop_watching()
        self.checkpoints.stop()
        self.hide()
