"""Muon for the weight matrices and AdamW for the rest. On this task it needs far fewer steps than AdamW alone."""

from collections.abc import Iterable

import torch
from torch import Tensor, nn

MOMENTUM = 0.9
NEWTON_SCHULZ = (3.4445, -4.775, 2.0315)


def orthogonalised(matrix: Tensor) -> Tensor:
    """Newton-Schulz iteration in single precision: torch's own Muon uses bfloat16, which many processors lack."""
    tall = matrix.shape[0] > matrix.shape[1]
    wide = (matrix.T if tall else matrix) / (matrix.norm() + 1e-7)
    a, b, c = NEWTON_SCHULZ
    for _ in range(4):
        gram = wide @ wide.T
        wide = torch.addmm(wide, torch.addmm(gram, gram, gram, beta=b, alpha=c), wide, beta=a)
    return wide.T if tall else wide


class Optimiser:
    def __init__(self, named: Iterable[tuple[str, nn.Parameter]]) -> None:
        self.matrices: dict[nn.Parameter, Tensor] = {}
        rest = []
        for name, parameter in named:
            if parameter.ndim == 2 and (".layers." in name or name.startswith(("decoder", "project", "context"))):
                self.matrices[parameter] = torch.zeros_like(parameter)
            else:
                rest.append(parameter)
        self.adam = torch.optim.AdamW(rest, betas=(0.9, 0.98), weight_decay=0.0, fused=True)

    @torch.no_grad()
    def step(self, rate: float) -> None:
        for matrix, velocity in self.matrices.items():
            if matrix.grad is not None:
                velocity.lerp_(matrix.grad, 1 - MOMENTUM)
                # The scale gives the update the size that AdamW's would have, so one rate serves both.
                update = orthogonalised(matrix.grad.lerp(velocity, MOMENTUM))
                matrix.mul_(1 - 0.05 * rate).sub_(update, alpha=rate * 0.2 * max(matrix.shape) ** 0.5)
                matrix.grad = None
        self.adam.param_groups[0]["lr"] = rate
        self.adam.step()
        self.adam.zero_grad()
