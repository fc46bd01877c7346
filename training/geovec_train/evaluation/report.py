"""The evaluation as files: `report.json`, and `report.md` with its plots."""

import json
from pathlib import Path

from geovec_train.evaluation.plots import draw_plots
from geovec_train.evaluation.scores import Scores
from geovec_train.evaluation.tables import markdown_table


def write_report(report: Scores, folder: Path) -> None:
    (folder / "report.json").write_text(json.dumps(report, indent=1) + "\n", encoding="utf-8")
    draw_plots(report, folder)
    (folder / "report.md").write_text("\n\n".join(_sections(report)) + "\n", encoding="utf-8")


def _sections(report: Scores) -> list[str]:
    def with_families(groups: Scores) -> Scores:
        return {
            name: {**_pick(each, "questions", "accuracy", "interval"), **each["family"]}
            for name, each in groups.items()
        }

    hard = {
        name: {"hard questions": s["questions"], "hard accuracy": s["accuracy"]} for name, s in report["hard"].items()
    }
    families = {
        name: scores | hard.get(name, {}) | {"left out as ambiguous": report["left_out_as_ambiguous"].get(name)}
        for name, scores in report["family"].items()
    }
    grounding = {"all scenes": report["grounding"]} | {name: c["grounding"] for name, c in report["controls"].items()}
    grounding = {
        name: {key: value["accuracy"] if isinstance(value, dict) else value for key, value in each.items()}
        for name, each in grounding.items()
    }
    reciprocal, text = report["reciprocal_consistency"], report["text_ability"]
    confidence = {
        name: _pick(report[name], "error", "when_right", "when_wrong") for name in ("calibration", "uncalibrated")
    }
    return [
        f"# Generated answers on {report['scenes']} {report['split']} scenes",
        "Intervals are of 95%. The regions and the wordings were not trained on. This is not the paper's test set.",
        markdown_table("family", families | {"all": report["overall"]}),
        "![Accuracy by family and region, and confidence](accuracy.png)",
        "## Regions (C.1) and subsets",
        markdown_table("region", with_families(report["region"])),
        markdown_table("subset", with_families(report["subset"])),
        "## Confidence",
        markdown_table("", confidence),
        "## Consistency (Fig. 3)",
        markdown_table("", {"reciprocal consistency": _pick(reciprocal, "pairs", "mean") | reciprocal["family"]}),
        markdown_table("", {"direction and displacement": report["displacement"]}),
        "![Order reversal, and bias in topology](consistency.png)",
        "## Controls and interventions (Table 10)",
        markdown_table("condition", with_families(report["controls"])),
        "## Grounding (Fig. 4)",
        markdown_table("condition", grounding),
        "## Inner states (Figs. 5 and 12, C.3)",
        markdown_table("readout", report["readouts"]),
        "![The layer readout, and the structure of the last states](states.png)",
        "## Input tokens (D.1) and text ability (D.2)",
        markdown_table("", {"mean tokens a question": report["input_tokens"]}),
        markdown_table("", _pick(text, "loss", "next_token_accuracy")),
        f"The change in loss, over {text['tokens']} tokens of Python's manual, lies in {text['loss_change_interval']}.",
    ]


def _pick(scores: Scores, *keys: str) -> Scores:
    return {key: scores[key] for key in keys}
