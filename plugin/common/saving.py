"""Saving a file where the user says."""

from pathlib import Path

from qgis.PyQt.QtWidgets import QFileDialog, QMessageBox, QWidget

from .files import write_whole
from .messages import UserError, tr


def save_as(parent: QWidget, name: str, content: bytes) -> None:
    path, _ = QFileDialog.getSaveFileName(parent, tr("Save as"), name, f"*{Path(name).suffix}")
    try:
        if path:
            write_whole(Path(path), content)
    except UserError as error:
        QMessageBox.warning(parent, "GeoVec", str(error))
