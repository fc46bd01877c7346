"""Following the lines that a training appends to its progress.jsonl."""

import math
from contextlib import suppress
from pathlib import Path

from pydantic import BaseModel, ValidationError

from geovec.server.messages import Loss

MAX_LOSSES = 500


class Step(BaseModel):
    stage: str
    share: float = 0.0
    seconds_left: float | None = None
    loss: float | None = None


class Progress:
    def __init__(self) -> None:
        self.latest = Step(stage="Starting")
        self._losses: list[Loss] = []
        self._read = 0

    def catch_up(self, path: Path) -> None:
        """A line that is still being written waits for the next time."""
        with suppress(FileNotFoundError), path.open("rb") as file:
            file.seek(self._read)
            for line in file:
                if line.endswith(b"\n"):
                    self._read += len(line)
                    self._take(line)

    def losses(self) -> list[Loss]:
        """Evenly thinned, and ending with the latest."""
        return self._losses[:: -math.ceil((len(self._losses) + 1) / MAX_LOSSES)][::-1]

    def _take(self, line: bytes) -> None:
        with suppress(ValidationError):  # A full disk tears lines, and a loss may be NaN.
            self.latest = step = Step.model_validate_json(line)
            if step.loss is not None:
                self._losses.append(Loss(stage=step.stage, share=step.share, loss=step.loss))
