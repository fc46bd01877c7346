"""The one training loop: Accelerate, warm-up and cosine decay, logs, and resuming."""

import json
import math
import time
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from accelerate import Accelerator, DistributedDataParallelKwargs
from numpy.random import Generator
from pydantic import BaseModel
from safetensors.torch import load_file, save_file
from torch import Tensor, nn
from torch.utils.tensorboard import SummaryWriter

from geovec.errors import GeoVecError
from geovec_train.recipe import Schedule
from geovec_train.terminal import CONSOLE

Losses = dict[str, Tensor]

WARM_UP_SHARE = 0.05
GRADIENT_CLIP = 1.0
SECONDS_BETWEEN_SAVES = 60


@dataclass(frozen=True)
class Stage:
    """`losses` draws one scene with the generator that it is given. Only `trained` and `slow` parameters change."""

    name: str
    schedule: Schedule
    model: nn.Module
    losses: Callable[[Generator], Losses]
    trained: Iterable[nn.Parameter]
    slow: Iterable[nn.Parameter] = ()


class Trainer:
    """Runs stages into a folder. A finished stage is loaded in place of being run again, and a killed one resumes."""

    def __init__(self, folder: Path, seed: int, *settings: BaseModel) -> None:
        self.folder, self.seed = folder, seed
        # A scene need not hold every family, so some parameters get no gradient in some processes.
        self.accelerator = Accelerator(kwargs_handlers=[DistributedDataParallelKwargs(find_unused_parameters=True)])
        self.device: torch.device = self.accelerator.device
        torch.manual_seed(seed)
        if self.accelerator.is_main_process:
            _claim(folder, json.dumps([seed, *(part.model_dump() for part in settings)], indent=1))
        self.accelerator.wait_for_everyone()

    def run(self, stage: Stage) -> None:
        schedule, accelerator = stage.schedule, self.accelerator
        groups = [{"params": list(stage.trained)}, {"params": list(stage.slow)}]
        stage.model.requires_grad_(False)
        parameters = [parameter for group in groups for parameter in group["params"]]
        nn.ParameterList(parameters).requires_grad_()
        optimizer = torch.optim.AdamW(groups, weight_decay=schedule.weight_decay, fused=True)
        path = self.folder / f"{stage.name}.safetensors"
        first = _restore(path, parameters, optimizer) if path.exists() else 0
        if first >= schedule.steps:
            return

        objective = accelerator.prepare(_Objective(stage))
        log = _Log(stage, first, self.folder / "logs") if accelerator.is_main_process else None
        saved = time.monotonic()
        for step in range(first, schedule.steps):
            for group, rate in zip(optimizer.param_groups, (schedule.rate, schedule.slow_rate), strict=True):
                group["lr"] = rate * _rate_factor(step, schedule.steps)
            losses = self._accumulate(objective, stage, step)
            nn.utils.clip_grad_norm_(parameters, GRADIENT_CLIP)
            optimizer.step()
            optimizer.zero_grad()
            if log:
                log.record(step, losses)
                if step + 1 == schedule.steps or time.monotonic() - saved > SECONDS_BETWEEN_SAVES:
                    _save(path, step + 1, parameters, optimizer)
                    log.report(step + 1)
                    saved = time.monotonic()
        accelerator.wait_for_everyone()
        accelerator.free_memory()

    def _accumulate(self, objective: nn.Module, stage: Stage, step: int) -> list[Losses]:
        """A scene depends on its step and place in the batch alone, so no restart or process count changes it."""
        processes = self.accelerator.num_processes
        share = math.ceil(stage.schedule.batch / processes)
        results = []
        for index in range(share):
            place = index * processes + self.accelerator.process_index
            rng = np.random.default_rng([self.seed, zlib.crc32(stage.name.encode()), step, place])
            torch.manual_seed(int(rng.integers(2**31)))
            with self.accelerator.no_sync(objective) if index + 1 < share else nullcontext():
                results.append(objective(rng))
                self.accelerator.backward(sum(results[-1].values()) / share)
        return results


class _Objective(nn.Module):
    """Distributed wrappers hook `forward`, so a stage's losses are computed inside one."""

    def __init__(self, stage: Stage) -> None:
        super().__init__()
        self.model, self.losses = stage.model, stage.losses

    def forward(self, rng: Generator) -> Losses:
        return self.losses(rng)


class _Log:
    def __init__(self, stage: Stage, first_step: int, folder: Path) -> None:
        self.stage, self.first_step, self.first_ended = stage, first_step, 0.0
        self.writer = SummaryWriter(folder / stage.name)
        self.recent: dict[str, list[float]] = defaultdict(list)

    def record(self, step: int, batch: Iterable[Mapping[str, Tensor]]) -> None:
        # The first step also fills a stage's caches, so the pace is measured from its end.
        if step == self.first_step:
            self.first_ended = time.monotonic()
        for losses in batch:
            for name, loss in losses.items():
                self.recent[name].append(loss.item())
        if step % 10 == 0:
            for name, values in self.recent.items():
                self.writer.add_scalar(name, np.mean(values[-10:]), step)

    def report(self, done: int) -> None:
        steps = self.stage.schedule.steps
        timed = done - self.first_step - 1
        left = f", {(time.monotonic() - self.first_ended) / timed * (steps - done) / 60:.0f} min left" if timed else ""
        means = ", ".join(f"{name} {np.mean(values):.3f}" for name, values in self.recent.items())
        CONSOLE.print(f"{self.stage.name} {done}/{steps}{left}: {means}")
        self.recent.clear()
        self.writer.flush()


def _claim(folder: Path, settings: str) -> None:
    """Saved stages are only ever resumed under the settings that began them."""
    record = folder / "settings.json"
    if record.exists() and record.read_text(encoding="utf-8") != settings:
        raise GeoVecError(f"{folder} holds a run with other settings; give a new folder.")
    folder.mkdir(parents=True, exist_ok=True)
    record.write_text(settings, encoding="utf-8")


def _rate_factor(step: int, steps: int) -> float:
    return min((step + 1) / (WARM_UP_SHARE * steps), (1 + math.cos(math.pi * step / steps)) / 2)


def _save(path: Path, done: int, parameters: list[nn.Parameter], optimizer: torch.optim.Optimizer) -> None:
    tensors = {"done": torch.tensor(done)}
    for index, parameter in enumerate(parameters):
        state = {"value": parameter.detach(), **optimizer.state.get(parameter, {})}
        tensors |= {f"{index}.{name}": tensor for name, tensor in state.items()}
    save_file(tensors, path.with_suffix(".part"))
    path.with_suffix(".part").replace(path)


def _restore(path: Path, parameters: list[nn.Parameter], optimizer: torch.optim.Optimizer) -> int:
    tensors = load_file(path)
    done = int(tensors.pop("done"))
    for key, tensor in tensors.items():
        index, name = key.split(".")
        parameter = parameters[int(index)]
        if name == "value":
            parameter.data.copy_(tensor)
        else:
            optimizer.state[parameter][name] = tensor.to(parameter.device)
    return done
