"""Training as a job. All but the last test use a stand-in for the trainer, which ends when and how they say."""

import json

import numpy as np
import psutil
import pytest
import shapely

from geovec.io.sources import read_layer
from geovec.server.limits import Limits
from geovec.server.models import Models

CATALOGUE = {"parcels": "lots", "layers": [{"name": "lots", "kind": "polygon"}]}
CORRECTION = {"question": "Which parcel is the whopper?", "means": "Which parcel is the largest?"}


def test_a_training_reports_its_progress_and_ends_as_a_checkpoint(analyst, trainer, storage):
    training = analyst.half_trained(minutes=3, name="../Old town")
    assert (training["state"], training["share"], training["seconds_left"]) == ("running", 0.9, 70)
    assert 250 <= len(training["losses"]) <= 500
    assert training["losses"][-1] == {"stage": "Tuning", "share": 0.5, "loss": 1 / 2000}
    assert trainer.run()["--minutes"] == "3"
    given = read_layer(trainer.given / "parcels.gpkg")
    assert (given.crs.to_epsg(), shapely.area(given.stored).tolist()) == (32632, [400, 600])
    assert analyst.is_answered()
    assert analyst.checkpoints() == []

    trainer.end()
    done = analyst.ended_training()
    assert (done["state"], done["share"]) == ("done", 1)
    assert analyst.checkpoints() == [done["checkpoint"]]
    assert done["checkpoint"]["name"] == "../Old town"
    assert done["checkpoint"]["report"]["after"]["own"]["accuracy"] == 0.5
    assert analyst.delete(f"trainings/{done['id']}").json() == done
    assert not list(storage.glob(".geovec-scratch/*"))


def test_cancelling_ends_the_process_and_keeps_nothing(analyst, trainer, storage):
    training = analyst.half_trained()
    assert analyst.delete(f"trainings/{training['id']}").json()["state"] == "cancelled"
    assert not psutil.pid_exists(trainer.run()["pid"])
    assert not [path for path in storage.rglob("*") if path.is_file()]
    at_once = analyst.start_training().json()
    assert analyst.delete(f"trainings/{at_once['id']}").json()["state"] == "cancelled"
    assert analyst.half_trained()["state"] == "running"


@pytest.mark.parametrize(
    ("ending", "error"),
    [("refusing", "parcels.gpkg has too few polygons; give 200."), ("killed", "Training was stopped, perhaps for")],
)
def test_a_failed_training_says_why_and_the_next_works(analyst, trainer, ending, error):
    trainer.end(ending)
    analyst.start_training()
    failed = analyst.ended_training()
    assert (failed["state"], analyst.checkpoints()) == ("failed", [])
    assert failed["error"].startswith(error)
    trainer.end()
    analyst.start_training()
    assert analyst.ended_training()["state"] == "done"


def test_one_trains_at_a_time_and_only_its_analyst_sees_it(analyst, colleague, trainer):
    path = f"trainings/{analyst.half_trained()['id']}"
    for client in (analyst, colleague):
        refusal = client.start_training()
        assert (refusal.status_code, "in about 2 min" in refusal.json()["detail"]) == (409, True)
    assert colleague.get("trainings").json() == {"trainings": []}
    assert colleague.get(path).status_code == colleague.delete(path).status_code == 404
    assert analyst.get(path).json()["state"] == "running"


def test_the_trainer_gets_the_corrections_and_its_own_copy_of_the_start(analyst, trainer):
    trainer.end()
    analyst.start_training()
    first = analyst.ended_training()["checkpoint"]["id"]
    analyst.half_trained(checkpoint=first, corrections=[CORRECTION], catalogue=CATALOGUE)
    assert trainer.run()["--checkpoint"].endswith("start")
    assert (trainer.given / "start" / "checkpoint.json").exists()
    line = json.loads((trainer.given / "examples.jsonl").read_text())
    assert (line["means"], line["catalogue"]["layers"][0]["name"]) == (CORRECTION["means"], "lots")


def test_the_limit_on_checkpoints_is_met_before_training(analyst, trainer, limits):
    for _ in range(limits.checkpoints):
        trainer.end()
        analyst.start_training()
        analyst.ended_training()
    assert "delete one first" in analyst.start_training().json()["detail"]


@pytest.mark.parametrize(
    ("request_", "cause"),
    [
        ({"minutes": 241}, "240"),
        ({"checkpoint": "../second"}, "no such checkpoint"),
        ({"corrections": [CORRECTION]}, "need the catalogue"),
        ({"corrections": [CORRECTION] * 201, "catalogue": CATALOGUE}, "at most 200"),
        ({"corrections": [CORRECTION | {"data": "parcels.gpkg"}], "catalogue": CATALOGUE}, "not permitted"),
    ],
)
def test_a_training_that_cannot_be_is_refused_at_once(analyst, trainer, request_, cause):
    assert cause in analyst.start_training(**request_).json()["detail"]
    assert analyst.get("trainings").json() == {"trainings": []}


def test_a_layer_of_points_is_refused(analyst, trainer):
    layer = analyst.layer([shapely.Point(500_000, 5e6)])
    assert "no polygons" in analyst.start_training(layer=layer).json()["detail"]


class TestWithTheRealTrainer:
    @pytest.fixture
    def models(self, tiny_checkpoints):
        return Models(tiny_checkpoints[0])

    @pytest.fixture
    def limits(self):
        return Limits()

    def test_a_layer_becomes_a_checkpoint_that_answers(self, analyst):
        ground = shapely.box(500_000, 5e6, 500_600, 5e6 + 600)
        centres = np.random.default_rng(0).uniform(ground.bounds[:2], ground.bounds[2:], (400, 2))
        lots = shapely.intersection(shapely.get_parts(shapely.voronoi_polygons(shapely.multipoints(centres))), ground)
        teaching = {"corrections": [CORRECTION], "catalogue": CATALOGUE}
        analyst.start_training(layer=analyst.layer(lots), minutes=1, **teaching).raise_for_status()
        done = analyst.ended_training()
        assert (done["state"], done["error"]) == ("done", None)
        assert done["losses"]
        assert done["checkpoint"]["has_reader"]
        assert done["checkpoint"]["report"]["after"]["own"]["questions"] > 0
        assert analyst.finished(analyst.start_job(checkpoint=done["checkpoint"]["id"]).json()["id"])["model"]
        assert analyst.import_zip(analyst.get(f"checkpoints/{done['checkpoint']['id']}").content).is_success
