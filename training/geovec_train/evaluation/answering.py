"""Ask a model one scene's questions, and keep what the scores and analyses need."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from rich.progress import track
from torch import Tensor

from geovec.model.generation import Utterance, generate
from geovec.model.inputs import SceneInput
from geovec.model.layers import mean_by_owner
from geovec.model.spatial.decoders import Decoded
from geovec.model.vlm import GeoVecVLM
from geovec_train.data.example import Example
from geovec_train.data.pictures import PicturedScenes
from geovec_train.data.tasks import Case
from geovec_train.evaluation.plan import Planned
from geovec_train.terminal import CONSOLE


@dataclass(frozen=True)
class Outcome:
    example: Example
    planned: Planned
    said: Utterance
    top_object: str  # the likeliest first token, among the letters and "none"
    states: Tensor  # [layers, width], that predict the answer, from the first fusion layer on
    unfused_states: Tensor
    decoded: Decoded | None  # this question's row

    @property
    def case(self) -> Case:
        return self.planned.asked.case

    @property
    def right(self) -> bool:
        return self.said.text == self.case.answer_text


@dataclass(frozen=True)
class Examined:
    """One scene. The tensors have a row for each lettered parcel."""

    example: Example
    outcomes: list[Outcome]
    footprints: Tensor
    association: Tensor
    backbone_association: Tensor
    pooled_geometry: Tensor  # Ḡ at the last reasoning layer
    input_tokens: int  # of the scene, and of its mean question
    geometry_tokens: int


@torch.no_grad()
def examine(model: GeoVecVLM, example: Example, inputs: SceneInput, planned: Sequence[Planned]) -> Examined:
    prompter, lettered, scene = model.backbone.prompter, inputs.lettered, model.eval().encode_scene(inputs)
    output = model(scene, [each.asked.question for each in planned])
    text, spatial = output.text, output.spatial
    fused, unfused = (torch.stack(each.hidden_states, 1) for each in (output, model.decode(text, None)))
    objects = torch.tensor([*prompter.letter_ids[:lettered], prompter.answer("none")[0]], device=model.device)
    tops = objects[output.logits[:, objects].argmax(-1)].tolist()
    decoded = model.decoders(spatial.roles[-1], spatial.relations[-1]) if spatial else None
    outcomes = [
        Outcome(example, each, said, prompter.decode([tops[row]]), fused[row], unfused[row], _row(decoded, row))
        for row, (each, said) in enumerate(zip(planned, generate(model, output), strict=True))
    ]
    state = scene.state
    return Examined(
        example,
        outcomes,
        inputs.footprints[:lettered],
        model.associate(scene),
        model.association(state, lettered),
        mean_by_owner(state.reasoning_geometry[-1], state.owner, lettered),
        state.length + len(text.asker) // len(planned),
        len(state.owner),
    )


def each_scene(
    scenes: PicturedScenes, plan: Sequence[Sequence[Planned]], doing: str
) -> Iterator[tuple[Example, SceneInput, Sequence[Planned]]]:
    for number, planned in track(list(enumerate(plan)), doing, console=CONSOLE):
        if planned:
            example, inputs, _ = scenes[number]
            yield example, inputs, planned


def examine_all(scenes: PicturedScenes, plan: Sequence[Sequence[Planned]]) -> list[Examined]:
    return [examine(scenes.model, *each) for each in each_scene(scenes, plan, "Asking about held-out scenes")]


def outcomes_of(examined: Sequence[Examined], about_picture: bool | None = None) -> list[Outcome]:
    outcomes = (outcome for scene in examined for outcome in scene.outcomes)
    return [outcome for outcome in outcomes if about_picture in (None, outcome.case.about_picture)]


def involved(outcome: Outcome) -> np.ndarray:
    return np.array([*outcome.case.roles, *outcome.case.candidates], dtype=int)


def _row(decoded: Decoded | None, row: int) -> Decoded | None:
    return Decoded(*(tensor[row].cpu() for tensor in vars(decoded).values())) if decoded else None
