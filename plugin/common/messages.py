"""Words for the user."""

import traceback
from concurrent.futures import CancelledError

from qgis.core import Qgis, QgsMessageLog
from qgis.PyQt.QtCore import QCoreApplication

from ..rules.wordings import WordingsError


class UserError(Exception):
    """Something the user can put right. The message is one sentence with the cause and the remedy."""


class BackendError(UserError):
    """`code` is the backend's, or "unreachable" or "timeout"."""

    def __init__(self, message: str, code: str) -> None:
        super().__init__(message)
        self.code = code


def tr(text: str) -> str:
    return QCoreApplication.translate("@default", text)


def explain(error: BaseException) -> str:
    """One sentence for any error. An unexpected one also leaves its traceback in QGIS's log."""
    if isinstance(error, (UserError, WordingsError)):
        return str(error)
    if isinstance(error, CancelledError):
        return tr("Cancelled.")
    trace = "".join(traceback.format_exception(type(error), error, error.__traceback__))
    QgsMessageLog.logMessage(trace, "GeoVec", Qgis.MessageLevel.Critical)
    return tr("GeoVec failed unexpectedly ({cause}): see View > Panels > Log Messages.").format(cause=error)
