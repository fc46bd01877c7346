"""Coroutines on Qt's event loop, so that steps which wait read top to bottom and never block QGIS."""

from __future__ import annotations

import gc
import types
from collections.abc import Callable, Coroutine, Generator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, TypeVar

from qgis.core import QgsFeedback
from qgis.PyQt.QtCore import QObject, Qt, QTimer, pyqtSignal

T = TypeVar("T")
MANY_OBJECTS = 50_000


class _Threads(QObject):
    """Worker threads, with Python's cycle collector paused while any is at work.

    A collection that starts on a worker walks PyQt's connections while the main thread is changing them, which can
    crash QGIS. It also holds the interpreter, and so the main thread, for as long as it takes.
    """

    _done = pyqtSignal()

    def __init__(self) -> None:
        super().__init__()
        self._pool = ThreadPoolExecutor(thread_name_prefix="geovec")
        self._working: list[Future[Any]] = []
        self._done.connect(self._resume_collector, Qt.ConnectionType.QueuedConnection)

    def submit(self, function: Callable[..., T], *arguments: Any) -> Future[T]:
        gc.disable()
        future = self._pool.submit(function, *arguments)
        self._working.append(future)
        future.add_done_callback(lambda _: self._done.emit())
        return future

    def _resume_collector(self) -> None:
        for future in [future for future in self._working if future.done()]:
            self._working.remove(future)
        if not self._working:
            if gc.get_count()[0] > MANY_OBJECTS:  # A county's rows: age them at once, so that they are not walked now.
                gc.freeze()
                gc.unfreeze()
            gc.enable()


_threads = _Threads()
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
    timer.setSingleShot(True)
    timer.start(milliseconds)
    await signalled(timer.timeout)


async def cancellable(coroutine: Coroutine[Any, None, T], feedback: QgsFeedback) -> T:
    """Raises CancelledError as soon as the feedback is cancelled, from whichever thread."""
    flow = Flow(coroutine)
    feedback.canceled.connect(flow.cancel, Qt.ConnectionType.QueuedConnection)
    try:
        if feedback.isCanceled():
            flow.cancel()
        return await wait(flow.outcome)
    finally:
        flow.cancel()


class Flow(QObject):
    """Drives one coroutine on the thread that made it."""

    finished = pyqtSignal()
    _resumed = pyqtSignal()

    def __init__(self, coroutine: Coroutine[Any, None, Any]) -> None:
        super().__init__()
        self._coroutine = coroutine
        self._stepping = False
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
            if not self._stepping:
                self._coroutine.close()
            self._finish()

    def _step(self) -> None:
        if not self.running:
            self._coroutine.close()
            return
        self._stepping = True  # A step that opens a dialog, as for the master password, can be cancelled meanwhile.
        try:
            self._coroutine.send(None).add_done_callback(lambda _: self._resumed.emit())
        except StopIteration as stop:
            self._settle(self.outcome.set_result, stop.value)
        except Exception as error:
            self._settle(self.outcome.set_exception, error)
        finally:
            self._stepping = False

    def _settle(self, setter: Callable[[Any], None], value: Any) -> None:
        if self.running:
            setter(value)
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
