"""A stage's optimizers: AdamW and, where its schedule asks, Muon for the weight matrices."""

import torch
from torch import Tensor, nn

from geovec_train.recipe import Schedule

MIN_MUON_SIDE = 16
MUON_MOMENTUM = 0.9
NEWTON_SCHULZ_STEPS = 4


class Optimizers:
    """Muon takes the `trained` matrices, but for embeddings and thin ones. AdamW takes the rest, and all of `slow`."""

    def __init__(
        self, model: nn.Module, trained: list[nn.Parameter], slow: list[nn.Parameter], schedule: Schedule
    ) -> None:
        embeddings = {module.weight for module in model.modules() if isinstance(module, nn.Embedding)}
        matrices = [each for each in trained if each.ndim == 2 and min(each.shape) >= MIN_MUON_SIDE]
        self.matrices = dict.fromkeys(each for each in matrices if schedule.muon and each not in embeddings)
        groups = [
            {"params": [each for each in trained if each not in self.matrices], "full_rate": schedule.rate},
            {"params": slow, "full_rate": schedule.slow_rate},
        ]
        self.adamw = torch.optim.AdamW(groups, weight_decay=0 if schedule.muon else schedule.weight_decay, fused=True)
        self.muon = torch.optim.Muon(
            [{"params": list(self.matrices), "full_rate": schedule.rate}],
            weight_decay=schedule.weight_decay,
            momentum=MUON_MOMENTUM,
            ns_steps=NEWTON_SCHULZ_STEPS,
            adjust_lr_fn="match_rms_adamw",  # One rate then serves both.
        )

    def step(self, rate_factor: float) -> None:
        """Applies the gradients and clears them."""
        for optimizer in (self.muon, self.adamw):
            for group in optimizer.param_groups:
                group["lr"] = group["full_rate"] * rate_factor
            optimizer.step()
            optimizer.zero_grad()

    def state(self, parameter: nn.Parameter) -> dict[str, Tensor]:
        return (self.muon if parameter in self.matrices else self.adamw).state[parameter]
