import time

import pytest
import torch
from torch import nn

from geovec.errors import GeoVecError
from geovec_train import loop
from geovec_train.loop import Stage, Trainer
from geovec_train.recipe import Schedule

SCHEDULE = Schedule(steps=8, batch=2, rate=0.1)


def train(folder, killed_after=None):
    trainer, draws = Trainer(folder, 0, SCHEDULE), []
    model = nn.Sequential(nn.Linear(3, 3), nn.Dropout(0.5), nn.Linear(3, 1)).to(trainer.device)

    def losses(rng):
        if len(draws) == killed_after:
            raise KeyboardInterrupt
        draws.append(torch.tensor(rng.normal(size=3), dtype=torch.float32, device=trainer.device))
        return {"error": (model(draws[-1]) - draws[-1].sum()).square().sum()}

    trainer.run(Stage("toy", SCHEDULE, model, losses, model.parameters()))
    return model.state_dict(), len(draws)


def test_a_killed_run_resumes_to_the_same_weights(tmp_path, monkeypatch):
    monkeypatch.setattr(loop, "SECONDS_BETWEEN_SAVES", 0)
    whole, _ = train(tmp_path / "whole")
    with pytest.raises(KeyboardInterrupt):
        train(tmp_path / "killed", killed_after=11)
    for draws_left in (6, 0):
        resumed, draws = train(tmp_path / "killed")
        torch.testing.assert_close(resumed, whole, atol=0, rtol=0)
        assert draws == draws_left
    assert list((tmp_path / "killed" / "logs" / "toy").glob("events.out.tfevents.*"))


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
