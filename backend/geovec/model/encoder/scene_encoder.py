"""The encoder of all of a scene's elements together (paper Eq. 3, A.2 and Fig. 7, right)."""

import torch
from torch import Tensor, nn

from geovec.geometry.scene import MAX_PARCELS
from geovec.model.config import EncoderConfig
from geovec.model.encoder.object_encoder import ObjectEncoder
from geovec.model.encoder.tokenizer import KILOMETRE, GeometryTokens
from geovec.model.layers import TransformerBlock, mlp


class SceneEncoder(nn.Module):
    def __init__(self, config: EncoderConfig) -> None:
        super().__init__()
        self.config = config
        self.placement = mlp(4, config.width, config.width)
        self.slot = nn.Parameter(0.02 * torch.randn(MAX_PARCELS, config.width))
        self.summary_token = nn.Parameter(0.02 * torch.randn(1, config.width))
        self.blocks = nn.ModuleList(
            TransformerBlock(config.width, config.heads, 4 * config.width, config.dropout)
            for _ in range(config.scene_layers)
        )
        self.norm = nn.LayerNorm(config.width)

    def forward(self, states: Tensor, tokens: GeometryTokens) -> tuple[Tensor, Tensor]:
        """Object states [rows, 2, width] to scene states of that shape, and the scene's CLS state."""
        parcels = self.placement(torch.asinh(tokens.placement)) + self.slot[: tokens.parcels]
        elements = torch.cat([self.summary_token, (states + parcels[tokens.owner, None]).flatten(0, 1)])
        angles = self._angles(tokens)
        for block in self.blocks:
            elements = block(elements, angles=angles)
        elements = self.norm(elements)
        return elements[1:].view_as(states), elements[0]

    def _angles(self, tokens: GeometryTokens) -> Tensor:
        """2D RoPE about the first parcel: reference points at their own place, paths at their midpoints."""
        places = torch.stack([tokens.start, (tokens.start + tokens.end) / 2], 1).flatten(0, 1) - tokens.centre[0]
        if not self.config.window_scaled:
            places = places * tokens.side[0] / KILOMETRE
        places = torch.cat([places.new_zeros(1, 2), places])
        frequencies = torch.logspace(0, 2.3, self.config.width // self.config.heads // 4, device=places.device)
        return (places[..., None] * frequencies).flatten(1)


class GeometryEncoder(nn.Module):
    """E_vec of Eq. 1. Its output stays element-wise: [rows, 2, width]."""

    def __init__(self, config: EncoderConfig) -> None:
        super().__init__()
        self.objects = ObjectEncoder(config)
        self.scene = SceneEncoder(config)

    def forward(self, tokens: GeometryTokens) -> Tensor:
        return self.scene(self.objects(tokens), tokens)[0]
