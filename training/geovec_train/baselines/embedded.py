"""Geometry inputs of one token a parcel, or of none."""

from collections.abc import Callable, Sequence

import numpy as np
import shapely
import torch
from numpy.random import Generator
from PIL import Image, ImageDraw, ImageFont
from shapely.affinity import affine_transform
from shapely.geometry.base import BaseGeometry
from torch import Tensor, nn

from geovec.geometry.scene import Scene
from geovec.model.backbone.projector import ElementTokens, Projector
from geovec.model.backbone.prompt import LETTERS
from geovec.model.inputs import SceneInput
from geovec.model.layers import mean_by_owner, mlp
from geovec_train.data.example import Example
from geovec_train.data.pictures import paint_varied

# Polygons in the square from -1 to 1, to [polygons, features].
Embedding = Callable[[Sequence[BaseGeometry]], Tensor]

LETTER_SIZE = 22  # px


class EmbeddedParcels(nn.Module):
    """A frozen embedding of each parcel, through a two-layer MLP (paper B.4)."""

    def __init__(self, embedding: Embedding, features: int, backbone_width: int) -> None:
        super().__init__()
        self.embedding, self.project = embedding, mlp(features, backbone_width, backbone_width)
        self._embedded: dict[tuple[BaseGeometry, ...], Tensor] = {}

    def forward(self, scene: SceneInput, encoded: Tensor, projector: Projector) -> tuple[Tensor, Tensor]:
        parcels = in_unit_square(scene.source)[: scene.tokens.parcels]
        if parcels not in self._embedded:
            self._embedded[parcels] = self.embedding(parcels).to(encoded.device)
        owner = torch.arange(len(parcels), device=encoded.device)
        return projector.with_letters(self.project(self._embedded[parcels]), owner, scene.lettered), owner


class PooledTokens:
    """The mean of each parcel's GeoVec tokens."""

    def __call__(self, scene: SceneInput, encoded: Tensor, projector: Projector) -> tuple[Tensor, Tensor]:
        tokens, owner = ElementTokens()(scene, encoded, projector)
        return mean_by_owner(tokens, owner, scene.tokens.parcels), owner.unique()


class NoGeometry:
    """Only the letters: the picture must show which parcel each names."""

    def __call__(self, scene: SceneInput, encoded: Tensor, projector: Projector) -> tuple[Tensor, Tensor]:
        return projector.letters[: scene.lettered], torch.arange(scene.lettered, device=encoded.device)


def in_unit_square(scene: Scene) -> tuple[BaseGeometry, ...]:
    return tuple(shapely.transform(np.array(scene.parcels), lambda places: 2 * scene.window.normalise(places)))


def paint_lettered(example: Example, rng: Generator) -> tuple[Example, Image.Image]:
    example, image = paint_varied(example, rng)
    scene, font = example.scene, ImageFont.load_default(LETTER_SIZE)
    for letter, parcel in zip(LETTERS[: scene.selected], scene.parcels, strict=False):
        place = affine_transform(parcel.point_on_surface(), scene.window.world_to_image).coords[0]
        ImageDraw.Draw(image).text(place, letter, "black", font, "mm", stroke_width=3, stroke_fill="white")
    return example, image
