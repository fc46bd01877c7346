"""Writing a file so that what was there is replaced only once the new one is complete."""

from pathlib import Path

from qgis.PyQt.QtCore import QIODevice, QSaveFile

from .messages import UserError, tr


def write_whole(path: Path, content: bytes) -> None:
    file = QSaveFile(str(path))
    if not (file.open(QIODevice.OpenModeFlag.WriteOnly) and file.write(content) == len(content) and file.commit()):
        message = tr("The file was not saved ({cause}): close it elsewhere, or choose another place.")
        raise UserError(message.format(cause=file.errorString()))
