"""A stage's losses and time left, on the terminal and in TensorBoard."""

import time
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from torch import Tensor
from torch.utils.tensorboard import SummaryWriter

from geovec_train.terminal import CONSOLE

STEPS_BETWEEN_POINTS = 10


class StageLog:
    def __init__(self, name: str, first_share: float, folder: Path) -> None:
        self.name, self.first_share, self.started = name, first_share, time.monotonic()
        self.writer = SummaryWriter(folder / name)
        self.recent: dict[str, list[float]] = defaultdict(list)

    def record(self, steps: int, batch: Sequence[Mapping[str, Tensor]]) -> float:
        """Returns the batch's mean loss."""
        for losses in batch:
            for name, loss in losses.items():
                self.recent[name].append(loss.item())
        if steps % STEPS_BETWEEN_POINTS == 1:
            for name, values in self.recent.items():
                self.writer.add_scalar(name, np.mean(values[-STEPS_BETWEEN_POINTS:]), steps)
        return sum(loss.item() for losses in batch for loss in losses.values()) / len(batch)

    def report(self, steps: int, share: float) -> None:
        minutes = (time.monotonic() - self.started) / (share - self.first_share) * (1 - share) / 60
        means = ", ".join(f"{name} {np.mean(values):.3f}" for name, values in self.recent.items())
        CONSOLE.print(f"{self.name}: step {steps}, {share:.0%}, {minutes:.0f} min left: {means}")
        self.recent.clear()
        self.writer.flush()
