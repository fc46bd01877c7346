"""Geometry tokens G and the query token Q, in the backbone's embedding space (paper 3.2)."""

import math

import torch
from torch import Tensor, nn

from geovec.model.layers import mlp

OCTAVES = 6


class Projector(nn.Module):
    def __init__(self, encoder_width: int, backbone_width: int, embedding_size: float) -> None:
        super().__init__()
        self.element = mlp(encoder_width, encoder_width, backbone_width)
        self.coordinates = mlp(4 * OCTAVES, encoder_width, backbone_width)
        self.norm = nn.LayerNorm(backbone_width)
        nn.init.constant_(self.norm.weight, embedding_size)

    def geometry(self, states: Tensor, owner: Tensor, letters: Tensor) -> Tensor:
        """A lettered parcel's elements carry the backbone's own embedding of its letter; neighbours carry none."""
        carried = torch.cat([letters, torch.zeros_like(letters[:1])])[owner.clamp(max=len(letters))]
        return self.norm(self.element(states)) + carried

    def point(self, points: Tensor) -> Tensor:
        angles = (points[..., None] * math.pi * 2 ** torch.arange(OCTAVES, device=points.device)).flatten(-2)
        return self.norm(self.coordinates(torch.cat([angles.sin(), angles.cos()], -1)))
