"""One request to an OpenAI-compatible chat endpoint, within limits of time and size."""

import threading
import time
from urllib.parse import urlsplit

import requests
import urllib3
from pydantic import BaseModel, Field, ValidationError

from geovec.errors import GeoVecError
from geovec.rules.language_model import LOOPBACK, settings_fault
from geovec.rules.privacy import Json

MAX_TOKENS = 1000
MAX_REPLY_BYTES = 1_000_000
# Each holds one of a server's threads while it waits, and measured answers need the rest.
MAX_OPEN_REQUESTS = 8
REMEDIES = {
    400: "check that it takes a JSON schema, and has a context of 8,192 tokens or more",
    401: "check its API key",
    403: "check its API key",
    404: "check its name, and that its address ends as its server says, often in /v1",
    429: "try again later, or check its quota",
}


class NoReadingError(Exception):
    """Why the language model has nothing to offer, as a sentence with the remedy."""


class _Message(BaseModel):
    content: str | None = None


class _Candidate(BaseModel):
    message: _Message
    finish_reason: str | None = None


class _Completion(BaseModel):
    choices: list[_Candidate] = Field(min_length=1)


class Endpoint:
    """A failure never quotes the server or the HTTP library, as either may repeat the key."""

    def __init__(self, url: str, name: str, key: str, timeout: float) -> None:
        if fault := settings_fault(url, name, key, timeout):
            raise GeoVecError(fault)
        self.host = str(urlsplit(url).hostname)
        self._url, self._name, self._key, self._timeout = url.rstrip("/"), name, key, timeout
        self._open = threading.BoundedSemaphore(MAX_OPEN_REQUESTS)

    def complete(self, messages: list[Json], schema: Json) -> str:
        """The text of the model's reply."""
        request = {
            "model": self._name,
            "messages": messages,
            "temperature": 0,
            "max_tokens": MAX_TOKENS,
            "response_format": {"type": "json_schema", "json_schema": {"name": "reading", "schema": schema}},
        }
        if not self._open.acquire(blocking=False):
            raise self._failure("is busy with other questions; try again in a moment")
        try:
            reply = _Completion.model_validate_json(self._post(request)).choices[0]
        except ValidationError:
            raise self._failure("did not reply as an OpenAI-compatible server does; check its address") from None
        finally:
            self._open.release()
        if reply.finish_reason == "length":
            raise self._failure("did not finish its reading; use a model that does not reason aloud, or a larger one")
        return reply.message.content or ""

    def _post(self, request: Json) -> bytes:
        deadline = time.monotonic() + self._timeout
        try:
            with requests.Session() as session:
                session.trust_env = self.host not in LOOPBACK  # Or the office's proxy would get a local request.
                response = session.post(
                    f"{self._url}/chat/completions",
                    json=request,
                    auth=self._authorise,
                    timeout=self._timeout,
                    allow_redirects=False,  # The question would go to a host that nobody named.
                    stream=True,
                )
                with response:
                    return self._body(response, deadline)
        except requests.exceptions.SSLError:
            raise self._failure("has no trusted certificate; set REQUESTS_CA_BUNDLE to a file that holds it") from None
        except (requests.ReadTimeout, urllib3.exceptions.ReadTimeoutError, TimeoutError):
            remedy = "raise its time-out, or use a faster model"
            raise self._failure(f"gave no reading within {self._timeout:g} s; {remedy}") from None
        except (OSError, urllib3.exceptions.HTTPError):
            raise self._failure("cannot be reached; start its server, or check its address") from None

    def _body(self, response: requests.Response, deadline: float) -> bytes:
        if (status := response.status_code) != 200:
            remedy = REMEDIES.get(status, "see its server's log" if status >= 500 else "check its address")
            raise self._failure(f"replied with HTTP {status}; {remedy}")
        body = b""
        # Some servers send spaces while the model works, and each would start the socket's time-out again.
        while len(body) <= MAX_REPLY_BYTES and (part := response.raw.read1(MAX_REPLY_BYTES, decode_content=True)):
            if time.monotonic() > deadline:
                raise TimeoutError
            body += part
        return body

    def _authorise(self, request: requests.PreparedRequest) -> requests.PreparedRequest:
        if self._key:
            request.headers["Authorization"] = f"Bearer {self._key}"
        return request

    def _failure(self, what: str) -> NoReadingError:
        return NoReadingError(f"The language model at {self.host} {what}.")
