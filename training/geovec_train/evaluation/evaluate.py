"""`geovec-train evaluate`: every score and analysis, as one dictionary."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from geovec.model.vlm import GeoVecVLM
from geovec_train.baselines.geojson import serialise
from geovec_train.data.dataset import Dataset
from geovec_train.data.pictures import PicturedScenes, paint_varied
from geovec_train.evaluation import consistency, states
from geovec_train.evaluation.answering import Examined, Outcome, each_scene, examine_all, involved, outcomes_of
from geovec_train.evaluation.controls import under_controls
from geovec_train.evaluation.grounding import grounding
from geovec_train.evaluation.plan import plan_questions
from geovec_train.evaluation.scores import Scores, by_family, calibration, mean, score, summary
from geovec_train.evaluation.text_ability import text_ability

FAR_APART = 1000.0  # m
AREA_RATIO = 1000.0


def evaluate(model: GeoVecVLM, dataset: Dataset, scene_count: int, per_family: int, controlled: int) -> Scores:
    """The first `controlled` scenes are asked again under each control, and give the layer readout."""
    scenes = PicturedScenes(dataset, dataset.sample(2 * scene_count), model, paint_varied)
    plan = plan_questions(scenes, dataset.split, per_family, spare=max(0, len(scenes) - scene_count))
    examined = examine_all(scenes, plan)
    sample = examined[: sum(map(bool, plan[:controlled]))]
    controls: dict[str, list[Examined]] = defaultdict(list, {"whole model": sample})
    for each in each_scene(scenes, plan[:controlled], "Asking again under each control"):
        for name, result in under_controls(model, *each).items():
            controls[name].append(result)

    outcomes, everything = outcomes_of(examined, about_picture=False), outcomes_of(examined)
    return {
        "split": dataset.split,
        "scenes": len(examined),
        "left_out_as_ambiguous": dataset.manifest.ambiguous_shares(dataset.split),
        **_accuracy(outcomes),
        "calibration": calibration(everything, lambda outcome: outcome.said.confidence),
        "uncalibrated": calibration(everything, lambda outcome: outcome.said.probability),
        "reciprocal_consistency": consistency.reciprocal_consistency(outcomes),
        "displacement": consistency.displacement(outcomes),
        "order_reversal": consistency.order_reversal(outcomes),
        "topology_bias": consistency.topology_bias(outcomes),
        "grounding": grounding(examined),
        "controls": {
            name: summary(outcomes_of(results, about_picture=False)) | {"grounding": grounding(results)}
            for name, results in controls.items()
        },
        "readouts": states.readouts(examined),
        "layer_readout": states.layer_readout(model, outcomes_of(sample, about_picture=False)),
        "direction_structure": states.direction_structure(outcomes),
        "proximity_structure": states.proximity_structure(model, outcomes),
        "input_tokens": _input_tokens(model, examined),
        "text_ability": text_ability(model.backbone),
        "wrong": [
            {"question": o.planned.asked.question.text, "answer": o.case.answer_text, **vars(o.said)}
            for o in everything
            if not o.right
        ],
    }


def _accuracy(outcomes: Sequence[Outcome]) -> Scores:
    def widest_gap(outcome: Outcome) -> float:
        return outcome.example.labels.gap[np.ix_(involved(outcome), involved(outcome))].max()

    def area_ratio(outcome: Outcome) -> float:
        areas = outcome.example.labels.area[involved(outcome)]
        return areas.max() / areas.min()

    families, regions = by_family(outcomes), sorted({outcome.example.region for outcome in outcomes})
    return {
        "overall": score(outcomes),
        "mean_of_families": mean(each["accuracy"] for each in families.values()),
        "family": families,
        "hard": by_family([o for o in outcomes if o.planned.hard]),
        "region": {name: summary([o for o in outcomes if o.example.region == name]) for name in regions},
        "subset": {
            "1 to 8 selected": summary([o for o in outcomes if o.example.scene.selected <= 8]),
            "9 to 16 selected": summary([o for o in outcomes if o.example.scene.selected > 8]),
            "a gap over 1 km": summary([o for o in outcomes if widest_gap(o) > FAR_APART]),
            "an area ratio over 1,000": summary([o for o in outcomes if area_ratio(o) > AREA_RATIO]),
        },
    }


def _input_tokens(model: GeoVecVLM, examined: Sequence[Examined]) -> Scores:
    """D.1: the mean whole input of one question, and what it would be with the same polygons as GeoJSON."""
    tokenizer, encoder = model.backbone.prompter.tokenizer, model.config.encoder
    written = (serialise(each.example.scene, encoder) for each in examined)
    as_text = [
        each.input_tokens - each.geometry_tokens + len(tokenizer.encode(text, add_special_tokens=False, verbose=False))
        for each, text in zip(examined, written, strict=True)
    ]
    return {"geovec": mean(each.input_tokens for each in examined), "geojson": mean(as_text)}
