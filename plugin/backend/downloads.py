"""Fetching a file through QGIS's network, which has the user's proxy and certificates."""

from __future__ import annotations

import hashlib
from collections.abc import Callable

from qgis.core import QgsNetworkAccessManager
from qgis.PyQt.QtCore import QUrl
from qgis.PyQt.QtNetwork import QNetworkReply, QNetworkRequest

from ..common.flow import signalled
from ..common.messages import UserError, tr
from .causes import explain_failure


async def download(step: str, url: str, checksum: str, report: Callable[[str], None]) -> bytes:
    request = QNetworkRequest(QUrl(url))
    request.setAttribute(QNetworkRequest.Attribute.CacheSaveControlAttribute, False)
    request.setAttribute(
        QNetworkRequest.Attribute.RedirectPolicyAttribute, QNetworkRequest.RedirectPolicy.NoLessSafeRedirectPolicy
    )
    reply = QgsNetworkAccessManager.instance().get(request)
    reply.downloadProgress.connect(lambda done, total: report(f"{done / 1e6:.0f} / {max(done, total) / 1e6:.0f} MB"))
    try:
        await signalled(reply.finished)
        if reply.error() != QNetworkReply.NetworkError.NoError:
            raise UserError(explain_failure(step, [reply.errorString()]))
        content = bytes(reply.readAll())
    finally:
        reply.abort()
        reply.deleteLater()
    if f"sha256:{hashlib.sha256(content).hexdigest()}" != checksum:
        message = tr("{step} failed. The download was damaged or altered on the way: press Set up to fetch it again.")
        raise UserError(message.format(step=step))
    return content
