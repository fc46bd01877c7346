"""Saving a file where the user says."""

from __future__ import annotations

from pathlib import Path

from qgis.PyQt.QtCore import QIODevice, QSaveFile
from qgis.PyQt.QtWidgets import QFileDialog, QMessageBox, QWidget

from ..messages import tr


def save_as(parent: QWidget, name: str, content: bytes) -> None:
    """An existing file is replaced only once the new one is complete."""
    path, _ = QFileDialog.getSaveFileName(parent, tr("Save as"), name, f"*{Path(name).suffix}")
    if not path:
        return
    file = QSaveFile(path)
    if not (file.open(QIODevice.OpenModeFlag.WriteOnly) and file.write(content) == len(content) and file.commit()):
        message = tr("The file was not saved ({cause}): close it elsewhere, or choose another place.")
        QMessageBox.warning(parent, "GeoVec", message.format(cause=file.errorString()))
