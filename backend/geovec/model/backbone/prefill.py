"""The backbone's passes that no spatial state can change: over the scene, and over its questions up to fusion.

The sequence is [text, V, text, G] for the scene, and then [Q, question, answer] for each question. The scene comes
first so that it can be cached. Each question restarts its positions after the scene, so packing changes nothing.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from geovec.model.backbone.adapters import AttentionCache, Backbone, KeyValues, Vision
from geovec.model.backbone.masks import question_mask, scene_mask
from geovec.model.backbone.prompt import NO_LETTER
from geovec.model.config import ModelConfig
from geovec.model.inputs import Question, point_tensor
from geovec.model.spatial.selection import Words


@dataclass(frozen=True)
class SceneState:
    key_values: KeyValues
    length: int
    next_position: int
    owner: Tensor  # [elements]
    visual: Tensor  # V̄ at the object layer
    geometry: Tensor  # Ḡ at the object layer
    reasoning_geometry: list[Tensor]  # Ḡ at each reasoning layer
    point_states: list[Tensor]  # Q at each reasoning layer, [1, width] or, with no Q in the scene, [0, width]


@dataclass(frozen=True)
class TextState:
    """The tokens that will read the spatial memory wait before the first fusion layer, in `waiting`."""

    words: Words
    has_point: Tensor  # [questions]
    points: Tensor  # [questions, 2], in window units
    point_states: list[Tensor]  # Q at each reasoning layer, [questions, width]; zero without a point
    waiting: Tensor  # [tokens, width]
    question: Tensor  # [tokens]
    predicting: Tensor  # [tokens], true where the next token is part of the answer
    rotary: tuple[Tensor, Tensor]
    key_values: KeyValues  # of all that each layer has had: the scene, the tokens that do not wait, those that do
    allowed: Tensor  # [tokens, cached + tokens]
    asker: Tensor  # the question of every token after the scene, waiting or not
    next_position: Tensor  # [questions]


def run_scene(
    backbone: Backbone, config: ModelConfig, vision: Vision, geometry: Tensor, owner: Tensor, point: Tensor
) -> SceneState:
    device, prompter = geometry.device, backbone.prompter
    before, after = (
        backbone.embed(torch.tensor(ids, device=device)) for ids in (prompter.before_image, prompter.after_image)
    )
    parts = [before, vision.tokens, after, geometry, point]
    sizes = [len(part) for part in parts]
    states = torch.cat(parts)
    kind = torch.arange(len(parts), device=device).repeat_interleave(torch.tensor(sizes, device=device))
    visual, perceptual = kind == 1, (kind == 1) | (kind >= 3)

    resumes = len(before) + int(vision.positions.max()) + 1
    next_position = resumes + sum(sizes[2:])
    positions = [torch.arange(len(before)), len(before) + vision.positions, torch.arange(resumes, next_position)]
    rotary = backbone.rotary(torch.cat([part.to(device).expand(3, -1) for part in positions], 1))

    cache, taps = AttentionCache(), {}
    for layer in range(backbone.depth):
        taps[layer] = states.split(sizes)
        states = backbone.layer(
            layer, states, scene_mask(perceptual, layer in config.interaction_layers), rotary, cache
        )
        if layer < len(vision.deep):
            states = states.index_put((visual,), vision.deep[layer], accumulate=True)
    return SceneState(
        key_values=cache.seen,
        length=len(states),
        next_position=next_position,
        owner=owner,
        visual=taps[config.object_layer][1],
        geometry=taps[config.object_layer][3],
        reasoning_geometry=[taps[layer][3] for layer in config.reasoning_layers],
        point_states=[taps[layer][4] for layer in config.reasoning_layers],
    )


def run_questions(
    backbone: Backbone, config: ModelConfig, scene: SceneState, questions: Sequence[Question], points: Tensor
) -> TextState:
    """`points` is each question's Q, [questions, width]; it is left out where the question or the recipe has none."""
    device, prompter = points.device, backbone.prompter
    has_point = torch.tensor([question.point is not None for question in questions], device=device)
    own_point = has_point & (not config.point_in_scene)
    asked = [prompter.question(question.text) for question in questions]

    texts = [[*ids, *prompter.after_question, *q.answer] for ids, q in zip(asked, questions, strict=True)]
    embedded = [backbone.embed(torch.tensor(ids, device=device)) for ids in texts]
    sequences = [torch.cat([points[i : i + int(own_point[i])], text]) for i, text in enumerate(embedded)]
    states = torch.cat(sequences)
    question = torch.cat([torch.full((len(tokens),), i, device=device) for i, tokens in enumerate(sequences)])
    place = torch.cat([torch.arange(len(tokens), device=device) for tokens in sequences])
    word = place - own_point[question].long()  # -1 for Q
    lengths = torch.tensor([len(ids) for ids in asked], device=device)
    predicting = word >= lengths[question] + len(prompter.after_question) - 1
    waits = predicting if config.fused_text == "answer" else word >= 0
    # The mask, not the order, says who sees whom. So the waiting tokens go last, where every layer can append them.
    order, split = waits.argsort(stable=True), int((~waits).sum())
    states, question, place, word, predicting = (each[order] for each in (states, question, place, word, predicting))

    allowed = question_mask(scene.length, question)
    positions = (scene.next_position + place).expand(3, -1)
    cache, taps, rotary = AttentionCache(scene.key_values), {}, backbone.rotary(positions)
    first_fusion = config.reasoning_layers[0]
    for layer in range(first_fusion):
        taps[layer] = states
        states = backbone.layer(layer, states, allowed, rotary, cache)

    waiting, states, rotary = states[split:], states[:split], backbone.rotary(positions[:, :split])
    for layer in range(first_fusion, backbone.depth):
        taps[layer] = states
        if split:
            states = backbone.layer(layer, states, allowed[:split, : scene.length + split], rotary, cache)

    def point_state(step: int, layer: int) -> Tensor:
        if config.point_in_scene:
            return scene.point_states[step].sum(0) * has_point[:, None]
        return torch.zeros_like(points).index_put((own_point,), taps[layer][word[:split] < 0])

    def padded(values: Tensor, padding: float = 0) -> Tensor:
        return pad_sequence(list(values.split(lengths.tolist())), batch_first=True, padding_value=padding)

    is_word = (word >= 0) & (word < lengths[question])
    letters = torch.tensor([letter for ids in asked for letter in prompter.letters(ids)], device=device)
    return TextState(
        words=Words(
            states=padded(taps[config.object_layer][is_word]),
            embeddings=padded(taps[0][is_word]),
            letter=padded(letters, NO_LETTER),
            present=padded(is_word[is_word]),
        ),
        has_point=has_point,
        points=point_tensor([each.point for each in questions], device),
        point_states=[point_state(step, layer) for step, layer in enumerate(config.reasoning_layers)],
        waiting=waiting,
        question=question[split:],
        predicting=predicting[split:],
        rotary=backbone.rotary(positions[:, split:]),
        key_values=scene.key_values | cache.seen,
        allowed=allowed[split:],
        asker=question,
        next_position=scene.next_position + question.bincount(),
    )


def run_next_tokens(
    backbone: Backbone, config: ModelConfig, text: TextState, fused: AttentionCache, question: Tensor, tokens: Tensor
) -> TextState:
    """One more token for each `question`. `fused` is the cache that the waiting tokens of `text` went through."""
    asker, past = torch.cat([text.asker, question]), text.key_values | fused.seen
    allowed = question_mask(text.allowed.shape[1] - len(text.asker), asker)[-len(question) :]
    rotary = backbone.rotary(text.next_position[question].expand(3, -1))
    cache, states = AttentionCache(past), backbone.embed(tokens)
    for layer in range(config.reasoning_layers[0]):
        states = backbone.layer(layer, states, allowed, rotary, cache)
    return replace(
        text,
        waiting=states,
        question=question,
        predicting=torch.ones_like(question, dtype=torch.bool),
        rotary=rotary,
        key_values=past | cache.seen,
        allowed=allowed,
        asker=asker,
        next_position=text.next_position + 1,
    )
