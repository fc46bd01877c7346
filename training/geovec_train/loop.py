"""The one training loop: Accelerate, warm-up and cosine decay, and resuming."""

import json
import math
import time
import zlib
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from numpy.random import Generator
from pydantic import BaseModel
from safetensors.torch import load, save
from torch import Tensor, nn

from geovec.errors import GeoVecError
from geovec.files import replacing
from geovec_train.logs import StageLog
from geovec_train.optimizers import Optimizers
from geovec_train.processes import Processes
from geovec_train.recipe import Schedule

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
    prepare: Callable[[], object] = lambda: None  # fills the stage's caches, unless it is finished already
    on_save: Callable[[int], object] = lambda _steps: None  # called in the main process, each minute and at the end


class Trainer:
    """Runs stages into a folder. A finished stage is loaded in place of being run again, and a killed one resumes."""

    def __init__(self, folder: Path, seed: int, *settings: BaseModel) -> None:
        self.folder, self.seed, self.processes = folder, seed, Processes()
        self.device = self.processes.device
        self.on_step: Callable[[float], None] = lambda _loss: None
        torch.manual_seed(seed)
        if self.processes.is_main:
            _claim(folder, json.dumps([seed, *(part.model_dump() for part in settings)], indent=1))
        self.processes.wait()

    def run(self, stage: Stage) -> int:
        """Returns the number of steps that the stage has had."""
        schedule, started = stage.schedule, time.monotonic()
        trained, slow = list(stage.trained), list(stage.slow)
        stage.model.requires_grad_(False)
        parameters = nn.ParameterList(trained + slow).requires_grad_()
        optimizers = Optimizers(stage.model, trained, slow, schedule)
        path = self.folder / f"{stage.name}.safetensors"
        step, share = _restore(path, parameters, optimizers) if path.exists() else (0, 0.0)
        if share >= 1 or not schedule.steps:
            return step

        stage.prepare()
        objective = self.processes.prepare(_Objective(parameters, stage.losses))
        log = StageLog(stage.name, share, self.folder / "logs") if self.processes.is_main else None
        # The share done runs from here to 1 at the deadline, unless the steps run out first.
        deadline = started + 60 * (schedule.minutes or math.inf) * (1 - share)
        first_share, first_time = share, (saved := time.monotonic())
        while share < 1:
            losses = self._accumulate(objective, stage, step)
            nn.utils.clip_grad_norm_(parameters, GRADIENT_CLIP)
            optimizers.step(_rate_factor(schedule, share))
            step += 1
            timed = first_share + (1 - first_share) * (time.monotonic() - first_time) / max(deadline - first_time, 1e-9)
            share = max(step / schedule.steps, self.processes.agree(min(timed, 1)) if schedule.minutes else 0)
            if log:
                self.on_step(log.record(step, losses))
                if share >= 1 or time.monotonic() - saved > SECONDS_BETWEEN_SAVES:
                    stage.on_save(step)
                    _save(path, step, share, parameters, optimizers)
                    log.report(step, share)
                    saved = time.monotonic()
        if log:
            log.writer.close()  # Windows cannot delete a folder while a file in it is open.
        self.processes.wait()
        self.processes.accelerator.free_memory()
        return step

    def _accumulate(self, objective: nn.Module, stage: Stage, step: int) -> list[Losses]:
        """A scene depends on its step and place in the batch alone, so no restart or process count changes it."""
        places = self.processes.places(stage.schedule.batch)
        results = []
        for place in places:
            rng = np.random.default_rng([self.seed, zlib.crc32(stage.name.encode()), step, place])
            torch.manual_seed(int(rng.integers(2**31)))
            with self.processes.accumulating(objective, last=place == places[-1]):
                results.append(objective(rng))
                self.processes.accelerator.backward(sum(results[-1].values()) / len(places))
        return results


class _Objective(nn.Module):
    """Distributed wrappers hook `forward`, so a stage's losses are computed inside one."""

    def __init__(self, trained: nn.ParameterList, losses: Callable[[Generator], Losses]) -> None:
        super().__init__()
        self.trained, self.losses = trained, losses

    def forward(self, rng: Generator) -> Losses:
        return self.losses(rng)


def _rate_factor(schedule: Schedule, share: float) -> float:
    """The part of the full learning rate to use when `share` of the stage is done."""
    decayed = max(share - schedule.steady_share, 0) / (1 - schedule.steady_share)
    return min((share + 1 / schedule.steps) / WARM_UP_SHARE, (1 + math.cos(math.pi * decayed)) / 2)


def _claim(folder: Path, settings: str) -> None:
    """Saved stages are only ever resumed under the settings that began them."""
    record = folder / "settings.json"
    if record.exists() and record.read_text(encoding="utf-8") != settings:
        raise GeoVecError(f"{folder} holds a run with other settings; give a new folder.")
    folder.mkdir(parents=True, exist_ok=True)
    with replacing(record) as draft:
        draft.write_text(settings, encoding="utf-8")


def _save(path: Path, steps: int, share: float, parameters: nn.ParameterList, optimizers: Optimizers) -> None:
    tensors = {"done": torch.tensor([steps, share], dtype=torch.float64)}
    for index, parameter in enumerate(parameters):
        state = {"value": parameter.detach(), **optimizers.state(parameter)}
        tensors |= {f"{index}.{name}": tensor.contiguous() for name, tensor in state.items()}
    with replacing(path) as draft:
        draft.write_bytes(save(tensors))


def _restore(path: Path, parameters: nn.ParameterList, optimizers: Optimizers) -> tuple[int, float]:
    tensors = load(path.read_bytes())  # Not mapped into memory, or Windows could not replace the file at a save.
    steps, share = tensors.pop("done").tolist()
    for key, tensor in tensors.items():
        index, name = key.split(".")
        parameter = parameters[int(index)]
        if name == "value":
            parameter.data.copy_(tensor)
        else:
            optimizers.state(parameter)[name] = tensor.to(parameter.device)
    return int(steps), share
