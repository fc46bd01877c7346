"""Rehearsal: stage 2's objective at a small fraction of its cost. A departure from the paper.

With LoRA held still, nothing before the first fusion layer depends on what is being learned, so the backbone's states
for some thousands of worded questions are computed once. Each step then gives those words the readings, and so the
answers, of other scenes. Only the answer's own tokens go through the last layers.
"""

from dataclasses import dataclass, replace
from functools import cache, cached_property

import numpy as np
import torch
from numpy.random import Generator
from rich.progress import track
from torch import Tensor, nn

from geovec.errors import GeoVecError
from geovec.model.passes import SceneState, TextState
from geovec.model.readers import Readings
from geovec.model.vlm import GeoVecVLM
from geovec_train.data.dataset import Example
from geovec_train.data.labels import NESTINGS
from geovec_train.data.pictures import PicturedScenes
from geovec_train.data.questions import draw_questions
from geovec_train.data.tasks import FAMILIES, FAMILY_OF, Case, draw_case
from geovec_train.data.wording import Forms
from geovec_train.fitting.losses import language_loss, spatial_losses
from geovec_train.loop import Losses, Stage
from geovec_train.pretraining.readers import encode_example
from geovec_train.recipe import FitRecipe, Schedule
from geovec_train.terminal import CONSOLE

KINDS = list(FAMILY_OF)
ORDER_SENSITIVE = ("direction",) * 4 + ("parcel_topology", "proximity")
DONOR_SCENES = 2500
NESTING_TRIES = 200
# One question in this many also carries its answer, to teach the model to stop after it.
STOP_EVERY = 5


@dataclass(frozen=True)
class Script:
    """One scene's worded questions, as the backbone left them."""

    scene: SceneState
    footprints: Tensor
    lettered: int
    text: TextState
    cases: list[Case]


@dataclass(frozen=True)
class Donor:
    example: Example
    readings: Readings


