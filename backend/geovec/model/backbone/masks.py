"""Which tokens may attend to which (paper 3.3). In each mask, true means that the row sees the column."""

import torch
from torch import Tensor


def scene_mask(perceptual: Tensor, interaction: bool) -> Tensor:
    """Causal, but at an interaction layer the `perceptual` tokens, P = [V; G; Q], all see one another."""
    causal = torch.ones(len(perceptual), len(perceptual), dtype=torch.bool, device=perceptual.device).tril()
    return causal | (perceptual[:, None] & perceptual) if interaction else causal


def question_mask(scene_tokens: int, question: Tensor) -> Tensor:
    """Packed questions: a token sees the whole scene, and its own question up to itself. `question` is per token."""
    own_past = (question[:, None] == question).tril()
    return torch.cat([own_past.new_ones(len(question), scene_tokens), own_past], 1)


def object_mask(members: Tensor, footprints: Tensor) -> Tensor:
    """Over [O; G; V]: an object state sees itself, its parcel's elements, and the patches that the parcel overlaps."""
    itself = torch.eye(len(members), dtype=torch.bool, device=members.device)
    return torch.cat([itself, members, footprints], 1)
