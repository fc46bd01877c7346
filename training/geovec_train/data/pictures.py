"""Scenes with their pictures. The vision tower is frozen and slow, so its output is kept, up to a limit."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from numpy.random import Generator
from PIL import Image
from safetensors.torch import load_file, save

from geovec.files import replacing
from geovec.geometry.render import render_scene
from geovec.model.backbone.adapters import Vision
from geovec.model.inputs import SceneInput, scene_input, window_point, with_crosshair
from geovec.model.vlm import GeoVecVLM
from geovec_train.data.dataset import Dataset
from geovec_train.data.drawings import draw_picture
from geovec_train.data.example import Example

# A scene's picture, and the scene with the truth about that picture, where it has markers or colours to ask about.
Painter = Callable[[Example, Generator], tuple[Example, Image.Image]]

# The `paper` recipe's pictures would take 805 GB, and its tower costs little beside its language model.
VISION_CACHE_BYTES = 2 * 10**9


def paint_plain(example: Example, _: Generator) -> tuple[Example, Image.Image]:
    return example, render_scene(example.scene.window, [*example.scene.parcels, *example.backdrop])


def paint_varied(example: Example, rng: Generator) -> tuple[Example, Image.Image]:
    drawing = draw_picture(example, rng)
    return replace(example, looks=drawing.looks), drawing.image


class PicturedScenes:
    """Some scenes of a split. Their vision features are kept in the dataset's folder, for every run on it."""

    def __init__(self, dataset: Dataset, indices: Sequence[int], model: GeoVecVLM, painter: Painter) -> None:
        self.dataset, self.indices, self.model, self.painter = dataset, indices, model, painter

    def __len__(self) -> int:
        return len(self.indices)

    def painted(self, number: int) -> tuple[Example, Image.Image]:
        index = self.indices[number]
        return self.painter(self.dataset[index], np.random.default_rng(index))

    def point(self, number: int, example: Example) -> int | None:
        """The index of the scene's one point, where the recipe puts Q in the scene."""
        return number % len(example.points) if self.model.config.point_in_scene else None

    def __getitem__(self, number: int) -> tuple[Example, SceneInput, int | None]:
        example, image = self.painted(number)
        index = self.point(number, example)
        point = None if index is None else window_point(example.scene, tuple(example.points[index]))
        image = with_crosshair(image, point)
        vision = cached_vision(self.model, image, self.dataset.folder / "vision")
        return example, scene_input(example.scene, image, vision, self.model.config.encoder, point), index


def cached_vision(model: GeoVecVLM, image: Image.Image, cache: Path) -> Vision:
    name = hashlib.sha256(model.config.backbone.encode() + image.tobytes()).hexdigest()
    path = cache / f"{name}.safetensors"
    if path.exists():
        stored = load_file(path, device=str(model.device))
        return Vision(stored["features"][0], stored["positions"], tuple(stored["features"][1:]))
    cache.mkdir(exist_ok=True)
    seen = model.backbone.see(image)
    features = torch.stack([seen.tokens, *seen.deep])
    if sum(each.stat().st_size for each in cache.glob("*.safetensors")) + features.nbytes <= VISION_CACHE_BYTES:
        with replacing(path) as draft:
            draft.write_bytes(save({"features": features, "positions": seen.positions.contiguous()}))
    return seen
