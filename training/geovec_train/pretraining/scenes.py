"""Scene-level objectives: point relation, boundary relation and context (paper Eq. 13 to 15)."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import shapely
import torch
from numpy.random import Generator
from torch import Tensor, nn
from torch.nn import functional as F

from geovec.geometry.scene import Scene
from geovec.model.config import EncoderConfig
from geovec.model.encoder.scene_encoder import GeometryEncoder
from geovec.model.encoder.tokenizer import GeometryTokens, tokenize
from geovec.model.layers import Attention, mean_by_owner, mlp
from geovec_train.data.example import Example
from geovec_train.loop import Losses

SEGMENT_PAIRS = 32
GAP_BIN_EDGES = (1.0, 15.0, 60.0)  # metres: touching, across a lane, across a lot, further
DISTANCE_WEIGHT = 0.25
CONTEXT_WEIGHT = 0.5


@dataclass(frozen=True)
class SceneTargets:
    tokens: GeometryTokens
    points: Tensor  # [points, 2], in window units
    container: Tensor  # [points], the smallest parcel that holds the point, or one past the last for outside
    point_distance: Tensor  # [points], log(1 + metres)
    segment_pairs: Tensor  # [SEGMENT_PAIRS, 2], rows
    gap_bin: Tensor  # [SEGMENT_PAIRS]
    gap: Tensor  # [SEGMENT_PAIRS], log(1 + metres)
    context: Tensor  # [6]


def scene_targets(example: Example, config: EncoderConfig, rng: Generator, device: torch.device) -> SceneTargets:
    scene = example.scene
    tokens = tokenize(scene, config)
    parcels = np.array(scene.parcels[: tokens.parcels], dtype=object)
    points = shapely.points(example.points)[:, None]
    holding = np.where(shapely.covers(parcels, points), shapely.area(parcels), np.inf)

    segments = shapely.linestrings(torch.stack([tokens.start, tokens.end], 1).numpy())
    pairs = rng.integers(len(segments), size=(SEGMENT_PAIRS, 2))
    gap = scene.window.side * shapely.distance(segments[pairs[:, 0]], segments[pairs[:, 1]])

    def real(values: np.ndarray) -> Tensor:
        return torch.tensor(values, dtype=torch.float32, device=device)

    return SceneTargets(
        tokens=tokens.to(device),
        points=real(scene.window.normalise(example.points)),
        container=real(np.where(np.isfinite(holding).any(1), holding.argmin(1), len(parcels))).long(),
        point_distance=real(np.log1p(shapely.distance(shapely.boundary(parcels), points).min(1))),
        segment_pairs=real(pairs).long(),
        gap_bin=real(np.digitize(gap, GAP_BIN_EDGES)).long(),
        gap=real(np.log1p(gap)),
        context=real(_context(scene, parcels)),
    )


def _context(scene: Scene, parcels: np.ndarray) -> np.ndarray:
    """Log box area, log density, mean and deviation of log parcel area, coverage, and fragmentation."""
    # Turning a scene can fold a hairline spike over itself.
    union = shapely.union_all(shapely.make_valid(parcels))
    box_area, log_areas = union.envelope.area, np.log(shapely.area(parcels))
    return np.array(
        [
            np.log(box_area),
            np.log(len(parcels) / box_area),
            log_areas.mean(),
            log_areas.std(),
            union.area / box_area,
            shapely.get_num_geometries(union) / len(parcels),
        ]
    )


class SceneObjectives(nn.Module):
    """The encoder with three heads, which are thrown away afterwards. `sample` sets the targets' statistics."""

    def __init__(self, encoder: GeometryEncoder, config: EncoderConfig, sample: Sequence[SceneTargets]) -> None:
        super().__init__()
        width = config.width
        self.encoder = encoder
        self.heads = nn.ModuleDict(
            {
                "point": mlp(2, width, width),
                "point_reading": Attention(width, config.heads),
                "container": mlp(2 * width, width, 1),
                "outside_and_distance": mlp(width, width, 2),
                "boundary": mlp(3 * width, width, len(GAP_BIN_EDGES) + 2),
                "context": mlp(width, width, 6),
            }
        )
        self.statistics = {
            "point": torch.std_mean(torch.cat([targets.point_distance for targets in sample])),
            "gap": torch.std_mean(torch.cat([targets.gap for targets in sample])),
            "context": torch.std_mean(torch.stack([targets.context for targets in sample]), dim=0),
        }
        counts = torch.cat([targets.gap_bin for targets in sample]).bincount(minlength=len(GAP_BIN_EDGES) + 1)
        self.bin_weights = 1 / counts.clamp(min=1)

    def forward(self, targets: SceneTargets) -> Losses:
        tokens, heads = targets.tokens, self.heads
        states, summary = self.encoder.scene(self.encoder.objects(tokens), tokens)

        points = heads["point"](4 * targets.points)
        points = points + heads["point_reading"](points, states.flatten(0, 1))
        parcels = mean_by_owner(states.mean(1), tokens.owner, tokens.parcels)
        containers = heads["container"](torch.cat([points[:, None] * parcels, points[:, None] - parcels], -1))
        outside, distance = heads["outside_and_distance"](points).unbind(-1)
        point_loss = F.cross_entropy(torch.cat([containers[..., 0], outside[:, None]], 1), targets.container)

        first, second = states[targets.segment_pairs, 1].unbind(1)
        boundary = heads["boundary"](torch.cat([first + second, (first - second).abs(), first * second], -1))
        boundary_loss = F.cross_entropy(boundary[:, 1:], targets.gap_bin, self.bin_weights)

        def standard(name: str, values: Tensor) -> Tensor:
            deviation, mean = self.statistics[name]
            return (values - mean) / (deviation + 1e-6)

        return {
            "point": point_loss
            + DISTANCE_WEIGHT * F.smooth_l1_loss(distance, standard("point", targets.point_distance)),
            "boundary": boundary_loss
            + DISTANCE_WEIGHT * F.smooth_l1_loss(boundary[:, 0], standard("gap", targets.gap)),
            "context": CONTEXT_WEIGHT * F.mse_loss(heads["context"](summary), standard("context", targets.context)),
        }
