"""Scenes with their pictures. The vision tower is frozen and slow, so each picture goes through it once."""

import colorsys
import os
from pathlib import Path

import numpy as np
import torch
from numpy.random import Generator
from safetensors.torch import load_file, save_file

from geovec.geometry.render import PLAIN, Colour, Style, render_scene
from geovec.model.backbones import Vision
from geovec.model.inputs import SceneInput, scene_input, window_point, with_crosshair
from geovec.model.vlm import GeoVecVLM
from geovec_train.data.dataset import Dataset, Example


class PicturedScenes:
    """A seeded sample of a split. Vision features are kept in `cache`, which belongs to one run."""

    def __init__(self, dataset: Dataset, count: int, model: GeoVecVLM, vary_styles: bool, cache: Path) -> None:
        self.dataset, self.model, self.vary_styles, self.cache = dataset, model, vary_styles, cache
        self.indices: list[int] = np.random.default_rng(0).permutation(len(dataset))[:count].tolist()
        cache.mkdir(parents=True, exist_ok=True)

    def __len__(self) -> int:
        return len(self.indices)

    def __getitem__(self, number: int) -> tuple[Example, SceneInput, int | None]:
        """Also the index of the scene's one point, where the recipe puts Q in the scene."""
        example, config = self.dataset[self.indices[number]], self.model.config
        scene = example.scene
        index = number % len(example.points) if config.point_in_scene else None
        point = None if index is None else window_point(scene, tuple(example.points[index]))

        path = self.cache / f"{self.indices[number]}.safetensors"
        if not path.exists():
            style = draw_style(np.random.default_rng(number)) if self.vary_styles else PLAIN
            image = render_scene(scene.window, [*scene.parcels, *example.backdrop], style)
            _save(self.model.backbone.see(with_crosshair(image, point)), path)
        stored = load_file(path, device=str(self.model.device))
        vision = Vision(stored["features"][0], stored["positions"], tuple(stored["features"][1:]))
        return example, scene_input(scene, vision, config.encoder, point), index


def draw_style(rng: Generator) -> Style:
    def colour(saturation: float, lightest: float, darkest: float) -> Colour:
        red, green, blue = colorsys.hsv_to_rgb(rng.random(), saturation * rng.random(), rng.uniform(darkest, lightest))
        return int(255 * red), int(255 * green), int(255 * blue)

    if rng.random() < 0.25:
        return PLAIN
    dark = rng.random() < 0.15
    background = colour(0.4, 0.4, 0.05) if dark else colour(0.08, 1, 0.92)
    fills = (
        tuple(colour(0.7, 1, 0.55) for _ in range(rng.choice([1, 1, 3, 8]))) if rng.random() < 0.8 else (background,)
    )
    return Style(background, fills, colour(1, 1, 0.7) if dark else colour(1, 0.5, 0), rng.uniform(0.5, 2.5))


def _save(vision: Vision, path: Path) -> None:
    # Several processes may see the same picture at once.
    unfinished = path.with_suffix(f".{os.getpid()}")
    save_file(
        {"features": torch.stack([vision.tokens, *vision.deep]), "positions": vision.positions.contiguous()}, unfinished
    )
    unfinished.replace(path)
