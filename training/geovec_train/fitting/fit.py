"""`geovec-train fit`: from a pretrained encoder to a checkpoint."""

from pathlib import Path

import torch

from geovec.model.backbone.adapters import load_backbone
from geovec.model.backbone.projector import GeometryInput
from geovec.model.checkpoint import Description, refuse_existing, save_checkpoint
from geovec.model.download import backbone_checksum
from geovec.model.vlm import GeoVecVLM
from geovec_train.data.dataset import Dataset
from geovec_train.data.pictures import PicturedScenes, paint_plain, paint_varied
from geovec_train.evaluation.answering import examine_all, outcomes_of
from geovec_train.evaluation.plan import plan_questions
from geovec_train.evaluation.scores import summary
from geovec_train.fitting.rehearsal import Rehearsal
from geovec_train.fitting.stages import paper_stage
from geovec_train.loop import Trainer
from geovec_train.pretraining.pretrain import load_pretrained
from geovec_train.recipe import Recipe
from geovec_train.terminal import CONSOLE

VALIDATION_QUESTIONS = 4  # of each family, for each validation scene


def fit(data: Path, pretrained: Path, recipe: Recipe, folder: Path, checkpoint: Path) -> None:
    """`folder` serves only to resume."""
    refuse_existing(checkpoint)
    training, validation = Dataset(data, "train"), Dataset(data, "validation")
    trainer = Trainer(folder, recipe.seed, recipe)
    model = new_model(trainer, recipe, pretrained)
    painter = paint_varied if recipe.data.vary_styles else paint_plain
    scenes = PicturedScenes(training, training.sample(recipe.fit.pictured_scenes), model, painter)
    trainer.run(paper_stage(1, model, scenes, recipe.fit))
    trainer.run(Rehearsal(model, scenes, recipe.fit).stage())
    trainer.run(paper_stage(2, model, scenes, recipe.fit))

    # Every process takes part, since each may hold only a shard of the backbone.
    held_out = PicturedScenes(validation, validation.sample(recipe.fit.validation_scenes), model, painter)
    plan = plan_questions(held_out, "validation", VALIDATION_QUESTIONS * len(held_out))
    outcomes = outcomes_of(examine_all(held_out, plan))
    model.calibration.fit(
        torch.tensor([o.said.probability for o in outcomes]), torch.tensor([o.right for o in outcomes])
    )
    if trainer.processes.is_main:
        description = Description(
            model=recipe.model,
            backbone_checksum=backbone_checksum(model.backbone.folder),
            recipe=recipe.model_dump(exclude={"model"}),
            training_regions=training.regions,
            scores=summary(outcomes)["family"],
        )
        save_checkpoint(model, description, checkpoint)
        CONSOLE.print(f"Wrote {checkpoint}. Validation accuracy: {description.scores}")


def new_model(
    trainer: Trainer, recipe: Recipe, pretrained: Path, geometry_input: GeometryInput | None = None
) -> GeoVecVLM:
    backbone = load_backbone(recipe.model, trainer.processes.backbone_dtype)
    backbone.gradient_checkpointing = recipe.fit.gradient_checkpointing
    model = GeoVecVLM(recipe.model, backbone, geometry_input)
    load_pretrained(pretrained, model)
    trainer.processes.shard(backbone)
    return model.to(trainer.device)
