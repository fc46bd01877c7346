"""`geovec-train pretrain`: the object encoder, the scene encoder, the relation readers and the picture reader."""

from pathlib import Path

import numpy as np
import torch
from numpy.random import Generator
from safetensors.torch import load_file, save
from torch import nn

from geovec.errors import GeoVecError
from geovec.files import replacing
from geovec.model.encoder.marker_detector import PictureReader
from geovec.model.encoder.scene_encoder import GeometryEncoder
from geovec.model.encoder.tokenizer import tokenize
from geovec.model.v1.relation_readers import RelationReaders
from geovec.model.vlm import GeoVecVLM
from geovec_train.data.dataset import Dataset
from geovec_train.loop import Losses, Stage, Trainer
from geovec_train.pretraining.objects import ObjectObjectives
from geovec_train.pretraining.pictures import marker_colour_losses, picture_losses
from geovec_train.pretraining.readers import readers_stage
from geovec_train.pretraining.scenes import SceneObjectives, SceneTargets, scene_targets
from geovec_train.recipe import Recipe

PRETRAINED = "pretrained.safetensors"
# Statistics, and the pool that hard negatives are mined in, come from this many scenes.
SAMPLED_SCENES = 300


def pretrain(dataset: Dataset, recipe: Recipe, folder: Path) -> None:
    trainer = Trainer(folder, recipe.seed, recipe.data, recipe.model.encoder, recipe.pretrain)
    config = recipe.model.encoder
    encoder = GeometryEncoder(config).to(trainer.device)
    readers = RelationReaders(config.width).to(trainer.device)
    picture_reader = PictureReader().to(trainer.device)
    sample = dataset.sample(SAMPLED_SCENES)

    _train_objects(trainer, recipe, encoder, dataset, sample)
    _train_scenes(trainer, recipe, encoder, dataset, sample)
    trainer.run(readers_stage(recipe.pretrain.readers, encoder, readers, readers.parameters(), dataset))
    _train_picture_reader(trainer, recipe, picture_reader, dataset)
    if trainer.processes.is_main:
        with replacing(folder / PRETRAINED) as draft:
            draft.write_bytes(save(_together(encoder, readers, picture_reader).state_dict()))


def load_pretrained(folder: Path, model: GeoVecVLM) -> None:
    if not (folder / PRETRAINED).exists():
        raise GeoVecError(f"{folder} holds no pretrained encoder; run `geovec-train pretrain` to the end first.")
    _together(model.encoder, model.readers, model.picture_reader).load_state_dict(load_file(folder / PRETRAINED))


def _train_objects(
    trainer: Trainer, recipe: Recipe, encoder: GeometryEncoder, dataset: Dataset, sample: list[int]
) -> None:
    objects, schedules = encoder.objects, recipe.pretrain
    scenes = [tokenize(dataset[index].scene, recipe.model.encoder).to(trainer.device) for index in sample]
    objects.fit_statistics(torch.cat([tokens.features for tokens in scenes]))
    objectives = ObjectObjectives(objects, [tokens.take(i, i + 1) for tokens in scenes for i in range(tokens.parcels)])
    trainer.run(Stage("objects", schedules.objects, objects, objectives, objects.parameters()))
    objectives.mine_hard_negatives()
    trainer.run(Stage("hard_negatives", schedules.hard_negatives, objects, objectives, objects.parameters()))


def _train_scenes(
    trainer: Trainer, recipe: Recipe, encoder: GeometryEncoder, dataset: Dataset, sample: list[int]
) -> None:
    config = recipe.model.encoder

    def targets(index: int, rng: Generator) -> SceneTargets:
        return scene_targets(dataset[index], config, rng, trainer.device)

    first = [targets(index, np.random.default_rng(index)) for index in sample]
    objectives = SceneObjectives(encoder, config, first).to(trainer.device)

    def losses(rng: Generator) -> Losses:
        return objectives(targets(int(rng.integers(len(dataset))), rng))

    trained = [*encoder.scene.parameters(), *objectives.heads.parameters()]
    last_block = encoder.objects.blocks[-1].parameters()
    trainer.run(Stage("scenes", recipe.pretrain.scenes, objectives, losses, trained, last_block))


def _train_picture_reader(trainer: Trainer, recipe: Recipe, reader: PictureReader, dataset: Dataset) -> None:
    def whole(rng: Generator) -> Losses:
        return picture_losses(reader, dataset[int(rng.integers(len(dataset)))], rng, trainer.device)

    def colours(rng: Generator) -> Losses:
        return marker_colour_losses(reader, dataset[int(rng.integers(len(dataset)))], rng, trainer.device)

    trainer.run(Stage("pictures", recipe.pretrain.pictures, reader, whole, reader.parameters()))
    trainer.run(
        Stage("marker_colours", recipe.pretrain.marker_colours, reader, colours, reader.closer_look.parameters())
    )


def _together(encoder: GeometryEncoder, readers: RelationReaders, picture_reader: PictureReader) -> nn.Module:
    return nn.ModuleDict({"encoder": encoder, "readers": readers, "picture_reader": picture_reader})
