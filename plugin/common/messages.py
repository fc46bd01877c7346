"""Words for the user."""

import traceback
from concurrent.futures import CancelledError

from qgis.core import Qgis, QgsMessageLog
from qgis.PyQt.QtCore import QCoreApplication


class UserError(Exception):
    """Something the user can put right. The message is one sentence with the cause and the remedy."""


def tr(text: str) -> str:
    return QCoreApplication.translate("@default", text)


def explain(error: BaseException) -> str:
    """One sentence for any error. An unexpected one also leaves its traceback in QGIS's log."""
    if isinstance(error, UserError):
        return str(error)
    if isinstance(error, CancelledError):
        return tr("Cancelled.")
    trace = "".join(traceback.format_exception(type(error), error, error.__traceback__))
    QgsMessageLog.logMessage(trace, "GeoVec", Qgis.MessageLevel.Critical)
    return tr("GeoVec failed unexpectedly ({cause}): see View > Panels > Log Messages.").format(cause=error)
