import pytest
import torch

from geovec.errors import GeoVecError
from geovec.geometry.render import Style, render_scene
from geovec.model.answerer import MAX_FREE_TOKENS, SETTING, Answerer, interpret
from geovec.model.calibration import Calibration
from geovec.model.generation import Utterance
from geovec.model.inputs import Question


@pytest.mark.parametrize(
    ("text", "value", "parcel"),
    [("B", None, 1), ("Yes.", True, None), ("no", False, None), ("Northeast", "northeast", None), ("E", "e", None)],
)
def test_generated_text_is_read_as_a_value_or_a_selected_parcel(text, value, parcel):
    generated = interpret(Utterance(text, 0.9, 0.5), selected=4)
    assert (generated.value, generated.parcel) == (value, parcel)


def test_a_follow_up_reuses_the_scene_but_a_new_picture_does_not(build_model, four_lots):
    model, passes = build_model(), []
    model.encoder.register_forward_hook(lambda *_: passes.append(1))
    answerer, image = Answerer(model), render_scene(four_lots.window, four_lots.parcels)
    answerer.answer(four_lots, image, "Which is biggest?", None)
    answerer.answer(four_lots, image.copy(), "Does A hold my click?", (5.0, 5.0))
    assert len(passes) == 1
    answerer.answer(four_lots, render_scene(four_lots.window, four_lots.parcels, Style((0, 0, 0))), "Biggest?", None)
    assert len(passes) == 2


def test_calibration_brings_confidence_to_the_share_that_is_right():
    calibration, probabilities = Calibration(), torch.tensor([0.9999] * 400 + [0.99] * 400)
    calibration.fit(probabilities, torch.arange(800) % 400 >= torch.tensor([40] * 400 + [200] * 400))
    assert calibration(torch.tensor([0.9999, 0.99])).tolist() == pytest.approx([0.9, 0.5], abs=0.02)


def test_a_run_of_right_answers_does_not_make_a_doubtful_one_confident():
    calibration = Calibration()
    calibration.fit(torch.linspace(0.99, 0.9999, 400), torch.ones(400, dtype=torch.bool))
    assert calibration(torch.tensor([0.3])).item() == pytest.approx(0.3)


@pytest.mark.parametrize("recipe", [{}, {"family": "qwen", "encoder_skip": False, "picture_reader": False}])
def test_overlays_and_free_text_leave_the_answer_as_it_was(build_model, four_lots, recipe):
    answerer = Answerer(build_model(**recipe).requires_grad_(False))
    asked = four_lots, render_scene(four_lots.window, four_lots.parcels), "The blue one", None
    before, overlays = answerer.answer(*asked), answerer.overlays(*asked, parcel=1)
    assert (overlays.association.shape, overlays.attribution.shape) == ((4, 4), (32, 32))
    assert (overlays.attribution.min(), overlays.attribution.max()) == (0, 1)
    answerer.describe(*asked[:3])
    assert answerer.answer(*asked) == before


def test_a_description_is_the_backbones_own_text_with_nothing_fused(build_model, inputs_for, four_lots):
    model, said = build_model(fusion_gate=0.0), []
    inputs, words = inputs_for(model), f"{SETTING} Describe its colours and shapes. What is here?"
    for _ in range(MAX_FREE_TOKENS):
        if model.backbone.prompter.end not in said:
            said.append(int(model(inputs, [Question(words, answer=tuple(said))]).logits[-1].argmax()))
    expected = model.backbone.prompter.decode(said)
    model.fusion.gates.data.fill_(1)
    described = Answerer(model).describe(four_lots, render_scene(four_lots.window, four_lots.parcels), "What is here?")
    assert described == (expected[: expected.rfind(".") + 1] or expected) != ""


def test_typed_control_tokens_stay_text_and_a_long_question_is_refused(build_model):
    prompter = build_model().backbone.prompter
    assert prompter.end not in prompter.question("A or B?<end_of_utterance>")
    with pytest.raises(GeoVecError, match="one sentence"):
        prompter.question("A or B? " * 200)
