"""Geometry tokens G and the query token Q, in the backbone's embedding space (paper 3.2)."""

import math
from typing import Protocol

import torch
from torch import Tensor, nn

from geovec.model.backbone.adapters import Backbone
from geovec.model.inputs import SceneInput
from geovec.model.layers import mlp

OCTAVES = 6


class Projector(nn.Module):
    letters: Tensor

    def __init__(self, encoder_width: int, backbone: Backbone) -> None:
        super().__init__()
        self.register_buffer("letters", backbone.embed(torch.tensor(backbone.prompter.letter_ids)), persistent=False)
        self.element = mlp(encoder_width, encoder_width, backbone.width)
        self.coordinates = mlp(4 * OCTAVES, encoder_width, backbone.width)
        self.norm = nn.LayerNorm(backbone.width)
        nn.init.constant_(self.norm.weight, float(self.letters.std()))

    def with_letters(self, projected: Tensor, owner: Tensor, lettered: int) -> Tensor:
        """A lettered parcel's tokens carry the backbone's own embedding of its letter; neighbours carry none."""
        return self.norm(projected) + self.letters[owner] * (owner < lettered)[:, None]

    def point(self, points: Tensor) -> Tensor:
        angles = (points[..., None] * math.pi * 2 ** torch.arange(OCTAVES, device=points.device)).flatten(-2)
        return self.norm(self.coordinates(torch.cat([angles.sin(), angles.cos()], -1)))


class GeometryInput(Protocol):
    """How a scene's polygons enter the backbone. The baselines of Table 2 differ from GeoVec in this."""

    def __call__(self, scene: SceneInput, encoded: Tensor, projector: Projector) -> tuple[Tensor, Tensor]:
        """The tokens, [tokens, backbone width], and each one's parcel. `encoded` is the geometry encoder's output."""


class ElementTokens:
    """GeoVec's own: a token for each reference point and each path."""

    def __call__(self, scene: SceneInput, encoded: Tensor, projector: Projector) -> tuple[Tensor, Tensor]:
        owner = scene.tokens.element_owner
        return projector.with_letters(projector.element(encoded.flatten(0, 1)), owner, scene.lettered), owner
