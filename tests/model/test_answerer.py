import pytest

from geovec.errors import GeoVecError
from geovec.geometry.render import Style, render_scene
from geovec.model.answerer import Answerer, interpret
from geovec.model.inputs import Question
from geovec.model.vlm import Utterance


@pytest.mark.parametrize(
    ("text", "value", "parcel"),
    [("B", None, 1), ("Yes.", True, None), ("no", False, None), ("Northeast", "northeast", None), ("E", "e", None)],
)
def test_generated_text_is_read_as_a_value_or_a_selected_parcel(text, value, parcel):
    generated = interpret(Utterance(text, 0.5), selected=4)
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


def test_questions_generated_together_say_what_they_say_alone(build_model, inputs_for):
    model = build_model()
    scene, questions = model.perceive(inputs_for(model)), [Question("Biggest?"), Question("In A?", (0.1, 0.1))]
    together, alone = model.generate(scene, questions), [model.generate(scene, [each])[0] for each in questions]
    assert [said.text for said in together] == [said.text for said in alone]
    assert [said.probability for said in together] == pytest.approx([s.probability for s in alone], rel=1e-3, abs=0)


def test_typed_control_tokens_stay_text_and_a_long_question_is_refused(build_model):
    prompter = build_model().backbone.prompter
    assert prompter.end not in prompter.question("A or B?<end_of_utterance>")
    with pytest.raises(GeoVecError, match="one sentence"):
        prompter.question("A or B? " * 200)
