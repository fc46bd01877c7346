import json
import resource
import subprocess
import sys
import time

import numpy as np
import pyogrio.raw
import pytest
import shapely
import torch
from safetensors.torch import load_file, save_file

from geovec.answer import Project
from geovec.errors import GeoVecError
from geovec.geometry.frame import LocalFrame
from geovec.model.backbone.adapters import load_backbone
from geovec.model.checkpoint import DESCRIPTION, SHIPPED, WEIGHTS, Description, read_description, save_checkpoint
from geovec.model.download import backbone_checksum
from geovec.model.vlm import GeoVecVLM
from geovec_train.data.dataset import Dataset
from geovec_train.finetuning import finetune as finetuning
from geovec_train.finetuning import tuning
from geovec_train.finetuning.exam import judge
from geovec_train.finetuning.finetune import Request, finetune
from geovec_train.finetuning.ground import Ground
from geovec_train.finetuning.towns import made_up_town


def write_lots(path, count=400, crs="EPSG:32631"):
    lots = made_up_town("", LocalFrame(0, 0), np.random.default_rng(7)).subjects[0].polygons[:count]
    lots = shapely.transform(lots, lambda places: places + np.array([400_000, 5e6]))
    pyogrio.raw.write(path, shapely.to_wkb(lots), [], [], geometry_type="Unknown", crs=crs)
    return path


@pytest.fixture(scope="module")
def lots(tmp_path_factory):
    return write_lots(tmp_path_factory.mktemp("lots") / "lots.gpkg")


@pytest.fixture
def tiny_start(tmp_path, tiny_recipe):
    config = tiny_recipe().model
    model = GeoVecVLM(config, load_backbone(config, torch.float32))
    checksum = backbone_checksum(model.backbone.folder)
    description = Description(model=config, backbone_checksum=checksum, recipe={}, training_regions=[], scores={})
    save_checkpoint(model, description, tmp_path / "start")
    return tmp_path / "start"


@pytest.fixture
def by_steps(monkeypatch):
    """A run of this many steps a stage and three held-out scenes a part, however slow the computer is."""

    def limit(steps):
        monkeypatch.setattr(tuning, "MOST_STEPS", steps)
        monkeypatch.setattr(tuning, "SHORTEST_REHEARSAL", np.inf)
        monkeypatch.setattr(finetuning, "SCENES_A_MINUTE", 3)
        monkeypatch.setattr(finetuning, "HELD_OUT_SCENES_A_MINUTE", 0.25)

    return limit


def test_a_weakened_checkpoint_gains(tmp_path, lots, by_steps):
    """The shipped model, with its sense of size turned upside down."""
    weights = load_file(SHIPPED / WEIGHTS)
    for name in ("readers.sweep_summary.2.weight", "readers.remoteness.2.weight"):
        weights[name] = -4 * weights[name]
    (start := tmp_path / "weak").mkdir()
    save_file(weights, start / WEIGHTS)
    (start / DESCRIPTION).write_bytes((SHIPPED / DESCRIPTION).read_bytes())

    by_steps(40)
    report = finetune(Ground(lots, None, None), Request(tmp_path / "tuned", start), time.monotonic())
    assert report["kept"] == "tuned"
    assert report["after"]["own"]["accuracy"] > report["before"]["own"]["accuracy"]
    assert Project(lots, checkpoint=tmp_path / "tuned").ask("Which is the largest?", [3, 4, 5], model=True).model


def scores(own, original, loss=1.0):
    return {
        part: {"accuracy": a, "questions": 9, "readers_loss": loss}
        for part, a in (("own", own), ("original", original))
    }


@pytest.mark.parametrize(
    ("after", "kept"),
    [
        (scores(0.95, 0.9, loss=2), "tuned"),
        (scores(0.9, 0.9, loss=0.5), "tuned"),
        (scores(0.9, 0.95), "starting"),
        (scores(0.99, 0.89, loss=0.5), "starting"),
        (scores(0.89, 0.99, loss=0.5), "starting"),
    ],
)
def test_a_model_is_kept_only_if_it_is_better_and_nowhere_worse(after, kept):
    report = judge(scores(0.9, 0.9), after)
    assert report["kept"] == kept
    assert "Measured answers cannot change" in report["summary"]


