import time

import psutil
import pytest
import torch
from torch import nn

from geovec.errors import GeoVecError
from geovec_train import loop
from geovec_train.loop import Stage, Trainer
from geovec_train.optimizers import Optimizers
from geovec_train.recipe import Schedule

SCHEDULE = Schedule(steps=8, batch=2, rate=0.1)


def train(folder, killed_after=None, schedule=SCHEDULE, on_save=lambda _steps: None):
    trainer, draws = Trainer(folder, 0, schedule), []
    model = nn.Sequential(nn.Linear(3, 16), nn.Linear(16, 16), nn.Dropout(0.5), nn.Linear(16, 1)).to(trainer.device)

    def losses(rng):
        if len(draws) == killed_after:
            raise KeyboardInterrupt
        draws.append(torch.tensor(rng.normal(size=3), dtype=torch.float32, device=trainer.device))
        return {"error": (model(draws[-1]) - draws[-1].sum()).square().sum()}

    trainer.run(Stage("toy", schedule, model, losses, model.parameters(), on_save=on_save))
    return model.state_dict(), len(draws)


@pytest.mark.parametrize("muon", [False, True])
def test_a_killed_run_resumes_to_the_same_weights(tmp_path, monkeypatch, muon):
    schedule = SCHEDULE.model_copy(update={"muon": muon})
    monkeypatch.setattr(loop, "SECONDS_BETWEEN_SAVES", 0)
    whole, _ = train(tmp_path / "whole", schedule=schedule)
    with pytest.raises(KeyboardInterrupt):
        train(tmp_path / "killed", killed_after=11, schedule=schedule)
    for draws_left in (6, 0):
        resumed, draws = train(tmp_path / "killed", schedule=schedule)
        torch.testing.assert_close(resumed, whole, atol=0, rtol=0)
        assert draws == draws_left
    assert list((tmp_path / "killed" / "logs" / "toy").glob("events.out.tfevents.*"))


def test_no_file_is_mapped_when_it_is_replaced_or_left_open_as_windows_forbids(tmp_path, monkeypatch):
    monkeypatch.setattr(loop, "SECONDS_BETWEEN_SAVES", 0)
    with pytest.raises(KeyboardInterrupt):
        train(tmp_path, killed_after=11)
    mapped, process = [], psutil.Process()
    held_before = set(process.open_files())
    train(tmp_path, on_save=lambda _steps: mapped.extend(region.path for region in process.memory_maps()))
    assert mapped
    assert not [path for path in mapped if str(tmp_path) in path]
    assert not [file for file in set(process.open_files()) - held_before if str(tmp_path) in file.path]


def test_muon_takes_only_the_hidden_matrices():
    model = nn.ModuleDict({"words": nn.Embedding(20, 20), "hidden": nn.Linear(20, 20), "thin": nn.Linear(20, 2)})
    model["slow"] = nn.Linear(20, 20)
    slow = [*model["slow"].parameters()]
    trained = [parameter for parameter in model.parameters() if parameter not in set(slow)]
    optimizers = Optimizers(model, trained, slow, SCHEDULE.model_copy(update={"muon": True}))
    sum(parameter.square().sum() for parameter in model.parameters()).backward()
    optimizers.step(1)
    by_muon = [name for name, each in model.named_parameters() if "momentum_buffer" in optimizers.state(each)]
    assert by_muon == ["hidden.weight"]


def test_a_stage_ends_when_its_minutes_are_spent(tmp_path, monkeypatch):
    seconds, model = [0], nn.Linear(1, 1)
    monkeypatch.setattr(time, "monotonic", lambda: seconds[0])

    def losses(_):
        seconds[0] += 10
        return {"error": model(torch.ones(1)).sum()}

    def prepare():
        seconds[0] += 60

    stage = Stage(
        "toy", Schedule(steps=99, batch=1, rate=0.1, minutes=2), model, losses, [*model.parameters()], (), prepare
    )
    assert [Trainer(tmp_path, 0).run(stage) for _ in range(2)] == [6, 6]
    assert seconds == [120]


def test_a_folder_is_not_resumed_under_other_settings(tmp_path):
    train(tmp_path)
    with pytest.raises(GeoVecError, match="other settings"):
        Trainer(tmp_path, 0, SCHEDULE.model_copy(update={"steps": 9}))
