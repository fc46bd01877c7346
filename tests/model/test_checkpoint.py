import json
import os
import subprocess
import sys

import pytest
import torch
from torch.testing import assert_close
from transformers import PreTrainedModel

from geovec.errors import GeoVecError
from geovec.model import checkpoint
from geovec.model.checkpoint import Description, load_checkpoint, save_checkpoint
from geovec.model.download import backbone_checksum, fetch_backbone
from geovec.model.inputs import Question


@pytest.fixture
def saved(tmp_path, build_model):
    model = build_model()
    for parameter in model.backbone.lora_parameters().values():
        torch.nn.init.normal_(parameter, std=0.2)
    checksum = backbone_checksum(model.backbone.folder)
    description = Description(model=model.config, backbone_checksum=checksum, recipe={}, training_regions=[], scores={})
    save_checkpoint(model, description, tmp_path / "checkpoint")
    return model, description, tmp_path / "checkpoint"


@pytest.mark.parametrize(("dtype", "tolerance"), [(torch.float32, 0.01), (torch.bfloat16, 0.15)])
def test_a_checkpoint_gives_the_logits_it_was_saved_with(saved, inputs_for, monkeypatch, dtype, tolerance):
    model, _, folder = saved
    monkeypatch.setattr(checkpoint, "best_dtype", lambda _: dtype)
    question = [Question("Is A by the point?", (0.1, 0.1))]
    before, after = (each(inputs_for(each), question).logits.cpu() for each in (model, load_checkpoint(folder)))
    assert_close(after, before, atol=tolerance, rtol=0)


def test_a_checkpoint_is_never_overwritten(saved):
    with pytest.raises(GeoVecError, match="holds a checkpoint already"):
        save_checkpoint(*saved)


@pytest.mark.parametrize("name", ["weights.safetensors", "checkpoint.json"])
def test_a_file_cut_short_is_named(saved, name):
    path = saved[2] / name
    path.write_bytes(path.read_bytes()[:-50])
    with pytest.raises(GeoVecError, match="Cannot read the checkpoint"):
        load_checkpoint(saved[2])


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda stored: {"format_version": 2}, "update GeoVec"),
        (lambda stored: {"backbone_checksum": "0"}, "download it again"),
        (lambda stored: {"model": stored["model"] | {"width": 32}}, "Cannot read the checkpoint"),
    ],
)
def test_a_description_that_does_not_fit_is_refused(saved, change, message):
    path = saved[2] / "checkpoint.json"
    stored = json.loads(path.read_text())
    path.write_text(json.dumps(stored | change(stored)))
    with pytest.raises(GeoVecError, match=message):
        load_checkpoint(saved[2])


def test_a_backbone_comes_from_the_folder_that_the_user_names(tiny_backbones, tmp_path, monkeypatch):
    monkeypatch.setenv("GEOVEC_BACKBONE", str(tiny_backbones["smol"]))
    assert fetch_backbone() == tiny_backbones["smol"]
    monkeypatch.setenv("GEOVEC_BACKBONE", str(tmp_path))
    with pytest.raises(GeoVecError, match="no complete model"):
        fetch_backbone()


def test_a_backbone_that_cannot_be_downloaded_names_the_remedy(tmp_path):
    # The hub's client reads its settings on import, hence a new process.
    offline = os.environ | {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(tmp_path)}
    script = "from geovec.model.download import fetch_backbone; fetch_backbone()"
    done = subprocess.run([sys.executable, "-c", script], env=offline, capture_output=True, text=True, check=False)
    assert "could not be downloaded" in done.stderr.splitlines()[-1]
    assert "GEOVEC_BACKBONE" in done.stderr.splitlines()[-1]


def test_the_backbone_is_never_let_fetch_kernels(build_model, monkeypatch):
    asked = []
    monkeypatch.setattr(PreTrainedModel, "set_use_kernels", lambda _model, wanted, *_, **__: asked.append(wanted))
    build_model().train()
    assert asked == [False]
