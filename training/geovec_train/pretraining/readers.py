"""Objectives of the relation readers: every pair and every point of a scene is labelled."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import shapely
import torch
from numpy.random import Generator
from torch import Tensor, nn
from torch.nn import functional as F

from geovec.model.config import EncoderConfig
from geovec.model.encoder.scene_encoder import GeometryEncoder
from geovec.model.encoder.tokenizer import GeometryTokens, tokenize
from geovec.model.v1.relation_readers import PAIR_TARGETS, RelationReaders, log_length
from geovec_train.data.dataset import Dataset
from geovec_train.data.example import Example
from geovec_train.data.labels import OTHER_NESTING, Labels
from geovec_train.loop import Losses, Stage
from geovec_train.recipe import Schedule

# A pair's reading depends on those two parcels alone, so a few a scene teach as much for far less work.
PARCELS_READ = 5
# Answers turn on differences of a few percent, so errors on the log scale count linearly from 1% up.
LOG_ERROR = 0.01
CACHED_SCENES = 20_000


@dataclass(frozen=True)
class EncodedScene:
    """The lettered parcels after the encoder."""

    tokens: GeometryTokens
    states: Tensor
    points: Tensor
    side: float
    labels: Labels


def encode_example(example: Example, encoder: GeometryEncoder, config: EncoderConfig) -> EncodedScene:
    scene, device = example.scene, encoder.objects.kind.device
    tokens = tokenize(scene, config).to(device)
    states = encoder(tokens)[tokens.owner < scene.selected]
    points = torch.tensor(scene.window.normalise(example.points), dtype=torch.float32, device=device)
    return EncodedScene(tokens.take(0, scene.selected), states, points, scene.window.side, example.labels)


def readers_stage(
    schedule: Schedule,
    encoder: GeometryEncoder,
    readers: RelationReaders,
    trained: Iterable[nn.Parameter],
    dataset: Dataset,
) -> Stage:
    """The encoder is frozen, so each scene goes through it once."""

    @lru_cache(CACHED_SCENES)
    @torch.no_grad()
    def encoded(index: int) -> EncodedScene:
        return encode_example(dataset[index], encoder.eval(), encoder.objects.config)

    def losses(rng: Generator) -> Losses:
        return reader_losses(readers, encoded(int(rng.integers(len(dataset)))))

    return Stage("readers", schedule, readers, losses, trained)


def reader_losses(readers: RelationReaders, scene: EncodedScene) -> Losses:
    count, labels = min(PARCELS_READ, scene.tokens.parcels), scene.labels
    tokens = scene.tokens.take(0, count)
    readings = readers(tokens, scene.states[: len(tokens.owner)], scene.points)

    def real(values: np.ndarray) -> Tensor:
        return torch.tensor(values, dtype=torch.float32, device=scene.points.device)

    def log_error(read: Tensor, target: Tensor) -> Tensor:
        return F.smooth_l1_loss(read, target, beta=LOG_ERROR)

    segments = shapely.linestrings(torch.stack([tokens.start, tokens.end], 1).cpu().numpy())
    probes = torch.cat([scene.points[::3], tokens.start[:: max(1, len(segments) // 6)]])
    to_segments = shapely.distance(shapely.points(probes.cpu().numpy())[:, None], segments)
    # Right at a boundary, the simplified outline cannot tell which side a point is on.
    reach = real(labels.reach[:, :count] / scene.side)
    covered = readers.cover_head(readings.point[..., 1:])[..., 0]
    losses = {
        "segment": log_error(readers.read_segments(probes, tokens)[1], log_length(real(to_segments))),
        "size": log_error(readings.own[:, 0], real(labels.area[:count] / scene.side**2).log()),
        "reach": log_error(readings.point[..., 0], log_length(reach)),
        "cover": F.binary_cross_entropy_with_logits(covered, real(labels.covered[:, :count]), reach > 1 / 400),
    }

    nesting = real(labels.nesting[:count, :count]).long()
    pairs = nesting != OTHER_NESTING
    if pairs.any():
        sector, heading, nested = readers.pair_head(readings.pair[pairs][:, 1:]).split(PAIR_TARGETS, -1)
        bearing = real(labels.bearing[:count, :count])[pairs].deg2rad()
        gap = log_length(real(labels.gap[:count, :count] / scene.side))
        losses |= {
            "gap": log_error(readings.pair[pairs][:, 0], gap[pairs]) / 4,
            "sector": F.cross_entropy(4 * sector, (bearing / (torch.pi / 4)).round().long() % 8) / 2,
            "heading": F.mse_loss(heading, torch.stack([bearing.sin(), bearing.cos()], -1)),
            "nesting": F.cross_entropy(nested, nesting[pairs]),
        }
    return losses
