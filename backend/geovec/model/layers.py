"""Small parts that the encoders and the spatial states share."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F


def mlp(inputs: int, hidden: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(nn.Linear(inputs, hidden), nn.GELU(), nn.Linear(hidden, outputs))


def normed_linear(inputs: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(nn.LayerNorm(inputs), nn.Linear(inputs, outputs))


def membership(owner: Tensor, parcels: int) -> Tensor:
    """[parcels, elements], true where the element belongs to the parcel."""
    return owner == torch.arange(parcels, device=owner.device)[:, None]


def mean_by_owner(states: Tensor, owner: Tensor, parcels: int) -> Tensor:
    members = membership(owner, parcels).to(states.dtype)
    return members @ states / members.sum(1, keepdim=True)


class Attention(nn.Module):
    """Multi-head attention over the last two dimensions, with optional rotary positions."""

    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.query = nn.Linear(width, width)
        self.key_value = nn.Linear(width, 2 * width)
        self.output = nn.Linear(width, width)

    def forward(
        self, queries: Tensor, memory: Tensor, allowed: Tensor | None = None, angles: Tensor | None = None
    ) -> Tensor:
        """`allowed` is [..., queries, memory]. `angles`, for self-attention, is [tokens, head width / 2]."""
        query, key, value = (
            projected.unflatten(-1, (self.heads, -1)).transpose(-2, -3)
            for projected in (self.query(queries), *self.key_value(memory).chunk(2, -1))
        )
        if angles is not None:
            query, key = _rotate(query, angles), _rotate(key, angles)
        mask = None if allowed is None else allowed.unsqueeze(-3)
        return self.output(F.scaled_dot_product_attention(query, key, value, mask).transpose(-2, -3).flatten(-2))


class TransformerBlock(nn.Module):
    def __init__(self, width: int, heads: int, hidden: int, dropout: float) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(width)
        self.attention = Attention(width, heads)
        self.feed_forward = nn.Sequential(nn.LayerNorm(width), mlp(width, hidden, width))
        self.dropout = nn.Dropout(dropout)

    def forward(self, states: Tensor, allowed: Tensor | None = None, angles: Tensor | None = None) -> Tensor:
        normed = self.norm(states)
        states = states + self.dropout(self.attention(normed, normed, allowed, angles))
        return states + self.dropout(self.feed_forward(states))


def _rotate(states: Tensor, angles: Tensor) -> Tensor:
    first, second = states.chunk(2, -1)
    cos, sin = angles.cos(), angles.sin()
    return torch.cat([first * cos - second * sin, first * sin + second * cos], -1).to(states.dtype)
