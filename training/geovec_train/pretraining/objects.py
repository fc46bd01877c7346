"""Object-level objectives: any starting vertex, boundary order, and look-alike parcels (paper Eq. 8 to 12)."""

from collections.abc import Sequence
from dataclasses import replace

import torch
from numpy.random import Generator
from torch import Tensor
from torch.nn import functional as F

from geovec.model.encoder.object_encoder import ObjectEncoder
from geovec.model.encoder.tokenizer import ARC_CHANNEL, GeometryTokens
from geovec_train.loop import Losses

CYCLIC_TEMPERATURE = 0.1
HARD_TEMPERATURE = 0.05
ORDER_MARGIN = 0.1
ORDER_WEIGHT = 5
HARD_NEGATIVES = 5
FEATURE_NOISE = 0.01
TOKEN_DROPOUT = 0.05
PARCELS_PER_DRAW = 16


class ObjectObjectives:
    def __init__(self, encoder: ObjectEncoder, parcels: Sequence[GeometryTokens]) -> None:
        self.encoder, self.parcels = encoder, parcels
        self.hard_negatives: Tensor | None = None  # [parcels, HARD_NEGATIVES]

    @torch.no_grad()
    def mine_hard_negatives(self) -> None:
        """Each parcel's nearest others in the embedding so far."""
        self.encoder.eval()
        embeddings = self._embed_all(range(len(self.parcels)))
        self.hard_negatives = (embeddings @ embeddings.T).fill_diagonal_(-1).topk(HARD_NEGATIVES).indices
        self.encoder.train()

    def __call__(self, rng: Generator) -> Losses:
        chosen = rng.choice(len(self.parcels), min(PARCELS_PER_DRAW, len(self.parcels)), replace=False)
        tokens = GeometryTokens.join([self.parcels[index] for index in chosen])
        original, cyclic = self._embed(tokens, perturb=True), self._embed(shift_start(tokens), perturb=True)
        similarity = original @ cyclic.T
        positive, negative = similarity.diagonal(), (original * self._embed(shuffle_boundary(tokens))).sum(-1)

        logits, targets = similarity / CYCLIC_TEMPERATURE, torch.arange(len(chosen), device=similarity.device)
        losses = {
            "cyclic": (F.cross_entropy(logits, targets) + F.cross_entropy(logits.T, targets)) / 2,  # Eq. 9
            "order": ORDER_WEIGHT * F.relu(ORDER_MARGIN - positive + negative).mean(),  # Eq. 10
        }
        if self.hard_negatives is not None:
            hard = self._embed_all(self.hard_negatives[chosen].flatten().tolist()).unflatten(0, (len(chosen), -1))
            logits = torch.cat([positive[:, None], (original[:, None] * hard).sum(-1)], 1) / HARD_TEMPERATURE
            losses["hard"] = F.cross_entropy(logits, torch.zeros_like(targets))  # Eq. 11
        return losses

    def _embed_all(self, indices: Sequence[int]) -> Tensor:
        groups = (indices[first : first + PARCELS_PER_DRAW] for first in range(0, len(indices), PARCELS_PER_DRAW))
        return torch.cat([self._embed(GeometryTokens.join([self.parcels[i] for i in group])) for group in groups])

    def _embed(self, tokens: GeometryTokens, perturb: bool = False) -> Tensor:
        features = self.encoder.standardise(tokens)
        if perturb:
            kept = torch.rand_like(features[..., :1]) > TOKEN_DROPOUT
            features = kept * (features + FEATURE_NOISE * torch.randn_like(features))
        return F.normalize(self.encoder.summarise(self.encoder(tokens, features), tokens), dim=-1)


def shift_start(tokens: GeometryTokens) -> GeometryTokens:
    """The same rings, each begun one reference point later."""
    rows = torch.arange(len(tokens.following), device=tokens.following.device)
    ring_starts = tokens.following[tokens.following < rows]
    first_row = ring_starts[torch.searchsorted(ring_starts, rows, right=True) - 1]
    features = tokens.features[tokens.following].clone()
    features[:, 0, ARC_CHANNEL] = (features[:, 0, ARC_CHANNEL] - features[first_row, 0, ARC_CHANNEL]) % 1
    return replace(tokens, features=features, start=tokens.end)


def shuffle_boundary(tokens: GeometryTokens) -> GeometryTokens:
    """Each parcel's elements in a random order, at the old arc positions."""
    order = (tokens.owner + torch.rand_like(tokens.start[:, 0])).argsort()
    features = tokens.features[order].clone()
    features[:, 0, ARC_CHANNEL] = tokens.features[:, 0, ARC_CHANNEL]
    return replace(tokens, features=features)
