"""The gate that every request passes before its body is read."""

import hashlib
import re
from collections.abc import Container

from starlette.datastructures import Headers, MutableHeaders
from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from geovec.server.limits import MIB

API_VERSION = 1
HEALTH = "/health"
LOOPBACK = ("127.0.0.1", "localhost", "::1")


def analyst_id(authorization: str) -> str:
    """Looking up a hash takes a time that says nothing about the token."""
    return hashlib.sha256(authorization.encode()).hexdigest()


class Gate:
    """Refuses web pages, unknown tokens, other API versions and oversized bodies. Each token is one analyst."""

    def __init__(self, app: ASGIApp, analysts: Container[str], request_bytes: int) -> None:
        self._app = app
        self._analysts = analysts
        self._request_bytes = request_bytes

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        received = 0

        async def receive_within_limit() -> Message:
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            self._check_size(received)
            return message

        async def send_with_version(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message)["GeoVec-API"] = str(API_VERSION)
            await send(message)

        try:
            scope["analyst"] = self._admit(scope["path"], Headers(scope=scope))
        except HTTPException as refusal:
            response = JSONResponse({"detail": refusal.detail}, refusal.status_code)
            return await response(scope, receive, send_with_version)
        return await self._app(scope, receive_within_limit, send_with_version)

    def _admit(self, path: str, headers: Headers) -> str | None:
        # Browsers set these on what a page sends, and a page cannot remove them.
        if "origin" in headers or "sec-fetch-site" in headers:
            raise HTTPException(403, "GeoVec does not answer web pages; use the QGIS plugin or the geovec command.")
        if path == HEALTH:
            return None
        analyst = analyst_id(headers.get("authorization", ""))
        if analyst not in self._analysts:
            raise HTTPException(403, "The GeoVec server does not know this token; enter the one you were given.")
        if (asked := re.match(r"/v(\d{1,6})/", path)) and int(asked[1]) != API_VERSION:
            older = "server" if int(asked[1]) > API_VERSION else "plugin"
            raise HTTPException(
                404, f"The server speaks GeoVec API {API_VERSION} and the plugin {asked[1]}; update the {older}."
            )
        self._check_size(int(headers.get("content-length", 0)))
        return analyst

    def _check_size(self, size: int) -> None:
        if size > self._request_bytes:
            raise HTTPException(
                413,
                f"The request is over {self._request_bytes / MIB:g} MiB; select fewer features or simplify huge ones.",
            )
