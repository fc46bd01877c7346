"""What the paper says may, and may not, depend on what."""

from dataclasses import replace

import pytest
import torch
from torch.testing import assert_close
from transformers import Idefics3ImageProcessorPil, Qwen2VLImageProcessorPil

from geovec.geometry.render import render_scene
from geovec.model.backbone.masks import question_mask, scene_mask
from geovec.model.backbone.prefill import run_scene
from geovec.model.generation import generate
from geovec.model.inputs import Question

QUESTIONS = [
    Question("Which is closer to C, A or B?"),
    Question("Does D hold my click?", point=(0.1, 0.2), answer=(40, 41)),
    Question("biggest", point=(-0.3, 0.0), answer=(50,)),
]
RECIPES = [
    pytest.param({"family": "smol"}, id="default"),
    pytest.param({"family": "qwen", "fused_text": "all", "encoder_skip": False}, id="fusion over the whole text"),
]


def rows(mask):
    return ["".join("x" if allowed else "." for allowed in row) for row in mask]


def test_only_interaction_layers_let_perceptual_tokens_look_ahead():
    text_v_text_g_q = torch.tensor([False, True, False, True, True])
    assert rows(scene_mask(text_v_text_g_q, interaction=False)) == ["x....", "xx...", "xxx..", "xxxx.", "xxxxx"]
    assert rows(scene_mask(text_v_text_g_q, interaction=True)) == ["x....", "xx.xx", "xxx..", "xxxxx", "xxxxx"]


def test_a_packed_question_sees_the_scene_and_its_own_past():
    assert rows(question_mask(2, torch.tensor([0, 0, 1, 1]))) == ["xxx...", "xxxx..", "xx..x.", "xx..xx"]


@pytest.mark.parametrize(("interaction_layers", "reaches"), [([1], True), ([], False)])
@pytest.mark.parametrize("changed", ["geometry", "point"])
def test_geometry_and_point_reach_the_picture_only_by_interaction(
    build_model, inputs_for, interaction_layers, reaches, changed
):
    model = build_model(interaction_layers=interaction_layers)
    vision, owner = inputs_for(model).vision, torch.zeros(6, dtype=torch.long)
    given = {"geometry": torch.randn(6, 32), "point": torch.randn(1, 32)}
    before = run_scene(model.backbone, model.config, vision, owner=owner, **given)
    after = run_scene(model.backbone, model.config, vision, owner=owner, **given | {changed: -given[changed]})
    assert torch.equal(before.visual, after.visual) != reaches


def test_an_object_state_sees_only_its_own_parcel(build_model, inputs_for):
    model = build_model()
    scene = model.encode_scene(inputs_for(model))
    geometry, visual = (states.detach().requires_grad_() for states in (scene.state.geometry, scene.state.visual))
    objects = model.form_objects(replace(scene.state, geometry=geometry, visual=visual), scene.footprints, 4)
    for parcel, state in enumerate(objects):
        by_element, by_patch = torch.autograd.grad(state @ torch.randn(16), [geometry, visual], retain_graph=True)
        assert torch.equal(by_element.any(1), scene.state.owner == parcel)
        assert torch.equal(by_patch.any(1), scene.footprints[parcel])


def test_footprints_count_patches_from_the_north_west(build_model, inputs_for):
    footprints = inputs_for(build_model()).footprints
    assert rows(footprints[0].view(4, 4)) == ["....", "....", "xx..", "xx.."]
    assert rows(footprints[3].view(4, 4)) == ["..x.", "..xx", "....", "...."]


def test_the_decoders_do_not_feed_the_language_path(build_model, inputs_for):
    model = build_model()
    model(inputs_for(model), QUESTIONS).logits.square().sum().backward()
    assert all(parameter.grad is None for parameter in model.decoders.parameters())
    for part in (model.fusion, model.reasoner):
        assert all(parameter.grad is not None for parameter in part.parameters())


