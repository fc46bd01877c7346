"""What the model's inner states hold (paper Figs. 5 and 12, and C.3)."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from geovec.geometry import predicates
from geovec.model.vlm import GeoVecVLM
from geovec_train.data.labels import NESTINGS, OTHER_NESTING
from geovec_train.data.tasks import DECODED_FAMILIES, HIGHEST_WINS
from geovec_train.evaluation.answering import Examined, Outcome
from geovec_train.evaluation.scores import Scores, mean

PROBE_FOLDS, PROBE_RIDGE = 4, 10.0


@torch.no_grad()
def layer_readout(model: GeoVecVLM, outcomes: Sequence[Outcome]) -> Scores:
    """Fig. 12a: how often the vocabulary head, put on each layer's input, gives the answer's first token."""
    backbone, first = model.backbone, model.config.reasoning_layers[0]
    gold = torch.tensor([backbone.prompter.answer(o.case.answer_text)[0] for o in outcomes], device=model.device)

    def accuracy(states: Tensor) -> list[float | None]:
        return [mean((backbone.logits(layer).argmax(-1) == gold).tolist()) for layer in states.unbind(1)]

    def from_words_alone(outcome: Outcome) -> Tensor:
        prompter = backbone.prompter
        ids = [*prompter.question(outcome.planned.asked.question.text), *prompter.after_question]
        hidden = backbone.language(torch.tensor([ids], device=model.device), output_hidden_states=True).hidden_states
        return torch.stack([layer[0, -1] for layer in hidden[first:]])

    return {
        "layers": list(range(first, backbone.depth + 1)),
        "whole model": accuracy(torch.stack([o.states for o in outcomes])),
        "fusion off": accuracy(torch.stack([o.unfused_states for o in outcomes])),
        "no picture or geometry": accuracy(torch.stack(list(map(from_words_alone, outcomes)))),
    }


def direction_structure(outcomes: Sequence[Outcome]) -> Scores:
    """Fig. 12b: the distance between two questions' last states, against the angle between their true bearings."""
    chosen = [o for o in outcomes if o.case.family == "direction"]
    if len(chosen) < 3:
        return {}
    bearings = np.array([o.example.labels.bearing[o.case.roles] for o in chosen])
    first, second = np.triu_indices(len(chosen), 1)
    angles = 180 - abs(abs(bearings[first] - bearings[second]) - 180)
    last = torch.stack([o.states[-1] for o in chosen]).cpu()
    return _trend(angles, torch.cdist(last, last).numpy()[first, second])


def proximity_structure(model: GeoVecVLM, outcomes: Sequence[Outcome]) -> Scores:
    """Fig. 12c: how far the last state leans to the first-named candidate's letter, against its true advantage."""
    chosen = [o for o in outcomes if o.case.family == "proximity" and len(o.case.candidates) == 2]
    advantages, leanings = [], []
    for outcome in chosen:
        case = outcome.case
        first, second = outcome.example.labels.gap[case.roles[0], list(case.candidates)]
        advantages.append((-1 if case.kind in HIGHEST_WINS else 1) * (second - first) / (second + first))
        one, other = model.fusion.spellings[list(case.candidates)]
        leanings.append(float(torch.cosine_similarity(outcome.states[-1], one - other, dim=0)))
    return _trend(np.array(advantages), np.array(leanings)) if len(chosen) > 2 else {}


def readouts(examined: Sequence[Examined]) -> Scores:
    """Fig. 5: the same questions answered by the generated text, by the decoders, and by a probe on G alone.

    The probe is a ridge regression on two parcels' pooled states. It is told the roles, and is fitted on other scenes.
    """
    right: dict[str, dict[str, list[bool]]] = {
        family: {"language": [], "decoders": [], "probe on G": []} for family in DECODED_FAMILIES
    }
    pairs = [_pair_rows(scene) for scene in examined]
    for fold in range(min(PROBE_FOLDS, len(examined)) if len(examined) > 1 else 0):
        fitted = [pair for number, pair in enumerate(pairs) if number % PROBE_FOLDS != fold]
        features, targets = (torch.cat([pair[part][pair[2]] for pair in fitted]) for part in (0, 1))
        ridge = features.T @ features + PROBE_RIDGE * torch.eye(features.shape[1])
        weights = torch.linalg.solve(ridge, features.T @ targets)
        for scene, (rows, *_) in zip(examined[fold::PROBE_FOLDS], pairs[fold::PROBE_FOLDS], strict=True):
            probed = rows @ weights
            for o in (o for o in scene.outcomes if o.case.family in DECODED_FAMILIES):
                pair, gaps = probed[o.case.roles[0], o.case.roles[-1]], probed[o.case.roles[0], :, -1]
                sector = predicates.SECTORS.index(predicates.sector(float(torch.atan2(*pair[:2]).rad2deg()) % 360))
                tally = right[o.case.family]
                tally["language"].append(o.right)
                tally["probe on G"].append(_is_right(o, sector, pair[2:-1], gaps))
                if d := o.decoded:
                    tally["decoders"].append(_is_right(o, int(d.direction.argmax()), d.topology, d.distance))
    return {family: {name: mean(each) for name, each in tally.items()} for family, tally in right.items()}


def _pair_rows(scene: Examined) -> tuple[Tensor, Tensor, Tensor]:
    """For each ordered pair: its features; its heading, nesting and log gap; and whether it is labelled."""
    labels = scene.example.labels
    states = torch.layer_norm(scene.pooled_geometry.cpu(), scene.pooled_geometry.shape[1:])
    difference = states[:, None] - states
    features = torch.cat([difference, difference.abs(), torch.ones_like(difference[..., :1])], -1)
    angle, gap = np.radians(labels.bearing), np.log1p(100 * labels.gap / scene.example.scene.window.side)
    targets = np.dstack([np.sin(angle), np.cos(angle), labels.nesting[..., None] == np.arange(len(NESTINGS)), gap])
    return features, torch.tensor(targets).float(), torch.tensor(labels.nesting != OTHER_NESTING)


def _is_right(outcome: Outcome, sector: int, nestings: Tensor, gaps: Tensor) -> bool:
    case = outcome.case
    if case.family == "direction":
        return predicates.SECTORS[sector] == case.answer
    if case.family == "parcel_topology":
        return int(nestings.argmax()) == case.nesting
    choose = max if case.kind in HIGHEST_WINS else min
    return choose(case.candidates, key=lambda parcel: float(gaps[parcel])) == case.answer


def _trend(cause: np.ndarray, effect: np.ndarray) -> Scores:
    """Spearman's correlation, and the means of each tenth for plotting."""
    ranks = [values.argsort().argsort() for values in (cause, effect)]
    tenths = np.array_split(cause.argsort(), min(10, len(cause)))
    return {
        "spearman": round(float(np.corrcoef(ranks).flat[1]), 3),
        "x": [mean(cause[each]) for each in tenths],
        "y": [mean(effect[each]) for each in tenths],
    }
