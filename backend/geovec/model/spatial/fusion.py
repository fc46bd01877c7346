"""Language states read the spatial memory [A; Z] through gated cross-attention (paper Eq. 5)."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from geovec.model.config import ModelConfig
from geovec.model.layers import Attention, normed_linear


class Fusion(nn.Module):
    spellings: Tensor

    def __init__(self, config: ModelConfig, spellings: Tensor) -> None:
        """`spellings` is the vocabulary head's row for each letter: [letters, backbone width]."""
        super().__init__()
        width, backbone_width = config.width, spellings.shape[1]
        self.query = normed_linear(backbone_width, width)
        self.attention = Attention(width, config.heads)
        self.output = nn.Linear(width, backbone_width)
        self.gates = nn.Parameter(torch.full((len(config.reasoning_layers),), config.fusion_gate))
        self.letter_query = nn.Linear(2 * width, width) if config.letter_pointer else None
        distinct = spellings - spellings.mean(0)
        self.register_buffer("spellings", F.rms_norm(distinct, [backbone_width]), persistent=False)

    def forward(self, step: int, language: Tensor, memory: Tensor, usable: Tensor, about: Tensor) -> Tensor:
        """Each token has its own question's `memory`, [tokens, states, width]. `about` is [states, lettered]."""
        query = self.query(language)
        read = self.output(self.attention(query[:, None], memory, usable[:, None])[:, 0])
        if self.letter_query:
            # One more head, whose value is the letter that a state is about. Without it the model must learn where to
            # look and how to spell at once, and neither is rewarded before the other.
            asking = self.letter_query(torch.cat([query, memory[:, 0]], -1))
            letters = (about @ self.spellings[: about.shape[1]]).expand(len(language), -1, -1)
            read = read + F.scaled_dot_product_attention(asking[:, None], memory, letters, usable[:, None])[:, 0]
        # The residual stream grows with depth; unscaled, what is read would be lost in it.
        size = language.detach().square().mean(-1, keepdim=True).sqrt()
        return language + self.gates[step].tanh() * size * read
