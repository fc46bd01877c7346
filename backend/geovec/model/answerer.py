"""The model's own answer to a question about a scene."""

import hashlib
from collections import OrderedDict
from dataclasses import dataclass
from pathlib import Path

import shapely
import torch
from PIL import Image
from transformers.utils import logging

from geovec.geometry.scene import Scene
from geovec.model.checkpoint import SHIPPED, load_checkpoint
from geovec.model.hardware import reuse_freed_memory
from geovec.model.inputs import Point, Question, scene_input, window_point, with_crosshair
from geovec.model.prompt import LETTERS
from geovec.model.vlm import GeoVecVLM, Perceived, Utterance

CACHED_SCENES = 4


@dataclass(frozen=True)
class Generated:
    """`parcel` is an index into the selection, where the answer is a letter. `confidence` is the text's probability."""

    text: str
    value: bool | str | None
    parcel: int | None
    confidence: float


class Answerer:
    """Keeps its last scenes, so that a follow-up costs only its own words. One thread at a time."""

    def __init__(self, model: GeoVecVLM) -> None:
        self.model = model
        self._scenes: OrderedDict[object, Perceived] = OrderedDict()

    @classmethod
    def load(cls, checkpoint: Path | None = None) -> "Answerer":
        logging.set_verbosity_error()
        logging.disable_progress_bar()
        model = load_checkpoint(checkpoint or SHIPPED)
        reuse_freed_memory()
        return cls(model)

    @property
    def device(self) -> str:
        return self.model.device.type

    @torch.no_grad()
    def answer(self, scene: Scene, image: Image.Image, question: str, point: Point | None) -> Generated:
        """`point` is in the scene's metres."""
        asked = Question(question, window_point(scene, point))
        perceived = self._perceive(scene, image, asked.point if self.model.config.point_in_scene else None)
        return interpret(self.model.generate(perceived, [asked])[0], scene.selected)

    def _perceive(self, scene: Scene, image: Image.Image, point: Point | None) -> Perceived:
        content = hashlib.sha256(b"".join([image.convert("RGB").tobytes(), *shapely.to_wkb(scene.parcels)])).digest()
        key = content, scene.frame, scene.window, scene.selected, point
        if key not in self._scenes:
            vision = self.model.backbone.see(with_crosshair(image, point))
            self._scenes[key] = self.model.perceive(scene_input(scene, vision, self.model.config.encoder, point))
            if len(self._scenes) > CACHED_SCENES:
                self._scenes.popitem(last=False)
        self._scenes.move_to_end(key)
        return self._scenes[key]


def interpret(utterance: Utterance, selected: int) -> Generated:
    word = utterance.text.rstrip(".").lower()
    parcel = {letter.lower(): index for index, letter in enumerate(LETTERS[:selected])}.get(word)
    value = None if parcel is not None or not word else {"yes": True, "no": False}.get(word, word)
    return Generated(utterance.text, value, parcel, utterance.probability)
