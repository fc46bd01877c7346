"""The reader's batches and losses, as a stage of the training loop."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from itertools import islice
from pathlib import Path
from random import Random
from typing import Self, TypeVar

import torch
from numpy.random import Generator
from torch import nn
from torch.nn import functional
from torch.nn.attention import SDPBackend, sdpa_kernel

from geovec.query.reader.network.base import LowRankLinear
from geovec.query.reader.network.grammar import SLOT_NAMES, SYMBOLS, TAGS, slots_of
from geovec.query.reader.network.parser import Network
from geovec.query.reader.network.pieces import Splitter, padded
from geovec.query.reader.network.weights import Weights
from geovec_train.loop import Losses, Stage
from geovec_train.reader.examples import Example
from geovec_train.recipe import Schedule
from geovec_train.terminal import CONSOLE

CORPUS_SHARE = 0.82
POOL = 3000
PIECES_PER_CHUNK = 760
CHUNKS_PER_STEP = 2
STEADY_SHARE = 0.4
WEIGHT_DECAY = 0.05
TAG_LOSS_WEIGHT = 0.5
NO_LABEL = -100
SYMBOL_INDEX = {symbol: index for index, symbol in enumerate(SYMBOLS)}
T = TypeVar("T")


@dataclass
class Run:
    """A run's recipe and how far it has come. It ends at `steps`, or after `minutes` if that is sooner."""

    seed: int
    steps: int
    minutes: float | None
    rate: float
    corpus_share: float = CORPUS_SHARE
    steps_done: int = 0
    seconds_done: float = 0.0
    questions_done: int = 0

    @classmethod
    def teaching(cls, minutes: float | None = None) -> Self:
        """Short and gentle, for adding an office's wordings to a trained reader."""
        return cls(seed=0, steps=150, minutes=minutes, rate=3e-4)

    @property
    def schedule(self) -> Schedule:
        return Schedule(
            steps=self.steps,
            minutes=self.minutes,
            batch=CHUNKS_PER_STEP,
            rate=self.rate,
            slow_rate=self.rate,
            weight_decay=WEIGHT_DECAY,
            muon=True,
            steady_share=STEADY_SHARE,
        )


def of_like_length(examples: Iterator[T], length: Callable[[T], int], room: int, random: Random) -> Iterator[list[T]]:
    """Chunks that fill `room` when padded, so that little work goes on padding."""
    while True:
        made: list[list[T]] = [[]]
        for example in sorted(islice(examples, POOL), key=length):
            if made[-1] and (len(made[-1]) + 1) * length(example) > room:
                made.append([])
            made[-1].append(example)
        random.shuffle(made)
        yield from made


def has_bfloat16(device: torch.device) -> bool:
    """Training in it is far faster where the processor has it, and far slower where it has not."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported()
    return device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()


@contextmanager
def mixed_precision(device: torch.device) -> Iterator[None]:
    """On questions this short, the fused attention's backward pass takes longer than all the matrix products."""
    with torch.autocast(device.type, torch.bfloat16, enabled=has_bfloat16(device)), sdpa_kernel(SDPBackend.MATH):
        yield


def cast_base(network: nn.Module) -> None:
    """Casts the frozen weights once, which autocast would do at every step."""
    for module in network.modules():
        if isinstance(module, LowRankLinear) and has_bfloat16(module.weight.device):
            module.weight, module.bias = module.weight.bfloat16(), module.bias.bfloat16()


def loss_of(network: Network, splitter: Splitter, chunk: list[Example]) -> tuple[Losses, int]:
    """The losses of the programs and the tags, by the piece, and how many programs are right at every step."""
    questions = [splitter(example.mentions, example.hidden) for example in chunk]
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
    device = network.kind_rows.device
    actions, tag_labels = (padded(rows, NO_LABEL).to(device) for rows in (action_rows, tag_rows))
    slots = padded([[SLOT_NAMES.index(slot) for slot in slots_of(example.steps)] for example in chunk]).to(device)
    with mixed_precision(device):
        encoded = network.encode(questions)
        scores = network.score(encoded, actions.clamp(min=0), slots)
    program_loss = functional.nll_loss(scores.flatten(0, 1), actions.flatten(), reduction="sum")
    tag_loss = functional.cross_entropy(encoded.tags.float().flatten(0, 1), tag_labels.flatten(), reduction="sum")
    right = ((scores.argmax(dim=-1) == actions) | (actions == NO_LABEL)).all(dim=1)
    losses = {"programs": program_loss / PIECES_PER_CHUNK, "tags": TAG_LOSS_WEIGHT * tag_loss / PIECES_PER_CHUNK}
    return losses, int(right.sum())


def reader_stage(weights: Weights, splitter: Splitter, examples: Iterator[Example], run: Run, out: Path) -> Stage:
    """Each save writes a usable reader to `out`, with `run` as the last in its description."""
    network = weights.network.train()
    cast_base(network)
    batches = of_like_length(
        examples, lambda one: len(splitter(one.mentions, one.hidden).ids), PIECES_PER_CHUNK, Random(run.seed)
    )
    started, right, seen = time.monotonic() - run.seconds_done, 0, 0

    def losses(_rng: Generator) -> Losses:
        nonlocal right, seen
        chunk = next(batches)
        chunk_losses, chunk_right = loss_of(network, splitter, chunk)
        right, seen = right + chunk_right, seen + len(chunk)
        return chunk_losses

    def save(steps: int) -> None:
        nonlocal right, seen
        run.steps_done, run.seconds_done = steps, time.monotonic() - started
        run.questions_done += seen
        weights.description.runs[-1] = asdict(run)
        weights.save(out)
        CONSOLE.print(f"reader: {run.questions_done:,} questions, programs right {right / seen:.3f}")
        right = seen = 0

    # Muon suits hidden layers, so the output layers go to AdamW, as the stage's second group.
    outputs = [*network.tagger.parameters(), *network.symbol_scores.parameters(), *network.pointer.parameters()]
    hidden = [parameter for parameter in network.parameters() if parameter not in set(outputs)]
    return Stage("reader", run.schedule, network, losses, hidden, outputs, on_save=save)
