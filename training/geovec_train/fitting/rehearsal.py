"""Rehearsal: stage 2's objective at a small fraction of its cost. A departure from the paper.

With LoRA held still, nothing before the first fusion layer depends on what is being learned, so the backbone's states
for some thousands of worded questions are computed once. Each step then gives those words the readings, and so the
answers, of other scenes. Only the answer's own tokens go through the last layers.
"""

from dataclasses import dataclass, replace

import numpy as np
import torch
from numpy.random import Generator
from rich.progress import track
from torch import nn

from geovec.errors import GeoVecError
from geovec.model.backbone.prefill import TextState
from geovec.model.v1.relation_readers import Readings
from geovec.model.vlm import EncodedScene, GeoVecVLM
from geovec_train.data.pictures import PicturedScenes
from geovec_train.data.questions import draw_questions
from geovec_train.data.tasks import FAMILIES, FAMILY_OF, PICTURE_FAMILIES, Case
from geovec_train.fitting.donors import LookDonors, ReadingDonors
from geovec_train.fitting.losses import language_loss, spatial_losses
from geovec_train.loop import Losses, Stage
from geovec_train.recipe import FitRecipe
from geovec_train.terminal import CONSOLE

KINDS = list(FAMILY_OF)
# Which letter has which role is what carries over worst to new wordings, so these get more turns.
ORDER_SENSITIVE = ("direction", "direction", "parcel_topology", "proximity")
# One question in this many also carries its answer, to teach the model to stop after it.
STOP_EVERY = 5


@dataclass(frozen=True)
class Script:
    """Worded questions about one scene, as the backbone left them."""

    scene: EncodedScene
    text: TextState
    cases: list[Case]


class Rehearsal:
    def __init__(self, model: GeoVecVLM, scenes: PicturedScenes, recipe: FitRecipe) -> None:
        self.model, self.scenes, self.recipe = model, scenes, recipe
        # A passing head that makes the pooled text tell "nearest" from "farthest" early. It is not saved.
        self.kind_head = nn.Linear(model.config.width, len(KINDS)).to(model.device)

    def stage(self) -> Stage:
        model, head = self.model, self.kind_head
        trained = nn.ModuleList([model.objects, model.association, model.reasoner, model.decoders, model.fusion, head])
        whole = nn.ModuleList([model, head])
        return Stage("rehearsal", self.recipe.rehearsal, whole, self._losses, trained.parameters(), (), self._prepare)

    def _prepare(self) -> None:
        model, dataset = self.model.eval(), self.scenes.dataset
        numbers = track(range(len(self.scenes)), "Reading the questions", console=CONSOLE)
        self.scripts = [script for number in numbers for script in self._scripts(number)]
        donors = sorted({*dataset.sample(self.recipe.donor_scenes), *self.scenes.indices})
        self.readings = ReadingDonors(model, dataset, donors)
        pictures = dataset.sample(self.recipe.donor_pictures)
        self.looks = LookDonors(model, dataset, pictures) if model.config.picture_reader else None

    def _losses(self, rng: Generator) -> Losses:
        model, script = self.model, self.scripts[rng.integers(len(self.scripts))]
        scene, lettered, looks = script.scene, len(script.scene.objects), None
        cases, readings = zip(*(self.readings.recast(case, lettered, rng) for case in script.cases), strict=True)
        stacked = Readings(*(torch.stack([getattr(r, name) for r in readings]) for name in ("own", "pair", "point")))
        if self.looks:
            cases, each = zip(*(self.looks.recast(case, lettered, rng) for case in cases), strict=True)
            looks = torch.stack(each)

        model.reasoner.train()
        objects = model.form_objects(scene.state, scene.footprints, lettered)
        spatial = model.reasoner(scene.state, objects, script.text, stacked, looks)
        answers = [self._answer(case)[: 2 if row % STOP_EVERY == 0 else 1] for row, case in enumerate(cases)]
        language = language_loss(model.decode(script.text, spatial).logits, [token for ids in answers for token in ids])
        kinds = torch.tensor([KINDS.index(case.kind) for case in cases], device=model.device)
        kind = nn.functional.cross_entropy(self.kind_head(spatial.selection.summary), kinds)
        return {"language": language, "kind": kind, **spatial_losses(model, scene, spatial, cases, self.recipe)}

    @torch.no_grad()
    def _scripts(self, number: int) -> list[Script]:
        model, (example, inputs, _) = self.model, self.scenes[number]
        families = [*FAMILIES, *ORDER_SENSITIVE, *(PICTURE_FAMILIES if model.config.picture_reader else ())]
        scene, rng, scripts = model.encode_scene(inputs), np.random.default_rng(number), []
        kept = replace(scene, state=replace(scene.state, key_values={}), sight=None)
        # A lone parcel has few kinds of question, and would otherwise get as many turns as any scene.
        for _ in range(self.recipe.scripts_per_scene if inputs.lettered > 1 else 1):
            if asked := draw_questions(example, families, self.recipe.questions_per_script, rng):
                questions = [
                    replace(each.question, answer=tuple(self._answer(each.case)[:1]) if row % STOP_EVERY == 0 else ())
                    for row, each in enumerate(asked)
                ]
                text = model.encode_questions(scene, questions)
                late = {
                    layer: text.key_values[layer]
                    for layer in range(model.config.reasoning_layers[0], model.backbone.depth)
                }
                scripts.append(Script(kept, replace(text, key_values=late), [each.case for each in asked]))
        return scripts

    def _answer(self, case: Case) -> list[int]:
        ids = self.model.backbone.prompter.answer(case.answer_text)
        if len(ids) != 2:
            raise GeoVecError(
                f"This backbone spells {case.answer_text!r} in several tokens; set rehearsal's steps to 0."
            )
        return ids