def test_a_run_that_gains_nothing_leaves_the_start_and_is_never_overwritten(tmp_path, lots, tiny_start, by_steps):
    by_steps(0)
    request = Request(tmp_path / "out", tiny_start)
    assert finetune(Ground(lots, None, None), request, time.monotonic())["kept"] == "starting"
    assert (request.out / WEIGHTS).read_bytes() == (tiny_start / WEIGHTS).read_bytes()
    stages = [json.loads(line)["stage"] for line in (request.out / "progress.jsonl").read_text().splitlines()]
    assert stages.index("Tuning the encoder") < stages.index("Asking the tuned model")
    with pytest.raises(GeoVecError, match="holds a checkpoint already"):
        finetune(Ground(lots, None, None), request, time.monotonic())


def test_a_full_disk_is_named_and_the_next_try_works(tmp_path, lots, tiny_start, by_steps):
    by_steps(2)
    ground, request = Ground(lots, None, None), Request(tmp_path / "out", tiny_start)
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (200_000, limits[1]))
    try:
        with pytest.raises(GeoVecError, match="free some space"):
            finetune(ground, request, time.monotonic())
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert not (request.out / DESCRIPTION).exists()
    finetune(ground, request, time.monotonic())
    assert read_description(request.out).model == read_description(tiny_start).model


def test_a_recipe_trains_qwen_on_the_layer_after_an_estimate(tmp_path, lots, tiny_start, tiny_recipe, capsys):
    recipe = tiny_recipe("paper", "qwen")
    finetune(Ground(lots, None, None), Request(tmp_path / "out", tiny_start, recipe=recipe), time.monotonic())
    assert "GB of memory" in capsys.readouterr().err
    trained = read_description(tmp_path / "out" / "trained")
    assert (trained.model.backbone, trained.training_regions[0]) == (recipe.model.backbone, "own")


def test_a_backbone_too_large_for_this_computer_is_refused_before_it_is_fetched(
    tmp_path, lots, tiny_recipe, tiny_backbones
):
    config = json.loads((tiny_backbones["qwen"] / "config.json").read_text())
    config["text_config"] |= {"hidden_size": 2**18, "intermediate_size": 2**20}
    (tmp_path / "config.json").write_text(json.dumps(config))
    recipe = tiny_recipe("paper", "qwen")
    recipe = recipe.model_copy(update={"model": recipe.model.model_copy(update={"backbone": str(tmp_path)})})
    with pytest.raises(GeoVecError, match="use a larger GPU"):
        finetune(Ground(lots, None, None), Request(tmp_path / "out", recipe=recipe), time.monotonic())


def test_a_recipe_that_would_fill_the_disk_is_refused(tmp_path, lots, tiny_recipe):
    recipe = tiny_recipe("paper", "qwen")
    recipe = recipe.model_copy(update={"data": recipe.data.model_copy(update={"scenes_per_training_region": 10**10})})
    with pytest.raises(GeoVecError, match=r"1600000\.0 GB of disk.*another disk"):
        finetune(Ground(lots, None, None), Request(tmp_path / "out", recipe=recipe), time.monotonic())
    assert not (tmp_path / "out").exists()


def test_the_held_out_part_shares_no_parcel_with_training(tmp_path, lots, tiny_recipe):
    Ground(lots, None, None).write(tmp_path, tiny_recipe().data.model_copy(update={"rotate": False}), seed=0)
    own, held_out = (
        {parcel.wkb for example in map(part.__getitem__, range(len(part))) for parcel in example.scene.parcels}
        for part in (Dataset(tmp_path, "train"), Dataset(tmp_path, "validation"))
    )
    assert len(held_out) > 10
    assert not own & held_out


def test_a_folder_of_other_files_is_left_alone(tmp_path, lots):
    (tmp_path / "work").mkdir()
    with pytest.raises(GeoVecError, match="holds other files"):
        finetune(Ground(lots, None, None), Request(tmp_path), time.monotonic())


@pytest.mark.filterwarnings("ignore:'crs' was not provided")
@pytest.mark.parametrize(("options", "cause"), [({"count": 50}, "too few parcels"), ({"crs": None}, "CRS")])
def test_an_unusable_layer_is_named_on_the_last_line(tmp_path, options, cause):
    command = [sys.executable, "-m", "geovec_train", "finetune", write_lots(tmp_path / "lots.gpkg", **options)]
    done = subprocess.run([*command, "--out", tmp_path / "out"], capture_output=True, text=True, check=False)
    assert done.returncode == 1
    assert cause in done.stderr.splitlines()[-1]
    assert not (tmp_path / "out").exists()
