"""Failures as the API gives them: one sentence for the user, and a code for programs."""

from http import HTTPStatus
from typing import Any

from fastapi import Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from starlette.exceptions import HTTPException

from geovec.errors import GeoVecError


class Refusal(HTTPException):
    def __init__(self, status: int, code: str, detail: str) -> None:
        super().__init__(status, detail)
        self.code = code


def failure(status: int, code: str, detail: str) -> JSONResponse:
    """A sentence may quote the request, whose JSON can hold text that UTF-8 cannot."""
    return JSONResponse({"detail": detail.encode(errors="replace").decode(), "code": code}, status)


async def _refused(_: Request, error: HTTPException) -> JSONResponse:
    code = error.code if isinstance(error, Refusal) else HTTPStatus(error.status_code).name.lower()
    response = failure(error.status_code, code, error.detail)
    response.headers.update(error.headers or {})
    return response


async def _unusable(_: Request, error: GeoVecError) -> JSONResponse:
    return failure(400, error.code, str(error))


async def _malformed(_: Request, error: RequestValidationError) -> JSONResponse:
    first = error.errors()[0]
    place = ".".join(map(str, first["loc"][-3:]))[:80]
    return failure(422, "malformed", f"The request is not valid at {place}: {first['msg'][:200]}.")


async def _unexpected(_: Request, error: Exception) -> JSONResponse:
    if isinstance(error, MemoryError):
        return failure(503, "out_of_memory", "The backend ran out of memory; filter the largest layer and ask again.")
    return failure(500, "internal", f"The backend failed ({type(error).__name__}); its log has the details.")


HANDLERS: dict[Any, Any] = {
    HTTPException: _refused,
    GeoVecError: _unusable,
    RequestValidationError: _malformed,
    Exception: _unexpected,
}
