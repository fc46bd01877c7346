"""`geovec-train pretrain`: the object encoder, the scene encoder, and then the relation readers."""

from functools import lru_cache
from pathlib import Path

import numpy as np
import torch
from numpy.random import Generator
from safetensors.torch import load_file, save_file
from torch import nn

from geovec.errors import GeoVecError
from geovec.model.readers import RelationReaders
from geovec.model.scene_encoder import GeometryEncoder
from geovec.model.tokenizer import tokenize
from geovec_train.data.dataset import Dataset
from geovec_train.loop import Losses, Stage, Trainer
from geovec_train.pretraining.objects import ObjectObjectives
from geovec_train.pretraining.readers import EncodedScene, ReaderObjectives, encode_example
from geovec_train.pretraining.scenes import SceneObjectives, SceneTargets, scene_targets
from geovec_train.recipe import Recipe

PRETRAINED = "pretrained.safetensors"
# Statistics, and the pool that hard negatives are mined in, come from this many scenes.
SAMPLED_SCENES = 300
CACHED_SCENES = 20_000


def pretrain(dataset: Dataset, recipe: Recipe, folder: Path) -> None:
    trainer = Trainer(folder, recipe.seed, recipe.data, recipe.model.encoder, recipe.pretrain)
    config = recipe.model.encoder
    encoder = GeometryEncoder(config).to(trainer.device)
    readers = RelationReaders(config.width).to(trainer.device)
    sample = np.random.default_rng(recipe.seed).permutation(len(dataset))[:SAMPLED_SCENES].tolist()

    _train_objects(trainer, recipe, encoder, dataset, sample)
    _train_scenes(trainer, recipe, encoder, dataset, sample)
    train_readers(trainer, recipe, encoder, readers, dataset)
    if trainer.accelerator.is_main_process:
        save_file(_together(encoder, readers).state_dict(), folder / PRETRAINED)


def load_pretrained(folder: Path, encoder: GeometryEncoder, readers: RelationReaders) -> None:
    if not (folder / PRETRAINED).exists():
        raise GeoVecError(f"{folder} holds no pretrained encoder; run `geovec-train pretrain` to the end first.")
    _together(encoder, readers).load_state_dict(load_file(folder / PRETRAINED))


def train_readers(
    trainer: Trainer, recipe: Recipe, encoder: GeometryEncoder, readers: RelationReaders, dataset: Dataset
) -> None:
    encoder.eval()
    objectives = ReaderObjectives(readers).to(trainer.device)

    @lru_cache(CACHED_SCENES)
    def encoded(index: int) -> EncodedScene:
        return encode_example(dataset[index], encoder, recipe.model.encoder)

    def losses(rng: Generator) -> Losses:
        return objectives(encoded(int(rng.integers(len(dataset)))))

    trainer.run(Stage("readers", recipe.pretrain.readers, objectives, losses, objectives.parameters()))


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


def _together(encoder: GeometryEncoder, readers: RelationReaders) -> nn.Module:
    return nn.ModuleDict({"encoder": encoder, "readers": readers})
