"""Run as a script, this file takes one step of stage 2 and writes the gradients that the optimiser was given."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
import torch
from safetensors.torch import load_file
from torch.distributed.tensor import DTensor

from geovec_train.data.dataset import Dataset
from geovec_train.data.pictures import PicturedScenes, paint_plain
from geovec_train.fitting.fit import new_model
from geovec_train.fitting.stages import paper_stage
from geovec_train.loop import Stage, Trainer
from geovec_train.recipe import Recipe, Schedule


def take_a_step(recipe, dataset_folder, pretrained, folder, processes):
    """Returns the losses that this process had, which differ by family."""
    trainer = Trainer(folder, seed=0)
    assert trainer.processes.count == processes
    model, dataset = new_model(trainer, recipe, pretrained), Dataset(dataset_folder, "train")
    assert any(isinstance(weight, DTensor) for weight in model.parameters()) == ("ACCELERATE_USE_FSDP" in os.environ)
    scenes = PicturedScenes(dataset, dataset.sample(4), model, paint_plain)
    one_question = {"questions_per_scene": 1, "stage_2": Schedule(steps=1, batch=2, rate=1e-3, slow_rate=1e-3)}
    stage, terms = paper_stage(2, model, scenes, recipe.fit.model_copy(update=one_question)), []

    def losses(rng):
        terms.append(stage.losses(rng))
        return terms[-1]

    trainer.run(Stage(**vars(stage) | {"losses": losses}))
    return [set(each) for each in terms]


def first_moments(folder):
    """After one step these are the clipped gradients, scaled; Adam's update is a function of them."""
    return {name: t for name, t in load_file(folder / "stage_2.safetensors").items() if name.endswith("exp_avg")}


@pytest.mark.parametrize("sharing", [{}, {"ACCELERATE_USE_FSDP": "true"}], ids=["DDP", "FSDP"])
def test_two_processes_make_the_update_of_one_with_twice_the_batch(
    tmp_path, dataset_folder, pretrained, tiny_recipe, sharing
):
    recipe = tiny_recipe()
    recipe = recipe.model_copy(update={"fit": recipe.fit.model_copy(update={"gradient_checkpointing": True})})
    first, second = take_a_step(recipe, dataset_folder, pretrained, tmp_path / "one", processes=1)
    assert first != second

    environment = os.environ | {"ACCELERATE_USE_CPU": "true"} | sharing
    launch = [sys.executable, "-m", "torch.distributed.run", "--standalone", "--local-addr", "127.0.0.1"]
    script = [__file__, recipe.model_dump_json(), dataset_folder, pretrained, tmp_path / "two"]
    subprocess.run([*launch, "--nproc-per-node", "2", *script], env=environment, check=True, timeout=300)
    torch.testing.assert_close(first_moments(tmp_path / "two"), first_moments(tmp_path / "one"), atol=1e-6, rtol=1e-3)


if __name__ == "__main__":
    take_a_step(Recipe.model_validate_json(sys.argv[1]), *map(Path, sys.argv[2:]), processes=2)
