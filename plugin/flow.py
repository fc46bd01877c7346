"""Coroutines on Qt's event loop, so that steps which wait read top to bottom and never block QGIS."""

from __future__ import annotations

import types
from collections.abc import Callable, Coroutine, Generator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, TypeVar

from qgis.PyQt.QtCore import QObject, Qt, QTimer, pyqtSignal

T = TypeVar("T")

_threads = ThreadPoolExecutor(thread_name_prefix="geovec")
_running: set[Flow] = set()


@types.coroutine
def wait(future: Future[T]) -> Generator[Future[T], None, T]:
    yield future
    return future.result()


async def in_background(function: Callable[..., T], *arguments: Any) -> T:
    """Run a function on another thread, where it may not touch layers, the project or widgets."""
    return await wait(_threads.submit(function, *arguments))


async def signalled(signal: Any) -> None:
    future: Future[None] = Future()
    connection = signal.connect(lambda *_: future.set_result(None))
    try:
        await wait(future)
    finally:
        QObject.disconnect(connection)


async def sleep(milliseconds: int) -> None:
    timer = QTimer()
    timer.start(milliseconds)
    await signalled(timer.timeout)


class Flow(QObject):
    """Drives one coroutine on the thread that made it."""

    finished = pyqtSignal()
    _resumed = pyqtSignal()

    def __init__(self, coroutine: Coroutine[Any, None, Any]) -> None:
        super().__init__()
        self._coroutine = coroutine
        self.outcome: Future[Any] = Future()
        self._resumed.connect(self._step, Qt.ConnectionType.QueuedConnection)
        self._resumed.emit()
        _running.add(self)

    @property
    def running(self) -> bool:
        return not self.outcome.done()

    def cancel(self) -> None:
        """Stop at the current wait. The coroutine's `finally` blocks run now."""
        if self.running:
            self.outcome.cancel()
            self._coroutine.close()
            self._finish()

    def _step(self) -> None:
        if not self.running:
            return
        try:
            awaited = self._coroutine.send(None)
        except StopIteration as stop:
            self.outcome.set_result(stop.value)
        except Exception as error:
            self.outcome.set_exception(error)
        else:
            awaited.add_done_callback(lambda _: self._resumed.emit())
            return
        self._finish()

    def _finish(self) -> None:
        self.finished.emit()
        _running.discard(self)


class Latest:
    """Runs one coroutine at a time: starting another cancels the last."""

    def __init__(self, report: Callable[[BaseException], None]) -> None:
        self._report = report
        self._flow: Flow | None = None

    @property
    def running(self) -> bool:
        return self._flow is not None and self._flow.running

    def start(self, coroutine: Coroutine[Any, None, Any]) -> Flow:
        self.cancel()
        self._flow = Flow(coroutine)
        self._flow.outcome.add_done_callback(self._check)
        return self._flow

    def cancel(self) -> None:
        if self._flow is not None:
            self._flow.cancel()

    def _check(self, outcome: Future[Any]) -> None:
        if not outcome.cancelled() and (error := outcome.exception()):
            self._report(error)
