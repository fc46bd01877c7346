"""The gate that every request passes before its body is read."""

import hashlib
import re
from collections import Counter
from collections.abc import Container

from starlette.datastructures import Headers, MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from geovec.server.failures import Refusal, failure
from geovec.server.limits import MAX_VALUES, MIB, Limits

API_VERSION = 1
HEALTH = "/health"
LOOPBACK = ("127.0.0.1", "localhost", "::1")


def analyst_id(authorization: str) -> str:
    """Looking up a hash takes a time that says nothing about the token."""
    return hashlib.sha256(authorization.encode()).hexdigest()


class Gate:
    """Refuses web pages, unknown tokens, other API versions, and too much at once. Each token is one analyst."""

    def __init__(self, app: ASGIApp, analysts: Container[str], limits: Limits) -> None:
        self.app = app
        self._analysts = analysts
        self._limits = limits
        self._open: Counter[str | None] = Counter()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)
        size = values = 0

        async def receive_within_limits() -> Message:
            nonlocal size, values
            message = await receive()
            body = message.get("body", b"")
            size += len(body)
            is_json = "json" in headers.get("content-type", "").lower()
            values += body.count(b",") if is_json else 0
            self._check_size(size, values)
            return message

        async def send_with_version(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message)["GeoVec-API"] = str(API_VERSION)
            await send(message)

        headers = Headers(scope=scope)
        try:
            scope["analyst"] = analyst = self._admit(scope["path"], headers)
        except Refusal as refusal:
            response = failure(refusal.status_code, refusal.code, refusal.detail)
            return await response(scope, receive, send_with_version)
        self._open[analyst] += 1
        try:
            return await self.app(scope, receive_within_limits, send_with_version)
        finally:
            self._open[analyst] -= 1

    def _admit(self, path: str, headers: Headers) -> str | None:
        # Browsers set these on what a page sends, and a page cannot remove them.
        if "origin" in headers or "sec-fetch-site" in headers:
            raise Refusal(
                403, "web_page", "GeoVec does not answer web pages; use the QGIS plugin or the geovec command."
            )
        if path == HEALTH:
            return None
        analyst = analyst_id(headers.get("authorization", ""))
        if analyst not in self._analysts:
            raise Refusal(
                403, "unknown_token", "The GeoVec server does not know this token; enter the one you were given."
            )
        if (asked := re.match(r"/v(\d{1,6})/", path)) and int(asked[1]) != API_VERSION:
            older = "server" if int(asked[1]) > API_VERSION else "plugin"
            raise Refusal(
                404,
                "other_version",
                f"The server speaks GeoVec API {API_VERSION} and the plugin {asked[1]}; update the {older}.",
            )
        if self._open[analyst] >= self._limits.open_requests:
            raise Refusal(429, "busy", f"{self._open[analyst]} of your requests are being answered; let them finish.")
        self._check_size(int(headers.get("content-length", 0)))
        return analyst

    def _check_size(self, size: int, values: int = 0) -> None:
        if size > self._limits.request_bytes:
            limit = self._limits.request_bytes / MIB
            raise Refusal(
                413, "too_large", f"The request is over {limit:g} MiB; select fewer features or simplify huge ones."
            )
        if values > MAX_VALUES:
            raise Refusal(
                413,
                "too_large",
                f"The request lists over {MAX_VALUES:,} values; select fewer features, or use fewer layers.",
            )
