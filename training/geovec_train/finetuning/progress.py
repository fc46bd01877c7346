"""How far a fine-tuning run has come: on the terminal, and in `progress.jsonl` for the server to pass on."""

import json
import time
from pathlib import Path

import numpy as np

from geovec_train.terminal import CONSOLE

SECONDS_BETWEEN_LINES = 2


class Progress:
    def __init__(self, path: Path, started: float, minutes: float) -> None:
        self.path, self.started, self.seconds = path, started, 60 * minutes
        self.stage, self.written = "", 0.0
        self.losses: list[float] = []
        path.write_text("", encoding="utf-8")

    @property
    def seconds_left(self) -> float:
        return max(0, self.started + self.seconds - time.monotonic())

    def begin(self, stage: str) -> None:
        CONSOLE.print(f"{stage}; about {self.seconds_left / 60:.0f} min left.")
        self.stage, self.written, self.losses = stage, 0.0, []
        self.tick()

    def tick(self, loss: float | None = None) -> None:
        self.losses += [] if loss is None else [loss]
        if time.monotonic() - self.written > SECONDS_BETWEEN_LINES:
            line = {
                "stage": self.stage,
                "share": round(min(0.99, 1 - self.seconds_left / self.seconds), 3),
                "seconds_left": round(self.seconds_left),
                "loss": round(float(np.mean(self.losses)), 4) if self.losses else None,
            }
            with self.path.open("a", encoding="utf-8") as file:
                print(json.dumps(line), file=file)
            self.written, self.losses = time.monotonic(), []
