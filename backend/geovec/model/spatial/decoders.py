"""The four structured decoders (paper A.3). They supervise A and Z in training; the language path never reads them."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn

from geovec.model.layers import Attention, mlp
from geovec.model.spatial.relation_states import PAIRS, against_anchor, participants
from geovec.model.spatial.role_states import PARCELS

SECTORS = 8


@dataclass(frozen=True)
class Decoded:
    """Of role 1 seen from role 2."""

    direction: Tensor  # [questions, 8] logits, clockwise from north
    displacement: Tensor  # [questions, 2], in window sides
    topology: Tensor  # [questions, 3] logits: inside, outside, contains
    distance: Tensor  # [questions, lettered], d_CX with role 1 as the anchor C


class StructuredDecoders(nn.Module):
    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.queries = nn.Parameter(0.02 * torch.randn(3, width))
        self.attention = Attention(width, heads)
        self.norm = nn.LayerNorm(width)
        self.direction = nn.Linear(width, SECTORS)
        self.displacement = mlp(2 * width + SECTORS, width // 4, 2)
        self.inside = mlp(2 * width, width // 4, 1)
        self.outside = mlp(2 * width, width // 4, 1)
        self.distance = nn.Linear(width, 1)

    def forward(self, roles: Tensor, relations: Tensor) -> Decoded:
        lettered = roles.shape[1] - PARCELS
        taking_part = torch.tensor(participants(lettered)[: PAIRS + lettered], device=roles.device)
        blocks = torch.cat([roles[:, taking_part], relations[:, : len(taking_part), None]], 2)  # [A_e; Z_e]

        summary, vector = self._read(self.queries[:2], blocks[:, :PAIRS]).unbind(2)  # each [questions, order, width]
        direction = self.direction(summary)
        there, back = self.displacement(torch.cat([summary, vector, direction.softmax(-1)], -1)).unbind(1)

        first, second = self._read(roles[:, :2], relations[:, :1]).unbind(1)
        topology = [
            self.inside(torch.cat([first, second], -1)),
            self.outside(torch.cat([first + second, first * second], -1)),
            self.inside(torch.cat([second, first], -1)),
        ]
        distance = self.distance(self._read(self.queries[2:], blocks[:, against_anchor(lettered)]))
        return Decoded(direction[:, 0], (there - back) / 2, torch.cat(topology, -1), distance[..., 0, 0])

    def _read(self, queries: Tensor, memory: Tensor) -> Tensor:
        queries = queries.expand(*memory.shape[:-2], -1, -1)
        return self.norm(queries + self.attention(queries, memory))
