"""The report's plots."""

from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from geovec_train.evaluation.scores import Scores


def draw_plots(report: Scores, folder: Path) -> None:
    for name, draw in (("accuracy", _accuracy), ("consistency", _consistency), ("states", _states)):
        figure = Figure((13, 3.8), layout="constrained")
        draw(report, *figure.subplots(1, 3))
        figure.savefig(folder / f"{name}.png", dpi=80)


def _accuracy(report: Scores, families: Axes, regions: Axes, confidence: Axes) -> None:
    _intervals(families, report["family"], "all", -0.12)
    _intervals(families, {name: report["hard"].get(name) for name in report["family"]}, "hard", 0.12)
    families.set_title("Accuracy by family")
    families.legend()
    _intervals(regions, report["region"], "", 0)
    regions.set_title("Accuracy by region")
    for name, label in (("uncalibrated", "probability"), ("calibration", "calibrated")):
        bins = report[name]["bins"]
        confidence.plot([each["confidence"] for each in bins], [each["accuracy"] for each in bins], "o-", label=label)
    confidence.axline((0, 0), (1, 1), color="grey", linestyle=":")
    confidence.set(title="Confidence", xlabel="stated", ylabel="share right")
    confidence.legend()


def _consistency(report: Scores, reversal: Axes, points: Axes, relations: Axes) -> None:
    bias = report["topology_bias"]
    _bars(reversal, {"": report["order_reversal"]}, "Proximity in both orders (Fig. 3c)")
    _bars(points, {"": bias["point_recall"]}, "Recall of points (Fig. 3d)")
    _bars(relations, {"true": bias["relation_true"], "said": bias["relation_said"]}, "Share of relations (Fig. 3d)")
    relations.legend()


def _states(report: Scores, layers: Axes, direction: Axes, proximity: Axes) -> None:
    readout = dict(report["layer_readout"])
    numbers = readout.pop("layers")
    for name, accuracies in readout.items():
        layers.plot(numbers, accuracies, "o-", label=name)
    layers.set(title="Vocabulary readout (Fig. 12a)", xlabel="input of layer", ylabel="first token right")
    layers.legend()
    for axes, name, labels in (
        (direction, "direction", {"xlabel": "angle between two bearings", "ylabel": "distance between states"}),
        (proximity, "proximity", {"xlabel": "the first candidate's advantage", "ylabel": "leaning to its letter"}),
    ):
        if trend := report[f"{name}_structure"]:
            axes.plot(trend["x"], trend["y"], "o-")
            axes.set(title=f"{name.capitalize()} (Fig. 12), Spearman {trend['spearman']}", **labels)


def _intervals(axes: Axes, scores: Scores, label: str, offset: float) -> None:
    rows = [
        (row + offset, s["accuracy"], *s["interval"]) for row, s in enumerate(scores.values()) if s and s["interval"]
    ]
    place, accuracy, low, high = np.reshape(rows, (-1, 4)).T
    axes.errorbar(accuracy, place, xerr=np.abs([accuracy - low, high - accuracy]), fmt="o", label=label)
    axes.set_yticks(range(len(scores)), [name.replace("_", " ") for name in scores])


def _bars(axes: Axes, series: dict[str, Scores], title: str) -> None:
    width = 0.8 / len(series)
    for number, (label, shares) in enumerate(series.items()):
        places = np.arange(len(shares)) + (number + 0.5) * width - 0.4
        axes.bar_label(axes.bar(places, [share or 0 for share in shares.values()], width, label=label))
        axes.set_xticks(range(len(shares)), list(shares))
    axes.set(title=title, ylim=(0, 1.1))
