"""Measured answers that wait for their model job, so that the job does not measure them again."""

import threading

from cachetools import TTLCache

from geovec.answer.pipeline import Prepared
from geovec.server.messages import AnswerRequest

KEPT = 4
KEPT_SECONDS = 300  # Each holds on to its layers, which the uploads' own limit may want to let go.


class PreparedAnswers:
    """A request names its layers by their content, so an equal request has an equal answer."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._kept: TTLCache[str, Prepared] = TTLCache(KEPT, KEPT_SECONDS)

    def keep(self, request: AnswerRequest, prepared: Prepared) -> None:
        with self._lock:
            self._kept[_key(request)] = prepared

    def find(self, request: AnswerRequest) -> Prepared | None:
        with self._lock:
            return self._kept.get(_key(request))


def _key(request: AnswerRequest) -> str:
    return request.model_dump_json(include=set(AnswerRequest.model_fields))
