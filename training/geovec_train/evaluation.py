"""Accuracy of the model's generated text on held-out regions and wordings, with controls."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import torch
from numpy.random import Generator
from rich.progress import track

from geovec.model.inputs import SceneInput, scene_input
from geovec.model.vlm import GeoVecVLM
from geovec_train.data.dataset import Example, Split
from geovec_train.data.hard_cases import is_hard
from geovec_train.data.pictures import PicturedScenes
from geovec_train.data.questions import Asked, draw_question
from geovec_train.data.tasks import FAMILIES, Case
from geovec_train.terminal import CONSOLE

CONTROLS = ("geometry_shuffled", "fusion_off", "skip_off")
ANSWERS_BY_KIND = {"direction": 8, "relation": 3}
Z_95 = 1.96


@dataclass(frozen=True)
class Outcome:
    region: str
    selected: int
    case: Case
    hard: bool
    question: str
    generated: str
    confidence: float

    @property
    def right(self) -> bool:
        return self.generated == self.case.answer_text


@torch.no_grad()
def answer_scenes(
    model: GeoVecVLM, scenes: PicturedScenes, split: Split, controlled: int = 0
) -> dict[str, list[Outcome]]:
    """Outcomes by condition. Each scene is asked two questions a family, and a hard one where it has one.

    The first `controlled` scenes are asked again under each control; `controlled_full` is the whole model on those.
    """
    model.eval()
    outcomes: dict[str, list[Outcome]] = defaultdict(list)
    for number in track(range(len(scenes)), f"Asking about {split} scenes", console=CONSOLE):
        example, inputs, point = scenes[number]
        rng = np.random.default_rng(number)
        drawn = (draw_question(example, f, split, rng, point, hard) for f in FAMILIES for hard in (False, False, True))
        asked = [each for each in drawn if each]
        outcomes["full"] += (full := _answer(model, example, inputs, asked))
        if number < controlled and example.scene.selected > 1:
            outcomes["controlled_full"] += full
            outcomes["geometry_shuffled"] += _answer(model, example, _shuffled(model, example, inputs, rng), asked)
            with _fusion_off(model):
                outcomes["fusion_off"] += _answer(model, example, inputs, asked)
            with _skip_off(model):
                outcomes["skip_off"] += _answer(model, example, inputs, asked)
    return outcomes


def accuracy_by_family(outcomes: Sequence[Outcome]) -> dict[str, float]:
    return {family: score["accuracy"] for family, score in _grouped(outcomes, lambda o: o.case.family).items()}


def report(outcomes: dict[str, list[Outcome]]) -> dict[str, Any]:
    full = outcomes["full"]
    return {
        "overall": _score(full),
        "family": _grouped(full, lambda o: o.case.family),
        "hard": _grouped([o for o in full if o.hard], lambda o: o.case.family),
        "region": _grouped(full, lambda o: o.region),
        "selected": _grouped(full, lambda o: "9 to 16" if o.selected > 8 else "1 to 8"),
        "controls": {
            name: {"overall": _score(results), "family": accuracy_by_family(results)}
            for name, results in outcomes.items()
            if name != "full"
        },
        "wrong": [
            {"question": o.question, "answer": o.case.answer_text, "generated": o.generated, "confidence": o.confidence}
            for o in full
            if not o.right
        ],
    }


def _answer(model: GeoVecVLM, example: Example, inputs: SceneInput, asked: list[Asked]) -> list[Outcome]:
    said = model.generate(model.perceive(inputs), [each.question for each in asked])
    return [
        Outcome(
            example.region, inputs.lettered, a.case, is_hard(example, a.case), a.question.text, u.text, u.probability
        )
        for a, u in zip(asked, said, strict=True)
    ]


def _shuffled(model: GeoVecVLM, example: Example, inputs: SceneInput, rng: Generator) -> SceneInput:
    """The letters are dealt out afresh among the selected parcels, by a uniform draw."""
    scene = example.scene
    parcels = (*(scene.parcels[index] for index in rng.permutation(scene.selected)), *scene.parcels[scene.selected :])
    return scene_input(replace(scene, parcels=parcels), inputs.vision, model.config.encoder, inputs.point)


@contextmanager
def _fusion_off(model: GeoVecVLM) -> Iterator[None]:
    gates = model.fusion.gates.clone()
    model.fusion.gates.zero_()
    try:
        yield
    finally:
        model.fusion.gates.copy_(gates)


@contextmanager
def _skip_off(model: GeoVecVLM) -> Iterator[None]:
    config = model.config
    model.config = config.model_copy(update={"encoder_skip": False})
    try:
        yield
    finally:
        model.config = config


def _grouped(outcomes: Sequence[Outcome], key: Callable[[Outcome], str]) -> dict[str, dict[str, Any]]:
    return {name: _score([o for o in outcomes if key(o) == name]) for name in sorted(set(map(key, outcomes)))}


def _score(outcomes: Sequence[Outcome]) -> dict[str, Any]:
    """Accuracy with its 95% Wilson interval, what guessing would score, and the mean confidence."""
    count, share = len(outcomes), np.mean([o.right for o in outcomes])
    centre, spread = (
        share + Z_95**2 / (2 * count),
        Z_95 * np.sqrt(share * (1 - share) / count + (Z_95 / count / 2) ** 2),
    )
    choices = [len(o.case.candidates) or ANSWERS_BY_KIND.get(o.case.kind, 2) for o in outcomes]
    return {
        "questions": count,
        "accuracy": round(float(share), 3),
        "interval": [round(float(end / (1 + Z_95**2 / count)), 3) for end in (centre - spread, centre + spread)],
        "chance": round(float(np.mean(1 / np.array(choices))), 3),
        "confidence": round(float(np.mean([o.confidence for o in outcomes])), 3),
    }