class Rehearsal:
    def __init__(self, model: GeoVecVLM, scenes: PicturedScenes, recipe: FitRecipe) -> None:
        self.model, self.scenes, self.recipe = model, scenes, recipe
        # A passing head that makes the pooled text tell "nearest" from "farthest" early. It is not saved.
        self.kind_head = nn.Linear(model.config.width, len(KINDS)).to(model.device)

    def stage(self) -> Stage:
        return self._stage("rehearsal", self.recipe.rehearsal, len(self.scenes), tuple(FAMILIES), "train")

    def rewording_stage(self) -> Stage:
        """Which letter has which role is what carries over worst to new wordings, so it gets more forms and turns."""
        scenes = min(self.recipe.reworded_scenes, len(self.scenes))
        return self._stage("rewording", self.recipe.rewording, scenes, (*FAMILIES, *ORDER_SENSITIVE), "reordered")

    def _stage(self, name: str, schedule: Schedule, scenes: int, families: tuple[str, ...], forms: Forms) -> Stage:
        model = self.model

        @cache
        def scripts() -> list[Script]:
            model.eval()
            numbers = track(range(scenes), "Reading the questions", console=CONSOLE)
            return [script for number in numbers if (script := self._script(number, families, forms))]

        def losses(rng: Generator) -> Losses:
            return self._losses(scripts()[rng.integers(len(scripts()))], rng)

        trained = nn.ModuleList([model.objects, model.reasoner, model.decoders, model.fusion, self.kind_head])
        return Stage(name, schedule, nn.ModuleList([model, self.kind_head]), losses, trained.parameters())

    def _losses(self, script: Script, rng: Generator) -> Losses:
        model = self.model
        cases, readings = zip(*(self._recast(case, script.lettered, rng) for case in script.cases), strict=True)
        stacked = Readings(*(torch.stack([getattr(r, name) for r in readings]) for name in ("own", "pair", "point")))

        model.reasoner.train()
        objects = model.form_objects(script.scene, script.footprints, script.lettered)
        spatial = model.reasoner(script.scene, objects, script.text, stacked)
        answers = [self._answer(case)[: 2 if row % STOP_EVERY == 0 else 1] for row, case in enumerate(cases)]
        language = language_loss(model.speak(script.text, spatial), [token for ids in answers for token in ids])
        kinds = torch.tensor([KINDS.index(case.kind) for case in cases], device=model.device)
        kind = nn.functional.cross_entropy(self.kind_head(spatial.selection.summary), kinds)
        return {
            "language": language,
            "kind": kind,
            **spatial_losses(model, script.scene, script.footprints, spatial, cases),
        }

    @cached_property
    def donors(self) -> list[Donor]:
        """Those with the most selected parcels first."""
        dataset = self.scenes.dataset
        others = np.random.default_rng(0).permutation(len(dataset))[:DONOR_SCENES].tolist()
        indices = track(sorted({*others, *self.scenes.indices}), "Reading the scenes", console=CONSOLE)
        return sorted(
            (self._donor(dataset[index]) for index in indices), key=lambda donor: -donor.example.scene.selected
        )

    @cached_property
    def _donor_sizes(self) -> np.ndarray:
        return np.array([donor.example.scene.selected for donor in self.donors])

    @torch.no_grad()
    def _script(self, number: int, families: tuple[str, ...], forms: Forms) -> Script | None:
        example, inputs, _ = self.scenes[number]
        count = self.recipe.rehearsed_questions_per_scene
        if not (asked := draw_questions(example, families, count, np.random.default_rng(number), forms=forms)):
            return None
        questions = [
            replace(each.question, answer=tuple(self._answer(each.case)[:1]) if row % STOP_EVERY == 0 else ())
            for row, each in enumerate(asked)
        ]
        scene = self.model.perceive(inputs)
        text, _ = self.model.read(scene, questions)
        state = replace(scene.state, key_values={})
        return Script(state, scene.footprints, inputs.lettered, text, [each.case for each in asked])

    @torch.no_grad()
    def _donor(self, example: Example) -> Donor:
        scene = encode_example(example, self.model.encoder, self.model.config.encoder)
        return Donor(replace(example, backdrop=()), self.model.readers(scene.tokens, scene.states, scene.points))

    def _recast(self, scripted: Case, lettered: int, rng: Generator) -> tuple[Case, Readings]:
        """A case of the same kind from another scene, lettered so that the scripted words ask it."""
        donor, case = self._find(scripted, lettered, rng)
        letter_of = dict(zip((*case.roles, *case.candidates), (*scripted.roles, *scripted.candidates), strict=True))
        spare = (parcel for parcel in rng.permutation(donor.example.scene.selected).tolist() if parcel not in letter_of)
        parcel_of = {letter: parcel for parcel, letter in letter_of.items()}
        order = [parcel_of[letter] if letter in parcel_of else next(spare) for letter in range(lettered)]
        own, pair, point = donor.readings.own, donor.readings.pair, donor.readings.point
        return case.relettered(letter_of), Readings(own[order], pair[order][:, order], point[case.point, order])

    def _find(self, scripted: Case, lettered: int, rng: Generator) -> tuple[Donor, Case]:
        large_enough = (self._donor_sizes >= lettered).sum()
        # Few scenes hold a nested pair, so the nesting is drawn first and then looked for.
        nesting = int(rng.integers(len(NESTINGS))) if scripted.family == "parcel_topology" else 0
        tries = 0
        while True:
            donor, tries = self.donors[rng.integers(large_enough)], tries + 1
            case = draw_case(donor.example, scripted.kind, len(scripted.candidates), rng)
            if case and (case.nesting == nesting or tries > NESTING_TRIES):
                return donor, case

    def _answer(self, case: Case) -> list[int]:
        ids = self.model.backbone.prompter.answer(case.answer_text)
        if len(ids) != 2:
            raise GeoVecError(
                f"This backbone spells {case.answer_text!r} in several tokens; set rehearsal's steps to 0."
            )
        return ids
