"""Geo2Vec (Chu and Shahabi, 2026): latent codes from which a shared net recovers a polygon's signed distance field."""

from collections.abc import Sequence

import numpy as np
import shapely
import torch
from numpy.random import Generator
from shapely.geometry.base import BaseGeometry
from torch import Tensor, nn

CODE_WIDTH = 128
FEATURES = 2 * CODE_WIDTH
OCTAVES = 5
SAMPLES = 32  # each: near vertices, near edges, and anywhere
NEAR = 0.1  # the spread of the near samples, as a share of the polygon's size
CODE_PENALTY = 1e-4
FIELD_STEPS, CODE_STEPS, POLYGONS_A_STEP = 400, 30, 32


class DistanceField(nn.Module):
    """The location branch sees polygons where they lie in the scene. The shape branch sees each fill the square."""

    def __init__(self, of_shape: bool) -> None:
        super().__init__()
        self.of_shape = of_shape
        self.code, self.place = nn.Linear(CODE_WIDTH, CODE_WIDTH), nn.Linear(3 + 6 * OCTAVES, CODE_WIDTH)
        self.net = nn.Sequential(
            nn.LeakyReLU(), nn.Linear(CODE_WIDTH, CODE_WIDTH), nn.LeakyReLU(), nn.Linear(CODE_WIDTH, 1)
        )

    def codes(self, polygons: Sequence[BaseGeometry], learn_field: bool) -> Tensor:
        """Each polygon's code is found by descent; there is no encoder. With `learn_field`, the net is fitted too."""
        rng = np.random.default_rng(0)
        samples = torch.tensor(np.array([_samples(self._framed(polygon), rng) for polygon in polygons])).float()
        codes = torch.zeros(len(polygons), CODE_WIDTH, requires_grad=True)
        self.requires_grad_(learn_field)
        optimiser = torch.optim.Adam([{"params": [codes], "lr": 0.02}, {"params": self.parameters(), "lr": 0.003}])
        with torch.enable_grad():
            for _ in range(FIELD_STEPS if learn_field else CODE_STEPS):
                rows = rng.permutation(len(polygons))[:POLYGONS_A_STEP]
                error = (self(codes[rows], samples[rows, :, :2]) - samples[rows, :, 2]).abs().mean(1)
                (error + CODE_PENALTY * codes[rows].square().sum(1)).sum().backward()
                optimiser.step()
                optimiser.zero_grad()
        return codes.detach()

    def forward(self, codes: Tensor, places: Tensor) -> Tensor:
        """The distance from the origin, which rotation leaves alone, is encoded beside x and y."""
        places = torch.cat([places, places.norm(dim=-1, keepdim=True)], -1)
        angles = (places[..., None] * torch.pi * 2.0 ** torch.arange(-1, OCTAVES - 1)).flatten(-2)
        return self.net(self.code(codes)[:, None] + self.place(torch.cat([places, angles.sin(), angles.cos()], -1)))[
            ..., 0
        ]

    def _framed(self, polygon: BaseGeometry) -> BaseGeometry:
        low, high = np.reshape(polygon.bounds, (2, 2))
        return (
            shapely.transform(polygon, lambda xy: (2 * xy - low - high) / (high - low).max())
            if self.of_shape
            else polygon
        )


class Geo2Vec:
    def __init__(self, training_polygons: Sequence[BaseGeometry]) -> None:
        self.fields = [DistanceField(of_shape) for of_shape in (False, True)]
        for field in self.fields:
            field.codes(training_polygons, learn_field=True)

    def __call__(self, polygons: Sequence[BaseGeometry]) -> Tensor:
        return torch.cat([field.codes(polygons, learn_field=False) for field in self.fields], -1)


def _samples(polygon: BaseGeometry, rng: Generator) -> np.ndarray:
    """[3 SAMPLES, 3]: x, y, and the signed distance, which is negative inside."""
    vertices = rng.choice(shapely.get_coordinates(polygon), SAMPLES)
    on_edges = shapely.get_coordinates(polygon.boundary.interpolate(rng.random(SAMPLES), normalized=True))
    spread = NEAR * np.ptp(np.reshape(polygon.bounds, (2, 2)), axis=0).max()
    places = np.vstack([rng.normal(np.vstack([vertices, on_edges]), spread), rng.uniform(-1, 1, (SAMPLES, 2))])
    sign = np.where(shapely.contains_xy(polygon, places), -1, 1)
    return np.column_stack([places, sign * shapely.distance(shapely.points(places), polygon.boundary)])
