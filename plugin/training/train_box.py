"""Starting a training, watching it and cancelling it."""

from __future__ import annotations

from collections.abc import Coroutine
from typing import Any

from qgis.core import Qgis, QgsFeedback
from qgis.gui import QgsMapLayerComboBox
from qgis.PyQt.QtCore import QUrl, pyqtSignal
from qgis.PyQt.QtWidgets import (
    QCheckBox,
    QFormLayout,
    QGroupBox,
    QLineEdit,
    QProgressBar,
    QPushButton,
    QSpinBox,
    QVBoxLayout,
)

from ..ask.session import Session
from ..backend.client import Client
from ..backend.connection import BackendSettings
from ..backend.replies import Training
from ..common.flow import Latest, cancellable
from ..common.messages import UserError, explain, tr
from ..common.widgets import row, text
from ..project.layers import ProjectLayers
from ..project.snapshot import Snapshot
from . import job
from .loss_plot import LossPlot


class TrainBox(QGroupBox):
    """`trained` carries the new checkpoint."""

    trained = pyqtSignal(object)
    progressed = pyqtSignal(int)
    ended = pyqtSignal()

    def __init__(self, session: Session) -> None:
        super().__init__(tr("Train on a layer"))
        self._session = session
        self._feedback = QgsFeedback()
        self._training = Latest(lambda error: self.status.setText(explain(error)))
        self.layer = QgsMapLayerComboBox()
        self.layer.setFilters(Qgis.LayerFilter.PolygonLayer)
        self.name = QLineEdit(maxLength=job.MAX_NAME_LENGTH, placeholderText=tr("The layer's name"))
        self.minutes = QSpinBox(minimum=1, maximum=job.MAX_MINUTES, value=job.DEFAULT_MINUTES, suffix=tr(" min"))
        self.corrections = QCheckBox(checked=True)
        self.disclosure = text(quiet=True)
        self.start = QPushButton(tr("Train"), autoDefault=False)
        self.cancel = QPushButton(tr("Cancel"), autoDefault=False)
        self.progress = QProgressBar(value=0)
        self.status = text(bold=True)
        self.plot = LossPlot()

        form = QFormLayout()
        form.addRow(tr("&Layer"), self.layer)
        form.addRow(tr("&Name"), self.name)
        form.addRow(tr("&Time"), self.minutes)
        about = tr("Training needs 200 polygons or more, and no labels. It starts from the checkpoint in use.")
        controls = row(self.start, self.cancel, self.progress)
        layout = QVBoxLayout(self)
        layout.addWidget(text(about, quiet=True))
        layout.addLayout(form)
        for part in (self.corrections, self.disclosure, controls, self.status, self.plot):
            layout.addWidget(part)
        self.start.clicked.connect(lambda: self._begin(self._train()))
        self.cancel.clicked.connect(self._cancel)
        self.corrections.toggled.connect(self._disclose)
        self._show_controls()

    @property
    def running(self) -> bool:
        return self._training.running

    def refresh(self) -> None:
        """Takes up the project and the backend as they are now, and a training that was left running on a server."""
        count = len(self._session.state.corrections)
        self.corrections.setText(tr("Also learn my corrected questions ({count})").format(count=count))
        self.corrections.setVisible(count > 0)
        self._disclose()
        if not self.running:
            self.layer.setLayer(self._session.state.parcel_layer(self._session.project))
            self._begin(self._rejoin())

    def stop_watching(self) -> None:
        self._training.cancel()
        self._feedback.cancel()

    def _begin(self, work: Coroutine[Any, None, None]) -> None:
        self._feedback = QgsFeedback()
        flow = self._training.start(work)
        flow.finished.connect(self._show_controls)
        flow.finished.connect(self.ended)
        self._show_controls()

    def _cancel(self) -> None:
        self.status.setText(tr("Cancelling…"))
        self._feedback.cancel()

    async def _rejoin(self) -> None:
        client = await cancellable(self._session.connection.client(), self._feedback)
        if training := await job.running_training(client):
            await self._follow(client, training)

    async def _train(self) -> None:
        session, layer = self._session, self.layer.currentLayer()
        if layer is None:
            raise UserError(tr("The project has no polygon layer: add a layer of parcels first."))
        if layer.id() in session.state.withheld_layers:
            raise UserError(tr("GeoVec may not use that layer: tick it in Settings, or choose another."))
        corrected = ProjectLayers.of_project(session.project, session.state) if self._teaches() else None
        plan = job.TrainingPlan(Snapshot(layer), self.minutes.value(), self.name.text(), corrected)
        self.status.setText(tr("Reading the layer…"))
        self.progress.setValue(0)
        self.plot.show_losses([])
        client = await cancellable(session.connection.client(), self._feedback)
        training = await job.running_training(client) or await job.start_training(client, plan, self._feedback)
        await self._follow(client, training)

    async def _follow(self, client: Client, training: Training) -> None:
        checkpoint = await job.follow(client, training, self._show, self._feedback)
        self.status.setText(tr("Done. To answer with the new checkpoint, press Use."))
        self.trained.emit(checkpoint)

    def _show(self, training: Training) -> None:
        if not self._feedback.isCanceled():
            self.status.setText(job.status_line(training))
        self.progress.setValue(round(100 * training.share))
        self.plot.show_losses(training.losses)
        self.progressed.emit(self.progress.value())

    def _show_controls(self) -> None:
        for part in (self.layer, self.name, self.minutes, self.corrections, self.start):
            part.setEnabled(not self.running)
        self.cancel.setEnabled(self.running)

    def _teaches(self) -> bool:
        return self.corrections.isChecked() and bool(self._session.state.corrections)

    def _disclose(self) -> None:
        host = QUrl(BackendSettings.load().url).host()
        if not host:
            sent = tr("It runs on this computer, and nothing leaves it. Keep QGIS open; you can close this window.")
        else:
            sent = tr("It runs on {host}, which gets the layer's name, CRS and geometry, and none of its fields.")
            if self._teaches():
                sent += " " + tr("The corrected questions go too, with the names and values that a question sends.")
        self.disclosure.setText(sent.format(host=host))
