"""Files that release 0.1.0 wrote for a tiny backbone, and the numbers that it read from them."""

from pathlib import Path

import pytest
import torch

from geovec.model import checkpoint
from geovec.model.inputs import Question
from geovec.server.messages import Report
from geovec_train.data.dataset import Dataset
from geovec_train.data.labels import label_scene

STORED = Path(__file__).parents[1] / "fixtures" / "v1"


def test_a_checkpoint_gives_the_logits_that_it_gave(inputs_for, monkeypatch):
    monkeypatch.setenv("GEOVEC_BACKBONE", str(STORED / "backbone"))
    monkeypatch.setattr(checkpoint, "best_dtype", lambda _: torch.float32)
    model = checkpoint.load_checkpoint(STORED / "checkpoint")
    scene = model.encode_scene(inputs_for(model))
    logits = model(scene, [Question("Which is closer to C, A or B?"), Question("Does D hold my click?", (0.1, 0.2))])
    of_letters = logits.logits[:, model.backbone.prompter.letter_ids[:4]].flatten().tolist()
    assert of_letters == pytest.approx([-0.2616, -0.3613, 0.3677, -0.1173, -0.0686, -0.3366, 0.4545, -0.2063], abs=2e-4)
    assert model.associate(scene)[1, :4].tolist() == pytest.approx([0.2672, 0.2682, 0.2584, 0.2461], abs=2e-4)


def test_a_dataset_opens_with_labels_that_still_hold():
    training = Dataset(STORED / "dataset", "train")
    examples = [training[index] for index in range(len(training))]
    assert [(each.region, each.scene.selected, len(each.scene.parcels)) for each in examples] == [
        ("ash", 4, 11),
        ("ash", 12, 16),
    ]
    for example in examples:
        for name, values in vars(label_scene(example.scene, example.points)).items():
            assert getattr(example.labels, name) == pytest.approx(values)
    assert [Dataset(training.folder, split).regions for split in ("validation", "test")] == [["birch"], ["cedar"]]


def test_a_fine_tuning_report_opens():
    report = Report.model_validate_json((STORED / "checkpoint" / "report.json").read_bytes())
    assert (report.kept, report.before["own"].questions, report.after["original"].questions) == ("tuned", 83, 91)
