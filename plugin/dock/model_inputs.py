"""Seeing and saving exactly what the model was given."""

from __future__ import annotations

import io
import json
import zipfile

from qgis.PyQt.QtGui import QPixmap
from qgis.PyQt.QtWidgets import QMessageBox, QWidget

from ..ask.latest_answer import LatestAnswer
from ..common.messages import tr
from ..common.saving import save_as


def show_picture(picture: bytes, parent: QWidget) -> None:
    pixmap = QPixmap()
    pixmap.loadFromData(picture)
    box = QMessageBox(parent)
    box.setWindowTitle(tr("The picture that the model was given"))
    box.setIconPixmap(pixmap)
    box.exec()


def save_inputs(asked: LatestAnswer, parent: QWidget) -> None:
    """A zip of the render, and of the question, the geometry and the transform as JSON."""
    record = asked.record
    inputs = {"version": 1, "question": record.question, "point": record.point, "selected": record.selected}
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as archive:
        archive.writestr("scene.png", asked.picture.png if asked.picture else b"")
        archive.writestr("scene.json", json.dumps({**inputs, **vars(asked.run.scene)}, indent=1))
    save_as(parent, "model-inputs.zip", stream.getvalue())
