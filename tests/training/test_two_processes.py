"""Run as a script, this file takes one step of stage 2 and writes the gradients that the optimiser was given."""

import subprocess
import sys
from pathlib import Path

import torch
from safetensors.torch import load_file

from geovec.model.backbones import load_backbone
from geovec.model.vlm import GeoVecVLM
from geovec_train.data.dataset import Dataset
from geovec_train.data.pictures import PicturedScenes
from geovec_train.fitting.stages import paper_stage
from geovec_train.loop import Stage, Trainer
from geovec_train.recipe import Recipe, Schedule


def take_a_step(recipe, dataset_folder, folder, processes):
    """Returns the losses that this process had, which differ by family."""
    trainer = Trainer(folder, seed=0)
    assert trainer.accelerator.num_processes == processes
    model = GeoVecVLM(recipe.model, load_backbone(recipe.model, torch.float32)).to(trainer.device)
    scenes = PicturedScenes(Dataset(dataset_folder, "train"), 4, model, False, folder / "vision")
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


def test_two_processes_make_the_update_of_one_with_twice_the_batch(tmp_path, dataset_folder, tiny_recipe, monkeypatch):
    first, second = take_a_step(tiny_recipe(), dataset_folder, tmp_path / "one", processes=1)
    assert first != second

    monkeypatch.setenv("ACCELERATE_USE_CPU", "true")
    launch = [sys.executable, "-m", "torch.distributed.run", "--standalone", "--local-addr", "127.0.0.1"]
    script = [__file__, tiny_recipe().model_dump_json(), dataset_folder, tmp_path / "two"]
    subprocess.run([*launch, "--nproc-per-node", "2", *script], check=True, timeout=300)
    torch.testing.assert_close(first_moments(tmp_path / "two"), first_moments(tmp_path / "one"), atol=1e-6, rtol=1e-3)


if __name__ == "__main__":
    take_a_step(Recipe.model_validate_json(sys.argv[1]), Path(sys.argv[2]), Path(sys.argv[3]), processes=2)
