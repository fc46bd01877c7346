"""Scores of tying the picture to the polygons (paper Fig. 4 and B.2)."""

from collections.abc import Sequence

import numpy as np
from torch import Tensor

from geovec_train.evaluation.answering import Examined, outcomes_of
from geovec_train.evaluation.scores import Scores, by_family, mean


def grounding(examined: Sequence[Examined]) -> Scores:
    """A marker in no lettered parcel is the paper's `outside`, and is answered "none"."""
    outcomes = outcomes_of(examined, about_picture=True)
    markers = [o for o in outcomes if o.case.family == "marker" and o.case.answer != "several"]
    targets = [
        _f1(scene.association[o.case.answer], scene.footprints[o.case.answer])
        for scene in examined
        for o in scene.outcomes
        if o.case.family == "marker" and isinstance(o.case.answer, int)
    ]
    return {
        **by_family(outcomes),
        "object_top_1": mean(o.top_object == o.case.answer_text for o in markers),
        "share_outside": mean(o.case.answer == "none" for o in markers),
        "visual_support_f1": mean(_f1(scene.association, scene.footprints) for scene in examined),
        "visual_support_f1_of_eq_4": mean(_f1(scene.backbone_association, scene.footprints) for scene in examined),
        "target_region_f1_median": round(float(np.median(targets)), 3) if targets else None,
    }


def _f1(logits: Tensor, truth: Tensor) -> float:
    said = logits > 0
    return float(2 * (said & truth).sum() / (said.sum() + truth.sum()).clamp(min=1))
