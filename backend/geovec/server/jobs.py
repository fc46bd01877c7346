"""Slow work, done one piece at a time on a worker of its own while clients poll."""

import secrets
import threading
from collections.abc import Callable
from concurrent.futures import Executor, Future

from cachetools import FIFOCache

from geovec.answer import Answer
from geovec.server.failures import Refusal
from geovec.server.limits import Limits


class Jobs:
    """One analyst's jobs, on a worker that all analysts share."""

    def __init__(self, worker: Executor, limits: Limits) -> None:
        self._worker = worker
        self._limits = limits
        self._lock = threading.Lock()
        self._jobs: FIFOCache[str, Future[Answer]] = FIFOCache(limits.kept_jobs)
        self._unfinished: list[Future[Answer]] = []

    def submit(self, work: Callable[[], Answer]) -> str:
        with self._lock:
            self._unfinished = [job for job in self._unfinished if not job.done()]
            if len(self._unfinished) >= self._limits.queued_jobs:
                raise Refusal(
                    429,
                    "busy",
                    f"{self._limits.queued_jobs} of your questions already wait for the model; let them finish.",
                )
            job_id = secrets.token_hex(16)
            self._jobs[job_id] = self._worker.submit(work)
            self._unfinished.append(self._jobs[job_id])
            return job_id

    def get(self, job_id: str) -> Future[Answer]:
        with self._lock:
            if job_id not in self._jobs:
                raise Refusal(404, "no_job", "The server has no such job, perhaps as it was restarted; ask again.")
            return self._jobs[job_id]

    def cancel(self, job_id: str) -> None:
        """A queued job never starts. One that is running ends its step, and its result is dropped."""
        self.get(job_id).cancel()
        with self._lock:
            self._jobs.pop(job_id, None)
