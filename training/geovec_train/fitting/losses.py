"""The terms of the training objective (paper Eq. 4, 6, 19 and 20)."""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn import functional as F

from geovec.geometry.predicates import SECTORS
from geovec.model.spatial.reasoner import SpatialStates
from geovec.model.spatial.selection import Selection
from geovec.model.vlm import EncodedScene, GeoVecVLM
from geovec_train.data.tasks import HIGHEST_WINS, Case
from geovec_train.loop import Losses
from geovec_train.recipe import FitRecipe

ASSOCIATION_WEIGHT = 0.5
SELECTION_WEIGHT = 0.5
UNSUPERVISED = -100


def spatial_losses(
    model: GeoVecVLM, scene: EncodedScene, spatial: SpatialStates, cases: Sequence[Case], recipe: FitRecipe
) -> Losses:
    """L_S1 of Eq. 20, and the terms of the two skips."""
    config, footprints = model.config, scene.footprints
    scores = model.association(scene.state, len(footprints))
    losses = {"association": ASSOCIATION_WEIGHT * _balanced_cross_entropy(scores, footprints)}
    if config.binding:
        losses["selection"] = SELECTION_WEIGHT * _selection_loss(spatial.selection, cases)
    if recipe.structured_decoders:
        losses |= _structured_losses(model, spatial, cases)
    if config.encoder_skip:
        lettered = footprints[: len(scene.objects)].float()
        losses["overlap"] = F.binary_cross_entropy_with_logits(model.associate(scene), lettered)
    if config.picture_reader:
        looks = torch.tensor([case.look for case in cases], device=model.device)
        losses["look"] = F.cross_entropy(spatial.selection.look_logits, looks)
    return losses


def language_loss(logits: Tensor, targets: Sequence[int]) -> Tensor:
    tokens = torch.tensor(targets, device=logits.device)
    total = F.cross_entropy(logits, tokens, ignore_index=UNSUPERVISED, reduction="sum")
    return total / (tokens != UNSUPERVISED).sum().clamp(min=1)


def _balanced_cross_entropy(logits: Tensor, truth: Tensor) -> Tensor:
    errors = F.binary_cross_entropy_with_logits(logits, truth.float(), reduction="none")
    return torch.stack([(errors * side).sum() / side.sum().clamp(min=1) for side in (truth, ~truth)]).mean()


def _offered(cases: Sequence[Case], like: Tensor) -> Tensor:
    return torch.tensor([[i in case.candidates for i in range(like.shape[1])] for case in cases], device=like.device)


def _selection_loss(selection: Selection, cases: Sequence[Case]) -> Tensor:
    logits = selection.role_logits
    roles = torch.tensor([[*case.roles, UNSUPERVISED, UNSUPERVISED][:2] for case in cases], device=logits.device)
    bound = F.cross_entropy(logits.transpose(1, 2), roles, reduction="sum") / (roles >= 0).sum().clamp(min=1)
    offered = _offered(cases, selection.candidate_logits).float()
    return bound + F.binary_cross_entropy_with_logits(selection.candidate_logits, offered, reduction="sum") / len(cases)


def _structured_losses(model: GeoVecVLM, spatial: SpatialStates, cases: Sequence[Case]) -> Losses:
    """Eq. 19. Each term covers only the questions of its own family."""
    decoded = model.decoders(spatial.roles[-1], spatial.relations[-1])

    def of_family(family: str) -> tuple[list[int], list[Case]]:
        rows = [row for row, case in enumerate(cases) if case.family == family]
        return rows, [cases[row] for row in rows]

    def tensor(values: object) -> Tensor:
        return torch.tensor(values, device=model.device)

    losses = {}
    rows, chosen = of_family("direction")
    if rows:
        losses["direction"] = F.cross_entropy(
            decoded.direction[rows], tensor([SECTORS.index(c.answer_text) for c in chosen])
        )
        losses["displacement"] = F.smooth_l1_loss(
            decoded.displacement[rows], decoded.displacement.new_tensor([c.displacement for c in chosen])
        )
    rows, chosen = of_family("parcel_topology")
    if rows:
        losses["topology"] = F.cross_entropy(decoded.topology[rows], tensor([case.nesting for case in chosen]))
    rows, chosen = of_family("proximity")
    if rows:
        logits = decoded.distance[rows] * tensor([[1 if case.kind in HIGHEST_WINS else -1] for case in chosen])
        logits = logits.masked_fill(~_offered(chosen, logits), -torch.inf)
        losses["proximity"] = F.cross_entropy(logits, tensor([case.answer for case in chosen]))
    return losses
