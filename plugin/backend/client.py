"""An asynchronous client of the backend's HTTP API."""

from __future__ import annotations

import json
from dataclasses import dataclass, field
from typing import Any

from qgis.core import QgsApplication, QgsNetworkAccessManager
from qgis.PyQt.QtCore import QUrl
from qgis.PyQt.QtNetwork import QNetworkAccessManager, QNetworkProxy, QNetworkReply, QNetworkRequest

from ..common.flow import signalled
from ..common.messages import BackendError, UserError, tr

API_VERSION = 1


@dataclass(frozen=True)
class Address:
    """The token is given, or is in the entry `authcfg` of QGIS's authentication store. `local` is our own child."""

    url: str
    token: str = field(default="", repr=False)
    authcfg: str = ""
    local: bool = False


class Client:
    """Belongs to the thread that made it. `checkpoint` is the id of the one in use, or None for the backend's own."""

    def __init__(self, address: Address, checkpoint: str | None = None) -> None:
        self.address = address
        self.checkpoint = checkpoint
        if address.local:  # QGIS's own manager would send loopback traffic to the office's proxy.
            self._network = QNetworkAccessManager()
            self._network.setProxy(QNetworkProxy(QNetworkProxy.ProxyType.NoProxy))
        else:
            self._network = QgsNetworkAccessManager.instance()

    async def call(self, method: str, path: str, body: dict[str, Any] | bytes | None = None) -> Any:
        return json.loads(await self._exchange(method, path, body))

    async def download(self, path: str) -> bytes:
        return await self._exchange("GET", path, None)

    async def _exchange(self, method: str, path: str, body: dict[str, Any] | bytes | None) -> bytes:
        reply = self._send(method, path, body)
        try:
            await signalled(reply.finished)
            return self._content(reply)
        finally:
            reply.abort()
            reply.deleteLater()

    async def describe(self) -> str:
        """Where the backend runs, and on what."""
        status = await self.call("GET", "status")
        place = tr("this computer") if self.address.local else QUrl(self.address.url).host()
        runs = tr("Runs on {place}, using the {device}.").format(
            place=place, device="CPU" if status["device"] == "cpu" else f"GPU ({status['device']})"
        )
        host = status.get("language_model")
        return f"{runs} {tr('Unclear questions go to a language model at {host}.').format(host=host)}" if host else runs

    def _send(self, method: str, path: str, body: dict[str, Any] | bytes | None) -> QNetworkReply:
        request = QNetworkRequest(QUrl(f"{self.address.url.rstrip('/')}/v{API_VERSION}/{path}"))
        kind = b"application/octet-stream" if isinstance(body, bytes) else b"application/json"
        request.setRawHeader(b"Content-Type", kind)
        if self.address.local:
            # Qt holds a body back until its headers are acknowledged, which on a used connection takes 40 ms.
            request.setRawHeader(b"Connection", b"close")
        # A redirect would carry the token and the data to a host that the user did not name.
        request.setAttribute(
            QNetworkRequest.Attribute.RedirectPolicyAttribute, QNetworkRequest.RedirectPolicy.ManualRedirectPolicy
        )
        if self.address.token:
            request.setRawHeader(b"Authorization", f"Bearer {self.address.token}".encode())
        elif self.address.authcfg:
            unlocked, request = QgsApplication.authManager().updateNetworkRequest(request, self.address.authcfg)
            if not unlocked:
                raise UserError(tr("QGIS could not unlock the server's token: enter it again in GeoVec's settings."))
        data = json.dumps(body).encode() if isinstance(body, dict) else body or b""
        return self._network.sendCustomRequest(request, method.encode(), data)

    def _content(self, reply: QNetworkReply) -> bytes:
        status = reply.attribute(QNetworkRequest.Attribute.HttpStatusCodeAttribute)
        if not status or (status == 200 and reply.error() != QNetworkReply.NetworkError.NoError):
            self._network.clearConnectionCache()  # A failed connection keeps the certificates it was made with.
            raise self._failure(reply)
        if not reply.hasRawHeader(b"GeoVec-API"):
            raise UserError(
                tr("{url} replied with HTTP {status}, but not as a GeoVec server: check the address.").format(
                    url=self.address.url, status=status
                )
            )
        content = bytes(reply.readAll())
        if status != 200:
            failure = json.loads(content)
            raise BackendError(failure["detail"], failure.get("code", ""))
        return content

    def _failure(self, reply: QNetworkReply) -> BackendError:
        if self.address.local:
            return BackendError(tr("GeoVec's backend stopped: try again, which restarts it."), "unreachable")
        errors = QNetworkReply.NetworkError
        if reply.error() in (errors.OperationCanceledError, errors.TimeoutError):
            message = tr(
                "{url} gave no answer within QGIS's time-out of {seconds:g} s: ask about fewer features, "
                "or raise it under Settings > Options > Network."
            )
            seconds = QgsNetworkAccessManager.timeout() / 1000
            return BackendError(message.format(url=self.address.url, seconds=seconds), "timeout")
        remedies = {
            errors.SslHandshakeFailedError: tr("add its certificate under Settings > Options > Authentication"),
            errors.HostNotFoundError: tr("check the address in GeoVec's settings"),
        }
        remedy = remedies.get(reply.error(), tr("check that it is running, and QGIS's proxy settings"))
        message = tr("Cannot reach the GeoVec server at {url} ({cause}): {remedy}.")
        return BackendError(
            message.format(url=self.address.url, cause=reply.errorString(), remedy=remedy), "unreachable"
        )
