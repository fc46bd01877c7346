"""The training loop."""

import logging
import time
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from itertools import islice
from pathlib import Path
from random import Random
from typing import Self

import torch
from torch import Tensor
from torch.nn import functional

from geovec.query.reader.network.grammar import SLOT_NAMES, SYMBOLS, TAGS, slots_of
from geovec.query.reader.network.parser import Network, Splitter, padded
from geovec.query.reader.network.weights import Weights
from geovec_train.reader.examples import Example
from geovec_train.reader.optimiser import Optimiser

log = logging.getLogger(__name__)

POOL = 1500
PIECES_PER_CHUNK = 380
CHUNKS_PER_STEP = 3
WARM_UP_STEPS = 30
DECAY_SHARE = 0.6
REPORT_SECONDS = 60
NO_LABEL = -100
SYMBOL_INDEX = {symbol: index for index, symbol in enumerate(SYMBOLS)}


@dataclass
class Run:
    """A run's recipe and how far it has come. It ends at `steps`, or after `minutes` if that is sooner."""

    seed: int
    steps: int
    minutes: float | None
    rate: float
    steps_done: int = 0
    seconds_done: float = 0.0
    questions_done: int = 0

    @classmethod
    def teaching(cls, minutes: float | None = None) -> Self:
        """Short and gentle, for adding an office's wordings to a trained reader."""
        return cls(seed=0, steps=150, minutes=minutes, rate=3e-4)

    @property
    def progress(self) -> float:
        return max(self.steps_done / self.steps, self.seconds_done / (60 * self.minutes) if self.minutes else 0.0)

    @property
    def current_rate(self) -> float:
        return self.rate * min((self.steps_done + 1) / WARM_UP_STEPS, 1.0, (1 - self.progress) / DECAY_SHARE + 0.01)


def chunks(examples: Iterator[Example], random: Random) -> Iterator[list[Example]]:
    """Questions of like length, so that little work goes on padding."""
    while True:
        pool = sorted(islice(examples, POOL), key=lambda example: len(example.mentions))
        made: list[list[Example]] = [[]]
        for example in pool:
            if (len(made[-1]) + 1) * (len(example.mentions) + 2) > PIECES_PER_CHUNK:
                made.append([])
            made[-1].append(example)
        random.shuffle(made)
        yield from made


def loss_of(network: Network, splitter: Splitter, chunk: list[Example]) -> tuple[Tensor, int]:
    """The summed loss of the programs and the tags, and how many programs are right at every step."""
    questions = [splitter(example.mentions) for example in chunk]
    action_rows, tag_rows = [], []
    for example, pieces in zip(chunk, questions, strict=True):
        action_rows.append(
            [
                SYMBOL_INDEX[step] if isinstance(step, str) else len(SYMBOLS) + pieces.firsts[step]
                for step in example.steps
            ]
        )
        tags = dict(zip(pieces.firsts, map(TAGS.index, example.tags), strict=True))
        tag_rows.append([tags.get(at, NO_LABEL) for at in range(len(pieces.ids))])
    actions = padded(action_rows, NO_LABEL)
    slots = padded([[SLOT_NAMES.index(slot) for slot in slots_of(example.steps)] for example in chunk])
    encoded = network.encode(questions)
    scores = network.score(encoded, actions.clamp(min=0), slots)
    program_loss = functional.nll_loss(scores.flatten(0, 1), actions.flatten(), reduction="sum")
    tag_loss = functional.cross_entropy(
        encoded.tags.flatten(0, 1), padded(tag_rows, NO_LABEL).flatten(), reduction="sum"
    )
    right = ((scores.argmax(dim=-1) == actions) | (actions == NO_LABEL)).all(dim=1)
    return program_loss + 0.5 * tag_loss, int(right.sum())


def train(weights: Weights, splitter: Splitter, examples: Iterator[Example], run: Run, out: Path) -> None:
    """Trains to the end of `run`, and saves to `out` every minute, with the run as the description's last."""
    network = weights.network.train()
    optimiser = Optimiser(network.named_parameters())
    batches = chunks(examples, Random(run.seed))
    started = time.monotonic() - run.seconds_done
    reported_at, total_loss, right, seen = run.seconds_done, 0.0, 0, 0
    while run.progress < 1:
        for chunk in islice(batches, CHUNKS_PER_STEP):
            loss, chunk_right = loss_of(network, splitter, chunk)
            (loss / (CHUNKS_PER_STEP * PIECES_PER_CHUNK)).backward()
            total_loss, right, seen = total_loss + loss.item(), right + chunk_right, seen + len(chunk)
            run.questions_done += len(chunk)
        torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0)
        optimiser.step(run.current_rate)
        run.steps_done += 1
        run.seconds_done = time.monotonic() - started
        if run.seconds_done - reported_at >= REPORT_SECONDS or run.progress >= 1:
            log.info(
                "step %d, %d questions: loss %.3f, programs right %.3f",
                *(run.steps_done, run.questions_done, total_loss / seen, right / seen),
            )
            reported_at, total_loss, right, seen = run.seconds_done, 0.0, 0, 0
            weights.description.runs[-1] = asdict(run)
            weights.save(out)
