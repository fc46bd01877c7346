"""The dual-stream encoder of one polygon's boundary (paper Eq. 2, A.2 and Fig. 7, left)."""

import math

import torch
from torch import Tensor, nn

from geovec.model.config import EncoderConfig
from geovec.model.encoder.tokenizer import ARC_CHANNEL, PAPER_FEATURES, WINDOW_FEATURES, GeometryTokens
from geovec.model.layers import Attention, membership, mlp

# Parts and rings beyond this share the last embedding.
STRUCTURE_IDS = 8


class DualStreamBlock(nn.Module):
    def __init__(self, config: EncoderConfig) -> None:
        super().__init__()
        width = config.width
        self.attention_norm, self.exchange_norm = nn.LayerNorm(width), nn.LayerNorm(width)
        self.point_attention = Attention(width, config.heads)
        self.path_attention = Attention(width, config.heads)
        self.point_from_paths = mlp(3 * width, width, width)
        self.path_from_points = mlp(4 * width, width, width)
        self.feed_forward = nn.Sequential(nn.LayerNorm(width), mlp(width, 4 * width, width))
        self.dropout = nn.Dropout(config.dropout)

    def forward(self, states: Tensor, same_parcel: Tensor, angles: Tensor, following: Tensor) -> Tensor:
        points, paths = self.attention_norm(states).unbind(1)
        attended = (
            self.point_attention(points, points, same_parcel, angles),
            self.path_attention(paths, paths, same_parcel),
        )
        states = states + self.dropout(torch.stack(attended, 1))

        points, paths = self.exchange_norm(states).unbind(1)
        arriving, ends = paths[following.argsort()], points[following]
        exchanged = (
            self.point_from_paths(torch.cat([points, arriving, paths], -1)),
            self.path_from_points(torch.cat([paths, points, ends, ends - points], -1)),
        )
        states = states + self.dropout(torch.stack(exchanged, 1))
        return states + self.dropout(self.feed_forward(states))


class ObjectEncoder(nn.Module):
    feature_mean: Tensor
    feature_deviation: Tensor

    def __init__(self, config: EncoderConfig) -> None:
        super().__init__()
        self.config = config
        self.channels = PAPER_FEATURES + (WINDOW_FEATURES if config.window_scaled else 0)
        self.register_buffer("feature_mean", torch.zeros(2, self.channels))
        self.register_buffer("feature_deviation", torch.ones(2, self.channels))
        self.projection = nn.Linear(self.channels, config.width)
        self.kind = nn.Parameter(0.02 * torch.randn(2, config.width))
        self.part = nn.Parameter(0.02 * torch.randn(STRUCTURE_IDS, config.width))
        self.ring = nn.Parameter(0.02 * torch.randn(STRUCTURE_IDS, config.width))
        self.blocks = nn.ModuleList(DualStreamBlock(config) for _ in range(config.object_layers))
        self.norm = nn.LayerNorm(config.width)
        self.summary_query = nn.Parameter(0.02 * torch.randn(config.width))
        self.summary = Attention(config.width, config.heads)

    def fit_statistics(self, features: Tensor) -> None:
        """Standardise by the training split's [rows, 2, channels]. Padding channels stay zero."""
        deviation, mean = torch.std_mean(features[..., : self.channels], dim=0)
        self.feature_mean.copy_(mean)
        self.feature_deviation.copy_(torch.where(deviation > 0, deviation, 1))

    def standardise(self, tokens: GeometryTokens) -> Tensor:
        # asinh is near linear for usual values, and tames a creek bank with a thousand removed vertices.
        return torch.asinh((tokens.features[..., : self.channels] - self.feature_mean) / self.feature_deviation)

    def forward(self, tokens: GeometryTokens, standardised: Tensor | None = None) -> Tensor:
        """[rows, 2, width]. Pretraining passes its own perturbed `standardised` features."""
        features = self.standardise(tokens) if standardised is None else standardised
        structure = self.part[tokens.part.clamp(max=STRUCTURE_IDS - 1)]
        structure = structure + self.ring[tokens.ring.clamp(max=STRUCTURE_IDS - 1)]
        states = self.projection(features) + self.kind + structure[:, None]

        # Whole turns, so that the rotation is the same on either side of the ring's first vertex.
        turns = torch.arange(self.config.width // self.config.heads // 2, device=states.device)
        angles = 2 * math.pi * tokens.features[:, 0, ARC_CHANNEL, None] * turns
        same_parcel = tokens.owner[:, None] == tokens.owner
        for block in self.blocks:
            states = block(states, same_parcel, angles, tokens.following)
        return self.norm(states)

    def summarise(self, states: Tensor, tokens: GeometryTokens) -> Tensor:
        """[parcels, width], by the CLS query's attention pooling."""
        queries = self.summary_query.expand(tokens.parcels, -1)
        return self.summary(queries, states.flatten(0, 1), membership(tokens.element_owner, tokens.parcels))
