"""How the processes of `accelerate launch` or `torchrun` share the work."""

import math
import os
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext

import torch
from accelerate import Accelerator, AutocastKwargs, DistributedDataParallelKwargs
from accelerate.utils import parse_flag_from_env
from torch import nn
from torch.distributed.device_mesh import init_device_mesh
from torch.distributed.fsdp import fully_shard

from geovec.device_option import DEVICE_VARIABLE
from geovec.model.backbone.adapters import Backbone
from geovec.model.hardware import best_device, best_dtype


class Processes:
    """Under FSDP only the frozen language model is sharded. What we train is small, and each process has all of it."""

    def __init__(self) -> None:
        handlers = [
            # A scene need not hold every family, so some parameters get no gradient in some processes.
            DistributedDataParallelKwargs(find_unused_parameters=True),
            # bf16 is for the backbone alone: it would blur the lengths that the readers compare.
            AutocastKwargs(enabled=False),
        ]
        # A launcher gives each process a GPU of its own, and trying the first from all would fill it.
        launched = int(os.environ.get("WORLD_SIZE", 1)) > 1
        on_cpu = os.environ.get(DEVICE_VARIABLE) == "cpu" if launched else best_device().type == "cpu"
        self.accelerator = Accelerator(cpu=on_cpu, kwargs_handlers=handlers)
        self.device: torch.device = self.accelerator.device
        self.is_main: bool = self.accelerator.is_main_process
        self.count: int = self.accelerator.num_processes
        self.sharded = self.count > 1 and parse_flag_from_env("ACCELERATE_USE_FSDP")
        self.backbone_dtype = torch.bfloat16 if self.accelerator.mixed_precision == "bf16" else best_dtype(self.device)

    def shard(self, backbone: Backbone) -> None:
        """Each projection is a unit of its own, since a layer's keys and values get gradients apart from its output."""
        if self.sharded:
            mesh = init_device_mesh(self.device.type, (self.count,))
            for name, module in backbone.language.layers.named_modules():
                if isinstance(module, nn.Linear) and "lora_" not in name:
                    fully_shard(module, mesh=mesh, reshard_after_forward=True)

    def places(self, batch: int) -> range:
        """This process's scenes in a batch, which is rounded up so that every process has as many."""
        return range(self.accelerator.process_index, math.ceil(batch / self.count) * self.count, self.count)

    def prepare(self, objective: nn.Module) -> nn.Module:
        return objective if self.sharded else self.accelerator.prepare(objective)

    @contextmanager
    def accumulating(self, objective: nn.Module, last: bool) -> Iterator[None]:
        """Gradients are averaged over the processes after the `last` scene."""
        with nullcontext() if last or self.sharded else self.accelerator.no_sync(objective):
            yield
        if last and self.sharded:
            for parameter in objective.parameters():
                if self.agree(parameter.grad is not None):
                    gradient = torch.zeros_like(parameter) if parameter.grad is None else parameter.grad
                    parameter.grad = self.accelerator.reduce(gradient, "mean")

    def agree(self, value: float) -> float:
        """The largest of the processes' values."""
        return float(self.accelerator.gather(torch.tensor([float(value)], device=self.device)).max())

    def wait(self) -> None:
        self.accelerator.wait_for_everyone()
