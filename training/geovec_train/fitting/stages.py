"""The paper's two training stages: the structured pathway alone, and then with fusion and language (A.3)."""

from dataclasses import replace
from typing import Literal

from numpy.random import Generator
from torch import nn

from geovec.model.vlm import GeoVecVLM
from geovec_train.data.pictures import PicturedScenes
from geovec_train.data.questions import draw_questions
from geovec_train.data.tasks import DECODED_FAMILIES, KINDS_OF
from geovec_train.fitting.losses import UNSUPERVISED, language_loss, spatial_losses
from geovec_train.loop import Losses, Stage
from geovec_train.recipe import FitRecipe


def paper_stage(number: Literal[1, 2], model: GeoVecVLM, scenes: PicturedScenes, recipe: FitRecipe) -> Stage:
    """The geometry encoder, all readers, the vision tower and the backbone's own weights stay frozen."""
    families = DECODED_FAMILIES if number == 1 else tuple(KINDS_OF)
    unspoken = () if recipe.supervise_area_and_distance else ("area", "distance")
    prompter = model.backbone.prompter

    def losses(rng: Generator) -> Losses:
        asked = None
        while not asked:
            example, inputs, point = scenes[int(rng.integers(len(scenes)))]
            asked = draw_questions(example, families, recipe.questions_per_scene, rng, point)
        cases = [each.case for each in asked]
        answers = [prompter.answer(case.answer_text) if number == 2 else [] for case in cases]
        questions = [replace(each.question, answer=tuple(ids[:-1])) for each, ids in zip(asked, answers, strict=True)]

        model.train().encoder.eval()
        scene = model.encode_scene(inputs)
        text = model.encode_questions(scene, questions)
        spatial = model.spatial_states(scene, text)
        terms = spatial_losses(model, scene, spatial, cases, recipe) if spatial else {}
        if number == 2:
            targets = [
                UNSUPERVISED if case.family in unspoken else token
                for case, ids in zip(cases, answers, strict=True)
                for token in ids
            ]
            terms["language"] = language_loss(model.decode(text, spatial).logits, targets)
        return terms

    trained = nn.ModuleList([model.projector, model.objects, model.association, model.reasoner, model.decoders])
    if isinstance(model.geometry_input, nn.Module):
        trained.append(model.geometry_input)
    if number == 2:
        trained.append(model.fusion)
    schedule = recipe.stage_1 if number == 1 else recipe.stage_2
    lora = model.backbone.lora_parameters().values()
    return Stage(f"stage_{number}", schedule, model, losses, trained.parameters(), lora)
