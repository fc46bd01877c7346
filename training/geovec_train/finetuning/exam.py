"""The questions that a model is asked before and after tuning, and which of the two models is kept."""

import time
from collections.abc import Callable
from itertools import product
from pathlib import Path

import torch

from geovec.model.vlm import GeoVecVLM
from geovec_train.data.dataset import Dataset
from geovec_train.data.pictures import PicturedScenes, paint_varied
from geovec_train.evaluation.answering import Examined, examine, outcomes_of
from geovec_train.evaluation.plan import plan_questions
from geovec_train.evaluation.scores import Scores, mean, summary
from geovec_train.pretraining.readers import encode_example, reader_losses

QUESTIONS = 3  # of each family, for each scene
WHAT_CHANGES = "Tuning changes only the model's own answers. Measured answers cannot change."


class Exam:
    """The first sitting goes through as many scenes as its time allows, and later ones through the same."""

    def __init__(self, data: Path, seconds: float, tick: Callable[[], None]) -> None:
        self.parts = {"own": Dataset(data, "validation"), "original": Dataset(data, "test")}
        self.seconds, self.tick = seconds, tick
        self.turns = list(product(range(len(self.parts["own"])), self.parts))

    def sit(self, model: GeoVecVLM) -> dict[str, Scores]:
        deadline = time.monotonic() + self.seconds
        scenes = {
            name: PicturedScenes(part, range(len(part)), model, paint_varied) for name, part in self.parts.items()
        }
        plans = {name: plan_questions(each, "validation", QUESTIONS * len(each)) for name, each in scenes.items()}
        examined: dict[str, list[Examined]] = {name: [] for name in scenes}
        for turn, (number, name) in enumerate(self.turns):
            if time.monotonic() > deadline and all(examined.values()):
                del self.turns[turn:]
                break
            if planned := plans[name][number]:
                examined[name].append(examine(model, *scenes[name][number][:2], planned))
            self.tick()
        self.seconds = float("inf")
        return {
            name: summary(outcomes_of(results)) | {"readers_loss": _readers_loss(model, self.parts[name])}
            for name, results in examined.items()
        }


def judge(before: dict[str, Scores], after: dict[str, Scores]) -> Scores:
    """The report. With the same accuracy, as a model near its ceiling often has, the readers' loss decides."""
    no_worse = all(after[part]["accuracy"] >= before[part]["accuracy"] for part in before)
    old, new = before["own"], after["own"]
    better = no_worse and (new["accuracy"], -new["readers_loss"]) > (old["accuracy"], -old["readers_loss"])
    changes = [
        f"from {before[part]['accuracy']:.1%} to {after[part]['accuracy']:.1%} on {ground} "
        f"({after[part]['questions']} questions)"
        for part, ground in (("own", "the held-out part of your layer"), ("original", "the original tasks"))
    ]
    gain = "answers better" if new["accuracy"] > old["accuracy"] else "reads your parcels' shapes more closely"
    verdict = (
        f"The tuned model {gain}, and is kept." if better else "Tuning gained nothing, so the starting model is kept."
    )
    return {
        "format_version": 1,
        "kept": "tuned" if better else "starting",
        "summary": f"Accuracy went {changes[0]}, and {changes[1]}. {verdict} {WHAT_CHANGES}",
        "before": before,
        "after": after,
    }


@torch.no_grad()
def _readers_loss(model: GeoVecVLM, dataset: Dataset) -> float | None:
    scenes = (encode_example(dataset[index], model.encoder, model.config.encoder) for index in range(len(dataset)))
    return mean(float(sum(reader_losses(model.readers, scene).values())) for scene in scenes)
