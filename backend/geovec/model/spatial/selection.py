"""Binding the question's roles to parcels: π of paper 3.4."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn

from geovec.model.config import ModelConfig
from geovec.model.encoder.marker_detector import LOOKS
from geovec.model.layers import TransformerBlock, normed_linear

ROLES = 2
WORD_DROPOUT = 0.1


@dataclass(frozen=True)
class Words:
    """The asker's tokens, padded to [questions, tokens]. No answer token is among them."""

    states: Tensor  # [..., backbone width], at the object layer
    embeddings: Tensor  # [..., backbone width]
    letter: Tensor  # the parcel whose letter the token spells, or -1
    present: Tensor


@dataclass(frozen=True)
class Selection:
    summary: Tensor  # [questions, width], t̄
    role_logits: Tensor  # [questions, ROLES, lettered]
    candidate_logits: Tensor  # [questions, lettered], whether the question offers the parcel as a choice
    look_logits: Tensor  # [questions, LOOKS + 1], what the question looks for in the picture; the last is nothing

    @property
    def roles(self) -> Tensor:
        return self.role_logits.softmax(-1)


class RoleSelector(nn.Module):
    def __init__(self, backbone_width: int, config: ModelConfig) -> None:
        super().__init__()
        width = config.width
        self.config = config
        self.state, self.embedding = normed_linear(backbone_width, width), normed_linear(backbone_width, width)
        self.dropout = nn.Dropout(WORD_DROPOUT)
        # The backbone reads left to right, but a letter's role often shows only in the words after it.
        self.blocks = nn.ModuleList(TransformerBlock(width, config.heads, width, WORD_DROPOUT) for _ in range(2))
        self.norm = nn.LayerNorm(width)
        self.salience = nn.Linear(width, config.heads)
        self.role = nn.Parameter(torch.randn(ROLES + 1, width))
        self.query, self.key = nn.Linear(width, width), nn.Linear(width, width)
        self.pointer = nn.Linear(width, ROLES + 1)
        self.look = nn.Linear(width, LOOKS + 1)

    def forward(self, words: Words, objects: Tensor) -> Selection:
        """`objects` is O of the lettered parcels."""
        width, heads, device = self.config.width, self.config.heads, objects.device
        states = self.dropout(self.state(words.states)) + self.dropout(self.embedding(words.embeddings))
        frequencies = torch.logspace(0, -2, width // heads // 2, device=device)
        angles = torch.arange(states.shape[1], device=device)[:, None] * frequencies
        for block in self.blocks:
            states = block(states, words.present[:, None], angles)
        states = self.norm(states)

        weights = self.salience(states).masked_fill(~words.present[..., None], -torch.inf).softmax(1)
        summary = (weights[..., None] * states.unflatten(-1, (heads, -1))).sum(1).flatten(1)
        logits = self.query(summary[:, None] + self.role) @ self.key(objects).T / width**0.5
        if self.config.letter_pointer:
            # A token that spells a letter votes on that parcel, so what is learned of A holds for P.
            spells = words.letter[..., None] == torch.arange(len(objects), device=device)
            logits = logits + 4 * self.pointer(states).transpose(1, 2) @ spells.to(states.dtype)
        if not self.config.binding:
            logits = torch.ones_like(logits)
        return Selection(summary, logits[:, :ROLES], logits[:, ROLES], 4 * self.look(summary))
