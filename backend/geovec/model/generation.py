"""Greedy decoding, and the confidence of what was said."""

from dataclasses import dataclass

import torch

from geovec.model.backbone.prefill import run_next_tokens
from geovec.model.vlm import GeoVecVLM, ModelOutput

MAX_ANSWER_TOKENS = 5


@dataclass(frozen=True)
class Utterance:
    text: str
    probability: float
    confidence: float  # the probability, calibrated


@torch.no_grad()
def generate(model: GeoVecVLM, output: ModelOutput, limit: int = MAX_ANSWER_TOKENS) -> list[Utterance]:
    """Goes on from the model's `output` for some questions, and gives one utterance for each."""
    backbone, count = model.backbone, len(output.text.has_point)
    said: list[list[int]] = [[] for _ in range(count)]
    probabilities = torch.ones(count, device=model.device)
    for step in range(limit):
        text, best = output.text, output.logits.softmax(-1).max(-1)
        speaking = text.question[text.predicting]
        probabilities[speaking] *= best.values
        for question, token in zip(speaking.tolist(), best.indices.tolist(), strict=True):
            said[question].append(token)
        going = best.indices != backbone.prompter.end
        if not going.any() or step + 1 == limit:
            break
        text = run_next_tokens(backbone, model.config, text, output.cache, speaking[going], best.indices[going])
        output = model.decode(text, output.spatial)
    results = zip(said, probabilities.tolist(), model.calibration(probabilities).tolist(), strict=True)
    return [Utterance(backbone.prompter.decode(ids), raw, calibrated) for ids, raw, calibrated in results]
