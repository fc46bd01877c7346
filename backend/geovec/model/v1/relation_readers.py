"""Relation readers: learned features of each parcel, each pair, and each parcel against a point.

They are a departure from the paper. They are pretrained on the encoder's output and skip the backbone, and they see a
point as its coordinates in each boundary segment's own frame. They are given no distance, area or containment.
"""

from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from geovec.model.encoder.tokenizer import GeometryTokens
from geovec.model.layers import mean_by_owner, membership, mlp

READING_WIDTH = 32
# Lengths are read on a log scale that flattens below this share of the window.
FINEST_LENGTH = 1 / 5000
LOG_SCALE = 4.0
NEAREST_SHARPNESS = 40.0
PAIR_TARGETS = (8, 2, 3)  # sector, heading, nesting


@dataclass(frozen=True)
class Readings:
    """Channel 0 of each is a learned magnitude (size, gap, reach) on a log scale; the rest are hidden features."""

    own: Tensor  # [..., parcels, READING_WIDTH]
    pair: Tensor  # [..., parcels, parcels, READING_WIDTH], the row's parcel seen from the column's
    point: Tensor  # [..., parcels, READING_WIDTH]


def log_length(length: Tensor) -> Tensor:
    return torch.log1p(length / FINEST_LENGTH)


def segment_frames(points: Tensor, start: Tensor, end: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """How far a point lies before a segment's start, past its end, and to its left. Arguments broadcast."""
    tangent = F.normalize(end - start, dim=-1)
    offset = points - start
    left = tangent[..., 0] * offset[..., 1] - tangent[..., 1] * offset[..., 0]
    return -(offset * tangent).sum(-1), ((points - end) * tangent).sum(-1), left


class RelationReaders(nn.Module):
    """`tokens` and `states` ([rows, 2, encoder width]) hold the lettered parcels alone."""

    def __init__(self, encoder_width: int) -> None:
        super().__init__()
        width = READING_WIDTH
        self.remoteness = nn.Sequential(mlp(2, width, width), nn.GELU(), nn.Linear(width, 1))
        self.side = mlp(4, width, width)
        self.path_state, self.parcel_state = nn.Linear(encoder_width, width), nn.Linear(encoder_width, width)
        self.point_features = mlp(width + 1, 2 * width, width - 1)
        self.sweep = mlp(1, width, 8)
        self.sweep_summary = mlp(8, 2 * width, 1)
        self.own_features = mlp(width + 1, width, width - 1)
        self.heading = nn.Sequential(nn.Linear(2, width, bias=False), nn.LayerNorm(width, eps=1e-12))
        self.pair_features = nn.Sequential(
            mlp(3 * width + 1, 3 * width, 2 * width), nn.GELU(), nn.Linear(2 * width, width)
        )
        # Only training reads these two. They are kept so that tuning leaves each hidden feature its meaning.
        self.pair_head = nn.Linear(width - 1, sum(PAIR_TARGETS))
        self.cover_head = nn.Linear(width - 1, 1)
        for layer in (self.path_state, self.parcel_state):
            nn.init.zeros_(layer.weight)

    def read_segments(self, points: Tensor, tokens: GeometryTokens) -> tuple[Tensor, Tensor]:
        """Each point against each segment: its frame coordinates [points, rows, 4], and remoteness [points, rows]."""
        before, past, left = segment_frames(points[:, None], tokens.start, tokens.end)
        frames = log_length(torch.stack([before, past, left, -left], -1).relu()) / LOG_SCALE
        # Remoteness is the same off either end and on either side, so the frame is folded.
        folded = frames.unflatten(-1, (2, 2)).sum(-1)
        return frames, LOG_SCALE * (folded.amax(-1) + self.remoteness(folded - 1).squeeze(-1) / LOG_SCALE)

    def read_points(self, points: Tensor, tokens: GeometryTokens, states: Tensor) -> Tensor:
        """[points, parcels, READING_WIDTH], from the segments that the reader finds nearest."""
        frames, remoteness = self.read_segments(points, tokens)
        members = membership(tokens.owner, tokens.parcels)
        by_parcel = remoteness[:, None].masked_fill(~members, torch.inf)  # [points, parcels, rows]
        reach = by_parcel.amin(-1, keepdim=True)
        weights = torch.softmax(-NEAREST_SHARPNESS * by_parcel.detach(), -1)
        nearest = weights @ (self.side(frames) + self.path_state(states[:, 1]))
        return torch.cat([reach, self.point_features(torch.cat([nearest, reach / LOG_SCALE], -1)).tanh()], -1)

    def read_parcels(self, tokens: GeometryTokens, states: Tensor) -> Tensor:
        """[parcels, READING_WIDTH], from each parcel's centre in the frames of its own segments."""
        members = membership(tokens.owner, tokens.parcels).to(states.dtype)
        centres = tokens.centre[tokens.owner]
        radius = (members * (tokens.start - centres).norm(dim=-1)).amax(-1, keepdim=True)
        before, past, left = (
            x[:, None] / radius[tokens.owner] for x in segment_frames(centres, tokens.start, tokens.end)
        )
        swept = members @ (-(before + past) * (self.sweep(left) - self.sweep(torch.zeros_like(left))))
        size = 2 * radius.log() + self.sweep_summary((swept.abs() + 1e-4).log())
        shape = self.parcel_state(mean_by_owner(states.mean(1), tokens.owner, tokens.parcels))
        return torch.cat([size, self.own_features(torch.cat([shape, size / LOG_SCALE], -1)).tanh()], -1)

    def read_pairs(self, tokens: GeometryTokens, states: Tensor, own: Tensor) -> Tensor:
        """[parcels, parcels, READING_WIDTH], from one parcel's vertices and interior against the other's segments."""
        count = tokens.parcels
        remoteness = self.read_segments(tokens.start, tokens)[1]
        pair_index = (tokens.owner[:, None] * count + tokens.owner).flatten()
        gap = remoteness.new_zeros(count * count)
        gap = gap.scatter_reduce(0, pair_index, remoteness.flatten(), "amin", include_self=False).view(count, count)

        interiors = self.read_points(tokens.interior, tokens, states)
        interiors = torch.cat([interiors[..., :1] / LOG_SCALE, interiors[..., 1:]], -1)
        heading = self.heading(tokens.centre[:, None] - tokens.centre)
        larger = (own[:, None, :1] - own[:, :1]).mul(4).tanh()
        hidden = self.pair_features(torch.cat([heading, interiors, interiors.transpose(0, 1), larger], -1))
        # The gate closes the gap between nested parcels, whose outlines may be far apart.
        magnitude = torch.minimum(gap, gap.T)[..., None] * (hidden[..., :1] + 4).sigmoid()
        return torch.cat([magnitude, hidden[..., 1:].tanh()], -1)

    def forward(self, tokens: GeometryTokens, states: Tensor, points: Tensor) -> Readings:
        own = self.read_parcels(tokens, states)
        return Readings(own, self.read_pairs(tokens, states, own), self.read_points(points, tokens, states))
