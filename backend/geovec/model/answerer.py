"""The model's own answer to a question about a scene."""

import hashlib
from collections import OrderedDict
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import shapely
import torch
from PIL import Image
from transformers.utils import logging

from geovec.geometry.scene import Scene
from geovec.model.attribution import attribute
from geovec.model.backbone.prompt import LETTERS
from geovec.model.checkpoint import SHIPPED, load_checkpoint
from geovec.model.generation import Utterance, generate
from geovec.model.hardware import reuse_freed_memory
from geovec.model.inputs import Point, Question, scene_input, window_point, with_crosshair
from geovec.model.vlm import EncodedScene, GeoVecVLM

CACHED_SCENES = 4
MAX_FREE_TOKENS = 60
# Left to itself, a small backbone takes a cadastral plan for a table, or for a map of some country.
SETTING = "This is a map of land parcels, with no text or legend."


@dataclass(frozen=True)
class Generated:
    """`parcel` is an index into the selection, where the answer is a letter."""

    text: str
    value: bool | str | None
    parcel: int | None
    confidence: float


@dataclass(frozen=True)
class Overlays:
    """Square grids over the scene's window, from 0 to 1, row by row from the north-west."""

    association: np.ndarray
    attribution: np.ndarray


class Answerer:
    """Keeps its last scenes, so that a follow-up costs only its own words. One thread at a time."""

    def __init__(self, model: GeoVecVLM) -> None:
        self.model = model
        self._scenes: OrderedDict[object, EncodedScene] = OrderedDict()

    @classmethod
    def load(cls, checkpoint: Path | None = None) -> "Answerer":
        logging.set_verbosity_error()
        logging.disable_progress_bar()
        model = load_checkpoint(checkpoint or SHIPPED)
        model.backbone.merge_lora()
        reuse_freed_memory()
        return cls(model)

    @property
    def device(self) -> str:
        return self.model.device.type

    @property
    def reads_pictures(self) -> bool:
        return self.model.config.picture_reader

    @torch.no_grad()
    def answer(self, scene: Scene, image: Image.Image, question: str, point: Point | None) -> Generated:
        """`point` is in the scene's metres."""
        output = self.model(self._encoded(scene, image, point), [_asked(scene, question, point)])
        return interpret(generate(self.model, output)[0], scene.selected)

    @torch.no_grad()
    def overlays(self, scene: Scene, image: Image.Image, question: str, point: Point | None, parcel: int) -> Overlays:
        """The patches that the model ties to `parcel`, and the places that argue for it as the answer."""
        encoded = self._encoded(scene, image, point)
        association = self.model.associate(encoded)[parcel].sigmoid().view(round(len(encoded.state.visual) ** 0.5), -1)
        attribution = attribute(self.model, encoded, _asked(scene, question, point), parcel)
        return Overlays(association.cpu().numpy(), attribution.cpu().numpy())

    def explain(self, scene: Scene, image: Image.Image, question: str, point: Point | None, answer: str) -> str:
        """A separate question after the answer, as in the paper's B.3. It changes no answer, and nothing checks it."""
        return self._converse(scene, image, f"{question} The answer is {answer}. Explain why, from the map.", point)

    def describe(self, scene: Scene, image: Image.Image, question: str) -> str:
        return self._converse(scene, image, f"Describe its colours and shapes. {question}", None)

    @torch.no_grad()
    def _converse(self, scene: Scene, image: Image.Image, words: str, point: Point | None) -> str:
        """Fusion is trained to give one word, so free text is the backbone's alone. It is cut at its last full stop."""
        output = self.model(self._encoded(scene, image, point), [Question(f"{SETTING} {words}")], fuse=False)
        said = generate(self.model, output, MAX_FREE_TOKENS)[0].text
        return said[: said.rfind(".") + 1] or said

    def _encoded(self, scene: Scene, image: Image.Image, clicked: Point | None) -> EncodedScene:
        model = self.model
        point = window_point(scene, clicked) if model.config.point_in_scene else None
        content = hashlib.sha256(b"".join([image.convert("RGB").tobytes(), *shapely.to_wkb(scene.parcels)])).digest()
        key = content, scene.frame, scene.window, scene.selected, point
        if key not in self._scenes:
            image = with_crosshair(image, point)
            self._scenes[key] = model.encode_scene(
                scene_input(scene, image, model.backbone.see(image), model.config.encoder, point)
            )
            if len(self._scenes) > CACHED_SCENES:
                self._scenes.popitem(last=False)
        self._scenes.move_to_end(key)
        return self._scenes[key]


def _asked(scene: Scene, question: str, point: Point | None) -> Question:
    return Question(question, window_point(scene, point))


def interpret(utterance: Utterance, selected: int) -> Generated:
    word = utterance.text.rstrip(".").lower()
    parcel = {letter.lower(): index for index, letter in enumerate(LETTERS[:selected])}.get(word)
    value = None if parcel is not None or not word else {"yes": True, "no": False}.get(word, word)
    return Generated(utterance.text, value, parcel, utterance.confidence)
