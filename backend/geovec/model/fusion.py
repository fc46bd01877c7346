"""Language states read the spatial memory [A; Z] through gated cross-attention (paper Eq. 5)."""

import torch
from torch import Tensor, nn

from geovec.model.config import ModelConfig
from geovec.model.layers import Attention, normed_linear


class Fusion(nn.Module):
    def __init__(self, backbone_width: int, config: ModelConfig) -> None:
        super().__init__()
        self.query = normed_linear(backbone_width, config.width)
        self.attention = Attention(config.width, config.heads)
        self.output = nn.Linear(config.width, backbone_width)
        self.gates = nn.Parameter(torch.full((len(config.reasoning_layers),), config.fusion_gate))

    def forward(self, step: int, language: Tensor, question: Tensor, memory: Tensor, usable: Tensor) -> Tensor:
        """`language` is [tokens, backbone width]; each token reads its own question's row of `memory`."""
        read = self.attention(self.query(language)[:, None], memory[question], usable[question, None])[:, 0]
        # The residual stream grows with depth; unscaled, what is read would be lost in it.
        size = language.detach().square().mean(-1, keepdim=True).sqrt()
        return language + self.gates[step].tanh() * size * self.output(read)
