"""What GeoVec's algorithms share: the backend, and a way to wait for it."""

from __future__ import annotations

from collections.abc import Coroutine, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

from qgis.core import QgsProcessingAlgorithm, QgsProcessingException
from qgis.PyQt.QtCore import QEventLoop

from ..backend.connection import Connection
from ..flow import Flow
from ..messages import UserError, explain

T = TypeVar("T")
Parameters = dict[str, Any]


class Algorithm(QgsProcessingAlgorithm):
    """`prepareAlgorithm` runs on the main thread, so that is where an algorithm takes its layers."""

    def __init__(self, connection: Connection) -> None:
        super().__init__()
        self.connection = connection

    def createInstance(self) -> Algorithm:
        return type(self)(self.connection)


@contextmanager
def stopping_with_reason() -> Iterator[None]:
    try:
        yield
    except UserError as error:
        raise QgsProcessingException(str(error)) from error


def wait_for(coroutine: Coroutine[Any, None, T]) -> T:
    """Processing gives an algorithm a thread with no event loop, so it runs one of its own."""
    loop, flow = QEventLoop(), Flow(coroutine)
    flow.finished.connect(loop.quit)
    loop.exec()
    if error := flow.outcome.exception():
        raise QgsProcessingException(explain(error))
    return flow.outcome.result()
