import json
import re
from collections import Counter

import numpy as np
import pytest
import torch
from torch.overrides import TorchFunctionMode
from typer.testing import CliRunner

from geovec.errors import GeoVecError
from geovec.geometry.render import render_scene
from geovec.model import checkpoint as checkpoint_files
from geovec.model.answerer import Answerer
from geovec.model.generation import MAX_ANSWER_TOKENS
from geovec.model.inputs import Question, scene_input, window_point, with_crosshair
from geovec_train.backbone_choice import check_backbone, with_backbone
from geovec_train.cli import app
from geovec_train.data import pictures
from geovec_train.data.dataset import Dataset
from geovec_train.fitting import stages
from geovec_train.fitting.fit import fit
from geovec_train.fitting.rehearsal import Rehearsal
from geovec_train.fitting.stages import paper_stage
from geovec_train.loop import Trainer
from geovec_train.pretraining.pretrain import pretrain
from geovec_train.recipe import load_recipe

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
    all_stages = [
        *(paper_stage(n, model, scenes, recipe.fit) for n in (1, 2)),
        Rehearsal(model, scenes, recipe.fit).stage(),
    ]
    before = {key: tensor.clone() for key, tensor in model.state_dict().items()}
    Trainer(tmp_path, 0).run(next(stage for stage in all_stages if stage.name == name))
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


@pytest.fixture
def apple_silicon(monkeypatch):
    """Fails on what MPS lacks: a float64 tensor made on a named device or sent to one, and `pdist`."""

    class Limits(TorchFunctionMode):
        def __torch_function__(self, function, _types, args=(), kwargs=None):
            result = function(*args, **(kwargs or {}))
            placed = (kwargs or {}).get("device") or any(isinstance(each, torch.device) for each in args)
            assert function.__name__ != "pdist"
            assert not (placed and getattr(result, "dtype", None) == torch.float64), function.__name__
            return result

    monkeypatch.setattr(checkpoint_files, "best_dtype", lambda _: torch.float32)
    with Limits():
        yield


def token_by_token(model, scene, image, words, click):
    """Greedy decoding with no cache: the text, and its probability."""
    point = window_point(scene, click)
    drawn = point if model.config.point_in_scene else None
    image = with_crosshair(image, drawn)
    inputs, said, probability = scene_input(scene, image, model.backbone.see(image), model.config.encoder, drawn), (), 1
    while len(said) < MAX_ANSWER_TOKENS and model.backbone.prompter.end not in said:
        best = model(inputs, [Question(words, point, said)]).logits[-1].softmax(-1).max(-1)
        said, probability = (*said, int(best.indices)), probability * best.values
    return model.backbone.prompter.decode(list(said)), probability


@pytest.mark.parametrize(("name", "family"), [("default", "smol"), ("paper", "qwen")])
@pytest.mark.usefixtures("apple_silicon")
def test_a_recipe_runs_from_scenes_to_an_answer(tmp_path, dataset_folder, tiny_recipe, four_lots, name, family):
    recipe = tiny_recipe(name, family)
    pretrain(Dataset(dataset_folder, "train"), recipe, tmp_path / "encoder")
    checkpoint = tmp_path / "run" / "checkpoint"
    fit(dataset_folder, tmp_path / "encoder", recipe, tmp_path / "run", checkpoint)
    assert json.loads((checkpoint / "checkpoint.json").read_text())["training_regions"] == ["ash"]

    image = render_scene(four_lots.window, four_lots.parcels)
    answerer, click = Answerer.load(checkpoint), (5.0, 5.0)
    generated = answerer.answer(four_lots, image, "Does A hold my click?", click)
    text, probability = token_by_token(answerer.model, four_lots, image, "Does A hold my click?", click)
    assert generated.text == text
    assert generated.confidence == pytest.approx(answerer.model.calibration(probability).item(), rel=1e-3, abs=0)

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


def test_stage_1_draws_direction_topology_and_proximity(pictured, tiny_recipe, monkeypatch):
    recipe, drawn = tiny_recipe("paper", "qwen"), Counter()
    scenes = pictured(recipe)
    monkeypatch.setattr(stages, "spatial_losses", lambda *given: drawn.update(case.family for case in given[3]))
    losses = paper_stage(1, scenes.model, scenes, recipe.fit.model_copy(update={"questions_per_scene": 12})).losses
    for seed in range(4):
        losses(np.random.default_rng(seed))
    assert set(drawn) == {"direction", "parcel_topology", "proximity"}


def test_the_vision_cache_stops_at_its_limit_and_changes_no_feature(tmp_path, pictured, tiny_recipe, monkeypatch):
    scenes = pictured(tiny_recipe("paper", "qwen"))
    images = [scenes.painted(number)[1] for number in range(4)]
    monkeypatch.setattr(pictures, "VISION_CACHE_BYTES", 10_000)  # One picture's features take 4,096 bytes.
    for image in images * 2:
        cached, seen = pictures.cached_vision(scenes.model, image, tmp_path), scenes.model.backbone.see(image)
        torch.testing.assert_close(vars(cached), vars(seen))
    assert len(list(tmp_path.iterdir())) == 2


def test_a_shallow_backbone_gets_the_papers_layers_in_proportion(tiny_backbones):
    recipe = with_backbone(load_recipe("paper"), str(tiny_backbones["qwen"]))
    check_backbone(recipe)
    config = recipe.model
    assert (config.interaction_layers, config.object_layer, config.reasoning_layers) == ((1, 2), 3, (4, 5))


def test_a_recipe_too_deep_for_its_backbone_is_refused_before_pretraining(
    tmp_path, dataset_folder, tiny_backbones, monkeypatch
):
    monkeypatch.setenv("GEOVEC_BACKBONE", str(tiny_backbones["qwen"]))
    with pytest.raises(GeoVecError, match="has layers 0 to 5, and the recipe uses layer 35"):
        CliRunner().invoke(app, f"pretrain {dataset_folder} --out {tmp_path} --recipe paper", catch_exceptions=False)
    assert not any(tmp_path.iterdir())
