"""`geovec-train compare`: train each variant for the same time on the same scenes, and ask each the same questions."""

import json
import time
import tomllib
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal

from pydantic import Field

from geovec.errors import GeoVecError
from geovec.files import replacing
from geovec.model.backbone.projector import ElementTokens, GeometryInput
from geovec.model.config import Settings
from geovec.model.vlm import GeoVecVLM
from geovec_train.baselines import geo2vec, poly2vec
from geovec_train.baselines.embedded import EmbeddedParcels, NoGeometry, PooledTokens, in_unit_square, paint_lettered
from geovec_train.baselines.geojson import GeoJsonText
from geovec_train.data.dataset import Dataset
from geovec_train.data.pictures import Painter, PicturedScenes, paint_varied
from geovec_train.data.tasks import FAMILIES
from geovec_train.evaluation.answering import examine_all, outcomes_of
from geovec_train.evaluation.plan import plan_questions
from geovec_train.evaluation.scores import Scores, mean, summary
from geovec_train.evaluation.states import readouts
from geovec_train.evaluation.tables import markdown_table
from geovec_train.fitting.fit import new_model
from geovec_train.fitting.rehearsal import Rehearsal
from geovec_train.fitting.stages import paper_stage
from geovec_train.loop import Trainer
from geovec_train.recipe import Recipe

VARIANTS = Path(__file__).with_name("variants.toml")
SCORES = "scores.json"
UNLIMITED_STEPS = 10**9


class Variant(Settings):
    """`model` and `fit` replace those settings of the recipe."""

    title: str
    geometry: Literal["elements", "pooled", "none", "geojson", "poly2vec", "geo2vec"] = "elements"
    model: dict[str, Any] = Field(default_factory=dict)
    fit: dict[str, Any] = Field(default_factory=dict)


class Budget(Settings):
    minutes: float
    training_scenes: int
    test_scenes: int
    questions_per_family: int


def compare(data: Path, pretrained: Path, recipe: Recipe, budget: Budget, folder: Path, only: list[str]) -> str:
    """Returns the table of the variants that `folder` now holds. One that is finished is not run again."""
    listed = tomllib.loads(VARIANTS.read_text(encoding="utf-8"))
    variants = {name: Variant.model_validate(settings) for name, settings in listed.items()}
    if unknown := set(only) - set(variants):
        raise GeoVecError(f"There is no variant {min(unknown)}; choose from {', '.join(variants)}.")
    for name in only or variants:
        trainer = Trainer(folder / name, recipe.seed, recipe, budget, variants[name])
        if not (folder / name / SCORES).exists():
            scores = _run(trainer, variants[name], data, pretrained, recipe, budget)
            with replacing(folder / name / SCORES) as draft:
                draft.write_text(json.dumps(scores, indent=1), encoding="utf-8")

    finished = {name: json.loads(path.read_bytes()) for name in variants if (path := folder / name / SCORES).exists()}
    rows = {variants[name].title: scores["row"] for name, scores in finished.items()}
    return markdown_table("variant", rows)


def _run(trainer: Trainer, variant: Variant, data: Path, pretrained: Path, recipe: Recipe, budget: Budget) -> Scores:
    small = {"scripts_per_scene": 1, "donor_scenes": 20 * budget.training_scenes}
    fit = recipe.fit.model_copy(update=small | variant.fit)
    config = recipe.model.model_copy(update={"picture_reader": False} | variant.model)
    model = new_model(trainer, recipe.model_copy(update={"model": config, "fit": fit}), pretrained)
    painter = paint_lettered if variant.geometry == "none" else paint_varied
    training = _scenes(model, Dataset(data, "train"), budget.training_scenes, painter)
    test = _scenes(model, Dataset(data, "test"), budget.test_scenes, painter)

    started = time.monotonic()
    model.geometry_input = _geometry_input(variant, training)
    minutes = budget.minutes - (time.monotonic() - started) / 60
    # Rehearsal needs the skip. Without it, all the time goes to stage 2, at the rates of a first stage.
    rehearses = config.encoder_skip and config.spatial_states
    schedule = fit.rehearsal if rehearses else fit.stage_1
    stage = Rehearsal(model, training, fit).stage() if rehearses else paper_stage(2, model, training, fit)
    model.to(trainer.device)
    steps = trainer.run(
        replace(stage, schedule=schedule.model_copy(update={"steps": UNLIMITED_STEPS, "minutes": minutes}))
    )

    examined = examine_all(test, plan_questions(test, "test", budget.questions_per_family))
    scores = summary(outcomes_of(examined))
    row = {family: scores["family"].get(family) for family in FAMILIES} | {"all": scores["accuracy"]}
    row |= {"steps": steps, "input tokens": round(mean(each.input_tokens for each in examined) or 0)}
    return scores | {"row": row, "readouts": readouts(examined) if variant.geometry == "elements" else None}


def _scenes(model: GeoVecVLM, dataset: Dataset, count: int, painter: Painter) -> PicturedScenes:
    """With no questions about markers or colours. The vision tower runs now, outside the budget."""
    scenes = PicturedScenes(
        dataset, dataset.sample(count), model, lambda example, rng: (example, painter(example, rng)[1])
    )
    for number in range(len(scenes)):
        scenes[number]
    return scenes


def _geometry_input(variant: Variant, training: PicturedScenes) -> GeometryInput:
    backbone = training.model.backbone
    match variant.geometry:
        case "elements":
            return ElementTokens()
        case "pooled":
            return PooledTokens()
        case "none":
            return NoGeometry()
        case "geojson":
            return GeoJsonText(backbone, training.model.config.encoder)
        case "poly2vec":
            return EmbeddedParcels(poly2vec.poly2vec, poly2vec.FEATURES, backbone.width)
        case "geo2vec":
            polygons = [each for index in training.indices for each in in_unit_square(training.dataset[index].scene)]
            return EmbeddedParcels(geo2vec.Geo2Vec(polygons), geo2vec.FEATURES, backbone.width)
