"""All that the model is given, in training and answering alike: a picture, geometry tokens, a point and words."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import shapely
import torch
from PIL import Image, ImageDraw
from shapely.affinity import affine_transform
from torch import Tensor

from geovec.geometry.scene import IMAGE_SIZE, Scene
from geovec.model.backbone.adapters import Vision, pixels_of
from geovec.model.config import EncoderConfig
from geovec.model.encoder.marker_detector import CELLS
from geovec.model.encoder.tokenizer import GeometryTokens, tokenize

Point = tuple[float, float]


@dataclass(frozen=True)
class SceneInput:
    source: Scene
    vision: Vision
    pixels: Tensor
    tokens: GeometryTokens
    footprints: Tensor  # [parcels, visual tokens], rho of 3.3
    fine_footprints: Tensor  # [lettered, the picture reader's cells]
    point: Point | None = None  # in window units; only where the recipe puts Q in the scene

    @property
    def lettered(self) -> int:
        return self.source.selected


@dataclass(frozen=True)
class Question:
    """`answer` is the tokens so far: the teacher's in training, the model's own while it generates."""

    text: str
    point: Point | None = None  # in window units
    answer: tuple[int, ...] = ()


def scene_input(
    scene: Scene, image: Image.Image, vision: Vision, config: EncoderConfig, point: Point | None = None
) -> SceneInput:
    device = vision.tokens.device
    tokens = tokenize(scene, config).to(device)
    west, _, _, north = scene.window.bounds
    step = scene.window.side / vision.grid
    row, column = np.divmod(np.arange(len(vision.tokens)), vision.grid)
    cells = shapely.box(west + column * step, north - (row + 1) * step, west + (column + 1) * step, north - row * step)
    footprints = shapely.intersects(np.array(scene.parcels[: tokens.parcels], dtype=object)[:, None], cells)
    coarse, fine = torch.tensor(footprints, device=device), fine_footprints(scene).to(device)
    return SceneInput(scene, vision, pixels_of(image).to(device), tokens, coarse, fine, point)


def fine_footprints(scene: Scene) -> Tensor:
    """The picture reader's cells whose centres lie in each lettered parcel. One too small for that gets one cell."""
    footprints = np.zeros((scene.selected, CELLS, CELLS), dtype=bool)
    transform = [term * CELLS / IMAGE_SIZE for term in scene.window.world_to_image]
    for cells, parcel in zip(footprints, scene.parcels, strict=False):
        drawn = affine_transform(parcel, transform)
        left, top, right, bottom = np.clip(drawn.bounds, 0, CELLS - 1).astype(int)
        rows, columns = np.ogrid[top : bottom + 1, left : right + 1]
        cells[rows, columns] = shapely.contains_xy(drawn, columns + 0.5, rows + 0.5)
        column, row = drawn.point_on_surface().coords[0]
        if not cells.any() and 0 <= min(column, row) <= max(column, row) < CELLS:
            cells[int(row), int(column)] = True
    return torch.from_numpy(footprints).flatten(1)


def window_point(scene: Scene, point: Point | None) -> Point | None:
    if point is None:
        return None
    x, y = scene.window.normalise(np.array(point))
    return float(x), float(y)


def point_tensor(points: Sequence[Point | None], device: torch.device) -> Tensor:
    """[points, 2], with zeros for a missing one."""
    return torch.tensor([point or (0, 0) for point in points], dtype=torch.float32, device=device).view(-1, 2)


def with_crosshair(image: Image.Image, point: Point | None) -> Image.Image:
    """The paper draws the query point into the picture (B.2)."""
    if point is None:
        return image
    marked = image.convert("RGB").resize((IMAGE_SIZE, IMAGE_SIZE))
    x, y = IMAGE_SIZE * (0.5 + point[0]), IMAGE_SIZE * (0.5 - point[1])
    for line in ((x - 9, y, x + 9, y), (x, y - 9, x, y + 9)):
        ImageDraw.Draw(marked).line(line, fill="red", width=3)
    return marked
