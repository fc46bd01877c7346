"""`geovec-train fit`: from a pretrained encoder to a checkpoint."""

from pathlib import Path

from geovec.errors import GeoVecError
from geovec.model.backbones import load_backbone
from geovec.model.checkpoint import Description, save_checkpoint
from geovec.model.download import backbone_checksum
from geovec.model.hardware import best_dtype
from geovec.model.vlm import GeoVecVLM
from geovec_train.data.dataset import Dataset
from geovec_train.data.pictures import PicturedScenes
from geovec_train.evaluation import accuracy_by_family, answer_scenes
from geovec_train.fitting.rehearsal import Rehearsal
from geovec_train.fitting.stages import paper_stage
from geovec_train.loop import Trainer
from geovec_train.pretraining.pretrain import load_pretrained
from geovec_train.recipe import Recipe
from geovec_train.terminal import CONSOLE


def fit(data: Path, pretrained: Path, recipe: Recipe, folder: Path) -> None:
    """The checkpoint is `folder/checkpoint`; the rest of the folder serves only to resume."""
    checkpoint = folder / "checkpoint"
    if checkpoint.exists():
        raise GeoVecError(f"{checkpoint} is finished already; give a new folder to train again.")
    training, validation = Dataset(data, "train"), Dataset(data, "validation")
    trainer = Trainer(folder, recipe.seed, recipe)
    model = GeoVecVLM(recipe.model, load_backbone(recipe.model, best_dtype(trainer.device))).to(trainer.device)
    load_pretrained(pretrained, model.encoder, model.readers)

    def pictured(dataset: Dataset, count: int, name: str) -> PicturedScenes:
        return PicturedScenes(dataset, count, model, recipe.data.vary_styles, folder / "vision" / name)

    scenes = pictured(training, recipe.fit.pictured_scenes, "train")
    trainer.run(paper_stage(1, model, scenes, recipe.fit))
    rehearsal = Rehearsal(model, scenes, recipe.fit)
    trainer.run(rehearsal.stage())
    trainer.run(paper_stage(2, model, scenes, recipe.fit))
    trainer.run(rehearsal.rewording_stage())
    if not trainer.accelerator.is_main_process:
        return

    held_out = pictured(validation, recipe.fit.validation_scenes, "validation")
    scores = accuracy_by_family(answer_scenes(model, held_out, "validation")["full"])
    description = Description(
        model=recipe.model,
        backbone_checksum=backbone_checksum(model.backbone.folder),
        recipe=recipe.model_dump(exclude={"model"}),
        training_regions=training.regions,
        scores=scores,
    )
    save_checkpoint(model, description, checkpoint)
    CONSOLE.print(f"Wrote {checkpoint}. Validation accuracy: {scores}")
