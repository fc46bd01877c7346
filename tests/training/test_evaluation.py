"""The scores, on answers whose rightness the test decides."""

from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
import torch

from geovec.model.encoder.marker_detector import ANY_MARKER, COLOURED_MARKERS, COLOURS, FILLS
from geovec.model.generation import Utterance
from geovec_train.data.drawings import true_looks
from geovec_train.data.hard_cases import is_hard
from geovec_train.data.tasks import FAMILIES, picture_case
from geovec_train.evaluation import consistency, controls
from geovec_train.evaluation.answering import examine_all, outcomes_of
from geovec_train.evaluation.grounding import grounding
from geovec_train.evaluation.plan import plan_questions
from geovec_train.evaluation.scores import calibration, score


@pytest.fixture(scope="module")
def scenes(pictured, tiny_recipe):
    return pictured(tiny_recipe(), count=24)


@pytest.fixture(scope="module")
def examined(scenes):
    return examine_all(scenes, plan_questions(scenes, "test", 12, spare=12))


def saying(outcomes, answer, confidence=1.0):
    return [replace(o, said=Utterance(answer(o), confidence, confidence)) for o in outcomes]


def truth(outcome):
    return outcome.case.answer_text


def test_each_family_gets_its_questions_and_the_hard_ones_are_hard(examined):
    outcomes = outcomes_of(examined, about_picture=False)
    assert all(o.planned.hard == is_hard(o.example, o.case) and not o.case.ambiguous for o in outcomes)
    for hard, wanted in ((False, 8), (True, 4)):
        counts = Counter(o.case.family for o in outcomes if o.planned.hard == hard)
        assert all(wanted <= counts[family] <= wanted + 1 for family in FAMILIES)


def test_reciprocal_questions_have_the_answers_that_the_geometry_gives(examined):
    twins = [o for o in outcomes_of(examined) if o.planned.reverses_last]
    assert {o.case.family for o in twins} == set(consistency.RECIPROCAL_FAMILIES)
    for outcome in twins:
        case, labels = outcome.case, outcome.example.labels
        if case.family == "direction":
            assert (
                abs((np.degrees(np.arctan2(*case.displacement)) - labels.bearing[case.roles] + 180) % 360 - 180) < 0.01
            )
        elif case.family == "parcel_topology":
            assert labels.nesting[case.roles] == case.nesting
            said = {"relation": ["inside", "outside", "contains"], "is_inside": ["yes", "no", "no"]}
            assert said.get(case.kind, ["no", "no", "yes"])[case.nesting] == case.answer


def test_consistency_does_not_ask_that_answers_be_right(examined):
    outcomes = outcomes_of(examined, about_picture=False)
    assert consistency.reciprocal_consistency(saying(outcomes, truth))["mean"] == 1
    assert consistency.reciprocal_consistency(saying(outcomes, lambda _: "north"))["family"]["direction"] == 0

    def first_named(outcome):
        return chr(65 + (*outcome.case.candidates, 0)[0])

    assert consistency.order_reversal(saying(outcomes, first_named)) == {"order inconsistent": 1}
    assert consistency.order_reversal(saying(outcomes, lambda _: "Z")) == {"both wrong": 1}


def test_an_interval_is_wider_when_the_errors_share_a_scene(examined):
    outcomes = outcomes_of(examined)
    worst = max(examined, key=lambda scene: len(scene.outcomes))
    spread = {id(o) for o in outcomes[:: len(outcomes) // len(worst.outcomes)][: len(worst.outcomes)]}
    together = score(saying(outcomes, lambda o: "?" if o.example is worst.example else truth(o)))
    apart = score(saying(outcomes, lambda o: "?" if id(o) in spread else truth(o)))
    assert together["accuracy"] == apart["accuracy"] < 1
    assert together["interval"][0] < apart["interval"][0] < apart["accuracy"] < apart["interval"][1]


def test_calibration_error_is_the_gap_between_confidence_and_accuracy(examined):
    outcomes = outcomes_of(examined)[:10]
    half_right = saying(outcomes[:5], truth, 0.85) + saying(outcomes[5:], lambda _: "?", 0.85)
    assert calibration(half_right, lambda o: o.said.confidence)["error"] == pytest.approx(0.35)


def test_visual_support_is_the_f1_of_the_footprints(examined):
    exact = [replace(scene, association=scene.footprints.float() - 0.5) for scene in examined]
    assert grounding(exact)["visual_support_f1"] == 1
    assert grounding([replace(scene, association=-scene.association) for scene in exact])["visual_support_f1"] == 0


def test_the_truth_about_a_picture(four_lots):
    red, blue = COLOURS.index("red"), COLOURS.index("blue")
    a, _, _, e, x0, y0 = four_lots.window.world_to_image
    in_a, in_the_hole, on_an_edge = (np.array([a * x + x0, e * y + y0]) for x, y in ((5, 5), (50, 15), (50.1, 70)))
    fills = np.array([red, blue, red, 9, blue])
    looks = true_looks(
        four_lots, four_lots.parcels, fills, np.array([in_a, in_the_hole, on_an_edge]), np.array([red, blue, 2])
    )
    asked = (COLOURED_MARKERS + red, COLOURED_MARKERS + blue, FILLS + red, FILLS + blue)
    assert [picture_case(looks, look).answer_text for look in asked] == ["A", "none", "several", "B"]
    assert [look for look in range(looks.shape[1]) if picture_case(looks, look).ambiguous] == [
        ANY_MARKER,
        COLOURED_MARKERS + 2,
    ]


def test_each_intervention_removes_its_own_cue_and_keeps_the_rest(scenes):
    tokens = next(scenes[n][1].tokens for n in range(len(scenes)) if scenes[n][1].lettered > 2)
    unplaced, collapsed, flat = (intervene(tokens) for intervene in controls.INTERVENTIONS.values())
    torch.testing.assert_close(unplaced.end - unplaced.start, tokens.end - tokens.start)
    assert not unplaced.centre.any()
    assert (collapsed.start - tokens.centre[tokens.owner]).norm(dim=-1).max() < 0.002
    assert torch.equal(collapsed.features[:, 1, :18], tokens.features[:, 1, :18])
    assert torch.equal(flat.start, tokens.start)
    assert not flat.features[:, 0, 4].any()