@pytest.mark.parametrize("recipe", RECIPES)
def test_packing_and_caching_change_no_logit(build_model, inputs_for, recipe):
    model = build_model(**recipe)
    alone = torch.cat([model(inputs_for(model), [question]).logits for question in QUESTIONS])
    cached = model.encode_scene(inputs_for(model))
    model(cached, QUESTIONS[::-1])
    assert_close(model(cached, QUESTIONS).logits, alone, atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize("family", ["smol", "qwen"])
def test_the_passes_add_up_to_the_backbones_own_forward(build_model, inputs_for, four_lots, family):
    """With interaction and fusion off, ours must be one uncached pass of the library's model, positions and all."""
    model = build_model(family, interaction_layers=[], fusion_gate=0.0)
    backbone, prompter, inputs = model.backbone, model.backbone.prompter, inputs_for(model)
    question = Question("Which is closer to C, A or B?", answer=(40, 41))
    geometry, _ = model.geometry_input(inputs, model.encoder(inputs.tokens), model.projector)

    image = render_scene(four_lots.window, four_lots.parcels)
    scene = [*prompter.before_image, *[backbone.model.config.image_token_id] * 16, *prompter.after_image]
    words = [*prompter.question(question.text), *prompter.after_question, *question.answer]
    ids = torch.tensor([[*scene, *[0] * len(geometry), *words]])
    if family == "smol":
        processor = Idefics3ImageProcessorPil(
            do_image_splitting=False, size={"longest_edge": 64}, max_image_size={"longest_edge": 64}, resample=3
        )
        picture = {"pixel_values": processor(image, return_tensors="pt")["pixel_values"]}
    else:
        picture = dict(Qwen2VLImageProcessorPil.from_pretrained(backbone.folder)(image, return_tensors="pt"))
        picture["mm_token_type_ids"] = (ids == backbone.model.config.image_token_id).long()

    def with_geometry(_module, _arguments, embedded):
        return torch.cat([embedded[:, : len(scene)], geometry[None], embedded[:, -len(words) :]], 1)

    ours = model(inputs, [question]).logits
    backbone.language.embed_tokens.register_forward_hook(with_geometry)
    assert_close(ours, backbone.model(input_ids=ids, **picture).logits[0, -3:], atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize("recipe", RECIPES)
def test_the_training_answer_changes_no_spatial_state(build_model, inputs_for, recipe):
    model = build_model(**recipe)

    def states(answer):
        scene = model.encode_scene(inputs_for(model))
        output = model(scene, [replace(question, answer=answer) for question in QUESTIONS])
        spatial = output.spatial
        return [scene.objects, spatial.selection.role_logits, *spatial.roles, *spatial.relations], output.logits

    (first, first_logits), (second, second_logits) = states((40, 41)), states((60, 61))
    assert_close(first, second, atol=0, rtol=0)
    assert torch.equal(first_logits[::3], second_logits[::3])
    assert not torch.allclose(first_logits[1::3], second_logits[1::3])


@pytest.mark.parametrize("recipe", RECIPES)
def test_generating_from_the_cache_says_what_reading_everything_again_says(build_model, inputs_for, recipe):
    model = build_model(**recipe)
    scene, questions = model.encode_scene(inputs_for(model)), [replace(question, answer=()) for question in QUESTIONS]
    for question, said in zip(questions, generate(model, model(scene, questions), limit=4), strict=True):
        probability = 1
        for _ in range(4):
            best = model(scene, [question]).logits[-1].softmax(-1).max(-1)
            question, probability = (
                replace(question, answer=(*question.answer, int(best.indices))),
                probability * best.values,
            )
        assert said.text == model.backbone.prompter.decode(list(question.answer))
        assert said.probability == pytest.approx(probability.item(), rel=1e-3, abs=0)


@pytest.mark.parametrize("recipe", RECIPES)
def test_gradient_checkpointing_changes_no_gradient(build_model, inputs_for, recipe):
    def gradients(checkpointing):
        model = build_model(**recipe)
        model.backbone.gradient_checkpointing, kept = checkpointing, []
        with torch.autograd.graph.saved_tensors_hooks(lambda t: kept.append(t.numel()) or t, lambda t: t):
            model(inputs_for(model), QUESTIONS).logits.square().sum().backward()
        return {name: p.grad for name, p in model.named_parameters() if p.grad is not None}, sum(kept)

    (plain, plain_kept), (recomputed, recomputed_kept) = gradients(False), gradients(True)
    assert_close(recomputed, plain)
    assert any("lora_B" in name and gradient.any() for name, gradient in plain.items())
    assert recomputed_kept < plain_kept


def test_displacement_reverses_with_the_roles(build_model, inputs_for):
    model = build_model()
    roles, relations = torch.randn(1, 3 + 4, 16), torch.randn(1, 2 + 8, 16)
    there = model.decoders(roles, relations)
    back = model.decoders(roles[:, [1, 0, *range(2, 7)]], relations[:, [1, 0, *range(2, 10)]])
    assert there.displacement.abs().sum() > 0
    assert_close(there.displacement, -back.displacement)
