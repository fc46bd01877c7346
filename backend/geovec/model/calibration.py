"""From the probability of the generated text to how often such text is right (Platt scaling)."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

# fp32 rounds a probability nearer to 1 than this.
RESOLUTION = 1e-6
# Pulls the slope towards 0 where the answers are all right or all wrong, and so say nothing about it.
SLOPE_PENALTY = 1.0


class Calibration(nn.Module):
    line: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("line", torch.tensor([1.0, 0.0]))

    def forward(self, probabilities: Tensor) -> Tensor:
        """Never above the probability: validation has too few doubtful answers to vouch for one."""
        return torch.minimum(_log_odds(self.line, probabilities).sigmoid(), probabilities)

    def fit(self, probabilities: Tensor, right: Tensor) -> None:
        """On held-out answers. Platt's softened targets keep a run of right answers from implying certainty."""
        hits, misses = right.sum(), (~right).sum()
        targets = torch.where(right, (hits + 1) / (hits + 2), 1 / (misses + 2))
        line = torch.zeros(2, requires_grad=True)
        optimiser = torch.optim.LBFGS([line], max_iter=200, line_search_fn="strong_wolfe")

        def loss() -> Tensor:
            optimiser.zero_grad()
            error = F.binary_cross_entropy_with_logits(_log_odds(line, probabilities), targets, reduction="sum")
            error = error + SLOPE_PENALTY * line[0] ** 2
            error.backward()
            return error

        optimiser.step(loss)
        self.line.copy_(line.detach())


def _log_odds(line: Tensor, probabilities: Tensor) -> Tensor:
    return line[0] * probabilities.logit(RESOLUTION) + line[1]
