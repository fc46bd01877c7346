"""All that the model is given, in training and answering alike: a picture, geometry tokens, a point and words."""

from dataclasses import dataclass

import numpy as np
import shapely
import torch
from PIL import Image, ImageDraw
from torch import Tensor

from geovec.geometry.scene import IMAGE_SIZE, Scene
from geovec.model.backbones import Vision
from geovec.model.config import EncoderConfig
from geovec.model.tokenizer import GeometryTokens, tokenize

Point = tuple[float, float]


@dataclass(frozen=True)
class SceneInput:
    vision: Vision
    tokens: GeometryTokens
    lettered: int
    footprints: Tensor  # [parcels, visual tokens], rho of 3.3
    point: Point | None = None  # in window units; only where the recipe puts Q in the scene


@dataclass(frozen=True)
class Question:
    """`answer` is the tokens so far: the teacher's in training, the model's own while it generates."""

    text: str
    point: Point | None = None  # in window units
    answer: tuple[int, ...] = ()


def scene_input(scene: Scene, vision: Vision, config: EncoderConfig, point: Point | None = None) -> SceneInput:
    device = vision.tokens.device
    tokens = tokenize(scene, config).to(device)
    west, _, _, north = scene.window.bounds
    step = scene.window.side / vision.grid
    row, column = np.divmod(np.arange(len(vision.tokens)), vision.grid)
    cells = shapely.box(west + column * step, north - (row + 1) * step, west + (column + 1) * step, north - row * step)
    footprints = shapely.intersects(np.array(scene.parcels[: tokens.parcels], dtype=object)[:, None], cells)
    return SceneInput(vision, tokens, scene.selected, torch.tensor(footprints, device=device), point)


def window_point(scene: Scene, point: Point | None) -> Point | None:
    if point is None:
        return None
    x, y = scene.window.normalise(np.array(point))
    return float(x), float(y)


def with_crosshair(image: Image.Image, point: Point | None) -> Image.Image:
    """The paper draws the query point into the picture (B.2)."""
    if point is None:
        return image
    marked = image.convert("RGB").resize((IMAGE_SIZE, IMAGE_SIZE))
    x, y = IMAGE_SIZE * (0.5 + point[0]), IMAGE_SIZE * (0.5 - point[1])
    for line in ((x - 9, y, x + 9, y), (x, y - 9, x, y + 9)):
        ImageDraw.Draw(marked).line(line, fill="red", width=3)
    return marked
