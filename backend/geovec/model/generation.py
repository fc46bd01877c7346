"""Greedy decoding, and the confidence of what was said."""

from dataclasses import dataclass

import torch

from geovec.model.backbone.adapters import AttentionCache
from geovec.model.backbone.prefill import TextState, run_next_tokens
from geovec.model.spatial.reasoner import SpatialStates
from geovec.model.vlm import GeoVecVLM

MAX_ANSWER_TOKENS = 5


@dataclass(frozen=True)
class Utterance:
    text: str
    probability: float
    confidence: float  # the probability, calibrated


@torch.no_grad()
def generate(
    model: GeoVecVLM, text: TextState, spatial: SpatialStates | None, limit: int = MAX_ANSWER_TOKENS
) -> list[Utterance]:
    """One utterance for each question in `text`. With no `spatial` states, nothing is fused."""
    backbone, count = model.backbone, len(text.has_point)
    said: list[list[int]] = [[] for _ in range(count)]
    probabilities = torch.ones(count, device=model.device)
    for step in range(limit):
        cache = AttentionCache(text.key_values)
        best = backbone.logits(model.fuse(text, spatial, cache)[-1]).softmax(-1).max(-1)
        speaking = text.question[text.predicting]
        probabilities[speaking] *= best.values
        for question, token in zip(speaking.tolist(), best.indices.tolist(), strict=True):
            said[question].append(token)
        going = best.indices != backbone.prompter.end
        if not going.any() or step + 1 == limit:
            break
        text = run_next_tokens(backbone, model.config, text, cache, speaking[going], best.indices[going])
    results = zip(said, probabilities.tolist(), model.calibration(probabilities).tolist(), strict=True)
    return [Utterance(backbone.prompter.decode(ids), raw, calibrated) for ids, raw, calibrated in results]
