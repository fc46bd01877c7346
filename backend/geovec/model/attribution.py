"""Where in the picture an answer came from: positive Gradient x Activation (paper Fig. 4d)."""

from dataclasses import replace

import torch
from torch import Tensor
from torch.nn import functional as F

from geovec.model.inputs import Question
from geovec.model.vlm import EncodedScene, GeoVecVLM

GRID = 32


@torch.enable_grad()
def attribute(model: GeoVecVLM, scene: EncodedScene, question: Question, parcel: int) -> Tensor:
    """[GRID, GRID], with its peak at 1, for the margin of the parcel's letter over every other token.

    The activations are those that the spatial states read: the visual tokens, and the picture reader's cells.
    """
    sources = [scene.state.visual.detach().requires_grad_()]
    state = replace(scene.state, visual=sources[0])
    scene = replace(scene, objects=model.form_objects(state, scene.footprints, len(scene.objects)))
    if scene.sight:
        sources.append(scene.sight.activations.detach().requires_grad_())
        looks = model.picture_reader.read_parcels(sources[1], scene.sight.footprints)
        scene = replace(scene, sight=replace(scene.sight, looks=looks))

    logits, letter = model(scene, [question]).logits[0], model.backbone.prompter.letter_ids[parcel]
    margin = logits[letter] - torch.cat([logits[:letter], logits[letter + 1 :]]).logsumexp(0)
    total = logits.new_zeros(GRID, GRID)
    for source, gradient in zip(sources, torch.autograd.grad(margin, sources), strict=True):
        side = round(len(source) ** 0.5)
        each = (source.detach() * gradient).sum(-1).relu().view(1, side, side)
        total += F.adaptive_avg_pool2d(each, GRID)[0] * (side / GRID) ** 2
    return total / total.max().clamp(min=torch.finfo(total.dtype).tiny)
