"""Who may train now."""

import math
import threading
from collections.abc import Callable

from geovec.server.failures import Refusal
from geovec.server.training.process import Finetuning


class TrainingTurn:
    """All analysts share it: a second training would halve the speed of the first, and each is given minutes."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._holder: Finetuning | None = None

    def take(self, start: Callable[[], Finetuning]) -> Finetuning:
        with self._lock:
            if self._holder and self._holder.is_running():
                left = self._holder.describe().seconds_left
                when = f"in about {math.ceil(left / 60)} min" if left else "when it has finished"
                raise Refusal(
                    409, "busy", f"The backend is training already, and runs one at a time; try again {when}."
                )
            self._holder = start()
            return self._holder


class Trainings:
    """One analyst's latest training."""

    def __init__(self, turn: TrainingTurn) -> None:
        self._turn = turn
        self.latest: Finetuning | None = None

    def start(self, start: Callable[[], Finetuning]) -> Finetuning:
        self.latest = self._turn.take(start)
        return self.latest

    def get(self, training_id: str) -> Finetuning:
        if self.latest is None or self.latest.id != training_id:
            raise Refusal(
                404, "no_training", "The server has no such training, perhaps as it was restarted; train again."
            )
        return self.latest
