import json
import re

import numpy as np
import pytest
import torch
from typer.testing import CliRunner

from geovec.errors import GeoVecError
from geovec.geometry.render import render_scene
from geovec.model.answerer import Answerer
from geovec_train.cli import app
from geovec_train.data.dataset import Dataset
from geovec_train.fitting.fit import fit
from geovec_train.fitting.rehearsal import Rehearsal
from geovec_train.fitting.stages import paper_stage
from geovec_train.loop import Trainer
from geovec_train.pretraining.pretrain import pretrain

SPATIAL = {"objects", "association", "reasoner", "decoders"}


def part_of(name):
    return "lora" if "lora_" in name else name.split(".")[0]


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("stage_1", SPATIAL | {"projector", "lora"}),
        ("rehearsal", SPATIAL | {"fusion"}),
        ("stage_2", SPATIAL | {"projector", "lora", "fusion"}),
    ],
)
def test_each_stage_changes_its_own_parts_and_nothing_else(tmp_path, pictured, tiny_recipe, name, expected):
    recipe = tiny_recipe()
    scenes = pictured(recipe)
    model = scenes.model
    stages = [
        *(paper_stage(n, model, scenes, recipe.fit) for n in (1, 2)),
        Rehearsal(model, scenes, recipe.fit).stage(),
    ]
    before = {key: tensor.clone() for key, tensor in model.state_dict().items()}
    Trainer(tmp_path, 0).run(next(stage for stage in stages if stage.name == name))
    changed = {part_of(key) for key, tensor in model.state_dict().items() if not torch.equal(tensor, before[key])}
    assert changed == expected


def test_pretraining_stages_freeze_what_the_paper_freezes(tmp_path, dataset_folder, tiny_recipe, monkeypatch):
    changed, objectives, run = {}, {}, Trainer.run

    def watched(trainer, stage):
        before = {key: tensor.clone() for key, tensor in stage.model.state_dict().items()}
        run(trainer, stage)
        changed[stage.name] = {key for key, t in stage.model.state_dict().items() if not torch.equal(t, before[key])}
        objectives[stage.name] = set(stage.losses(np.random.default_rng(0)))

    monkeypatch.setattr(Trainer, "run", watched)
    pretrain(Dataset(dataset_folder, "train"), tiny_recipe(), tmp_path)

    assert objectives["objects"] == {"cyclic", "order"}
    assert objectives["hard_negatives"] == {"cyclic", "order", "hard"}
    assert objectives["scenes"] == {"point", "boundary", "context"}
    in_object_encoder = {key for key in changed["scenes"] if key.startswith("encoder.objects.")}
    assert in_object_encoder
    assert all(key.startswith("encoder.objects.blocks.1.") for key in in_object_encoder)
    assert any(key.startswith("encoder.scene.blocks.") for key in changed["scenes"])


@pytest.mark.parametrize(("name", "family"), [("default", "smol"), ("paper", "qwen")])
def test_a_recipe_runs_from_scenes_to_an_answer(tmp_path, dataset_folder, tiny_recipe, four_lots, name, family):
    recipe = tiny_recipe(name, family)
    pretrain(Dataset(dataset_folder, "train"), recipe, tmp_path / "encoder")
    checkpoint = tmp_path / "run" / "checkpoint"
    fit(dataset_folder, tmp_path / "encoder", recipe, tmp_path / "run", checkpoint)
    assert json.loads((checkpoint / "checkpoint.json").read_text())["training_regions"] == ["ash"]

    image = render_scene(four_lots.window, four_lots.parcels)
    generated = Answerer.load(checkpoint).answer(four_lots, image, "Does A hold my click?", (5.0, 5.0))
    assert 0 < generated.confidence < 1

    options = f"--checkpoint {checkpoint} --out {tmp_path / 'report'} --scenes 3 --questions 9 --controlled 1"
    CliRunner().invoke(app, f"evaluate {dataset_folder} {options}", catch_exceptions=False)
    report = json.loads((tmp_path / "report" / "report.json").read_text())
    assert list(report["region"]) == ["cedar"]
    assert {"geometry shuffled", "interaction off", "-SceneRef", "-RPGeom", "-HierID"} < set(report["controls"])
    plots = re.findall(r"\((\w+\.png)\)", (tmp_path / "report" / "report.md").read_text())
    assert sorted(plots) == sorted(path.name for path in (tmp_path / "report").glob("*.png")) != []

    with pytest.raises(GeoVecError, match="holds a checkpoint already"):
        fit(dataset_folder, tmp_path / "encoder", recipe, tmp_path / "run", checkpoint)


def test_the_paper_recipe_keeps_area_and_distance_out_of_the_language_loss(pictured, tiny_recipe):
    recipe = tiny_recipe("paper", "qwen")
    scenes = pictured(recipe)
    model = scenes.model

    def silent_draws(settings):
        losses = paper_stage(2, model, scenes, settings).losses
        return sum(losses(np.random.default_rng(seed))["language"].item() == 0 for seed in range(12))

    assert 0 < silent_draws(recipe.fit) < 12
    assert silent_draws(recipe.fit.model_copy(update={"supervise_area_and_distance": True})) == 0


def test_fit_names_a_missing_encoder(tmp_path, dataset_folder, tiny_recipe):
    with pytest.raises(GeoVecError, match="geovec-train pretrain"):
        fit(dataset_folder, tmp_path, tiny_recipe(), tmp_path / "run", tmp_path / "checkpoint")
