"""The list of checkpoints, with their scores and what can be done with one."""

from __future__ import annotations

import re
from collections.abc import Coroutine
from pathlib import Path
from typing import Any

from qgis.PyQt.QtCore import QDateTime, QLocale, Qt, pyqtSignal
from qgis.PyQt.QtWidgets import QFileDialog, QGroupBox, QListWidget, QListWidgetItem, QMessageBox, QVBoxLayout

from ..backend.connection import BackendSettings, Connection
from ..backend.replies import Checkpoint
from ..common.flow import Latest
from ..common.messages import explain, tr
from ..common.saving import save_as
from ..common.widgets import button, row, text
from .checkpoints import download_checkpoint, import_checkpoint, list_checkpoints, use_checkpoint
from .scores import Scores


class CheckpointBox(QGroupBox):
    """The last row, None, is the backend's own weights."""

    switched = pyqtSignal()

    def __init__(self, connection: Connection) -> None:
        super().__init__(tr("Checkpoints"))
        self._connection = connection
        self._checkpoints: list[Checkpoint | None] = [None]
        self._working = Latest(lambda error: self.status.setText(explain(error)))
        self.list = QListWidget(accessibleName=tr("Checkpoints"))
        self.use = button(tr("Use"), "", self._use, tr("Answer with this checkpoint from now on"))
        self.download = button(tr("Download…"), "", self._download, tr("Save it as a zip"))
        self.bring = button(tr("Import…"), "", self._import, tr("Add a checkpoint from a zip"))
        self.delete = button(tr("Delete"), on_click=self._delete)
        self.status = text(bold=True)
        self.summary = text()
        self.scores = Scores()
        layout = QVBoxLayout(self)
        layout.addWidget(self.list, 1)
        for part in (row(self.use, self.download, self.bring, self.delete, None), self.status, self.summary):
            layout.addWidget(part)
        layout.addWidget(self.scores, 2)
        self.list.currentRowChanged.connect(self._show_marked)
        self.list.activated.connect(self._use)
        self._show()

    @property
    def busy(self) -> bool:
        return self._working.running

    def refresh(self, marked: Checkpoint | None = None) -> None:
        self._start(self._reload(marked))

    def stop(self) -> None:
        self._working.cancel()

    def _start(self, work: Coroutine[Any, None, None], status: str = "") -> None:
        self.status.setText(status)
        self._working.start(work)

    def _marked(self) -> Checkpoint | None:
        return self._checkpoints[self.list.currentRow()]

    async def _reload(self, marked: Checkpoint | None = None) -> None:
        self._checkpoints = [*await list_checkpoints(await self._connection.client()), None]
        self.status.clear()
        self._show(marked)

    def _show(self, marked: Checkpoint | None = None) -> None:
        ids = [checkpoint.id if checkpoint else "" for checkpoint in self._checkpoints]
        in_use = BackendSettings.load().checkpoint
        self.list.clear()
        for key, checkpoint in zip(ids, self._checkpoints):
            item = QListWidgetItem(_title(checkpoint) + tr(" (in use)") * (key == in_use), self.list)
            font = item.font()
            font.setBold(key == in_use)
            item.setFont(font)
        wanted = marked.id if marked else in_use
        self.list.setCurrentRow(ids.index(wanted if wanted in ids else ""))
        self.switched.emit()

    def _show_marked(self) -> None:
        checkpoint = self._marked()
        report = checkpoint.report if checkpoint else None
        self.summary.setText(report.summary if report else "")
        self.scores.show_report(report)
        for part in (self.download, self.delete):
            part.setEnabled(checkpoint is not None)

    def _use(self) -> None:
        use_checkpoint(self._marked())
        self._show()

    def _download(self) -> None:
        async def download(checkpoint: Checkpoint) -> None:
            content = await download_checkpoint(await self._connection.client(), checkpoint)
            self.status.clear()
            save_as(self, re.sub(r"[^\w -]+", "_", checkpoint.name) + ".zip", content)

        if checkpoint := self._marked():
            self._start(download(checkpoint), tr("Downloading…"))

    def _import(self) -> None:
        async def bring(path: Path) -> None:
            await self._reload(await import_checkpoint(await self._connection.client(), path))

        path, _ = QFileDialog.getOpenFileName(self, tr("Import a checkpoint"), "", "*.zip")
        if path:
            self._start(bring(Path(path)), tr("Importing…"))

    def _delete(self) -> None:
        async def delete(checkpoint: Checkpoint) -> None:
            await (await self._connection.client()).call("DELETE", f"checkpoints/{checkpoint.id}")
            await self._reload()

        checkpoint, sure = self._marked(), tr("Delete this checkpoint for good?")
        if checkpoint and QMessageBox.question(self, "GeoVec", sure) == QMessageBox.StandardButton.Yes:
            self._start(delete(checkpoint))


def _title(checkpoint: Checkpoint | None) -> str:
    if checkpoint is None:
        return tr("The standard model")
    created = QDateTime.fromString(checkpoint.created, Qt.DateFormat.ISODate).toLocalTime()
    return f"{checkpoint.name}, {QLocale().toString(created, QLocale.FormatType.ShortFormat)}"
