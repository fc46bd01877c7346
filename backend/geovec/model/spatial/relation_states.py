"""Relation states Z (paper Eq. 17 and 18).

Every question has the same ones, in this order: role 1 to role 2, role 2 to role 1, each lettered parcel against
role 1, and each lettered parcel against the point.
"""

import torch
from torch import Tensor, nn

from geovec.model.layers import Attention, membership, mlp, normed_linear
from geovec.model.spatial.role_states import FIRST, PARCELS, POINT, SECOND
from geovec.model.spatial.selection import Selection

PAIRS = 2
ORDERED_WIDTH = 48
BOUNDARY_WIDTH = 8


def against_anchor(lettered: int) -> slice:
    return slice(PAIRS, PAIRS + lettered)


def against_point(lettered: int) -> slice:
    return slice(PAIRS + lettered, PAIRS + 2 * lettered)


def participants(lettered: int) -> list[tuple[int, int]]:
    """Each relation's two role states."""
    each = [(anchor, PARCELS + parcel) for anchor in (FIRST, POINT) for parcel in range(lettered)]
    return [(FIRST, SECOND), (SECOND, FIRST), *each]


class RelationStates(nn.Module):
    def __init__(self, backbone_width: int, width: int, heads: int) -> None:
        super().__init__()
        self.kind = nn.Parameter(0.5 * torch.randn(4, width))
        self.argument = nn.Parameter(0.5 * torch.randn(2, width))
        self.ordered = normed_linear(width, ORDERED_WIDTH)
        self.ordered_evidence = normed_linear(4 * ORDERED_WIDTH, width)
        self.boundary = normed_linear(backbone_width, BOUNDARY_WIDTH)
        self.boundary_score = nn.Linear(3 * BOUNDARY_WIDTH, 1)
        self.boundary_evidence = nn.Linear(3 * BOUNDARY_WIDTH + 1, width)
        self.query_norm, self.block_norm, self.norm, self.final_norm = (nn.LayerNorm(width) for _ in range(4))
        self.attention = Attention(width, heads)
        self.gate = nn.Parameter(torch.tensor(0.1))
        self.feed_forward = nn.Sequential(nn.LayerNorm(width), mlp(width, 2 * width, width))

    def initial(self, selection: Selection, letters: Tensor) -> Tensor:
        """[questions, 2 + 2 lettered, width]."""
        named = torch.cat([torch.zeros_like(self.kind[:PAIRS]), letters, letters])
        return self._kinds(len(letters)) + named + selection.summary[:, None]

    def forward(self, states: Tensor, roles: Tensor, read: Tensor, closest: Tensor) -> Tensor:
        """Eq. 18. `closest` is `compare_boundaries` of each parcel with role 1."""
        lettered = closest.shape[1]
        taking_part = torch.tensor(participants(lettered), device=states.device)
        first, second = self.ordered(read)[:, taking_part].unbind(2)
        ordered = torch.cat([first, second, second - first, (second - first) * (second + first)], -1)  # Eq. 17
        evidence = torch.cat(
            [
                self.ordered_evidence(ordered[:, :PAIRS]),
                self.boundary_evidence(closest),
                self.ordered_evidence(ordered[:, against_point(lettered)]),
            ],
            1,
        )
        block = torch.cat([roles[:, taking_part] + self.argument, (evidence + self._kinds(lettered))[:, :, None]], 2)
        change = self.attention(self.query_norm(states)[:, :, None], self.block_norm(block))[:, :, 0]
        states = self.norm(states + self.gate.tanh() * change)
        return self.final_norm(states + self.feed_forward(states))

    def compare_boundaries(self, paths: Tensor, owner: Tensor, lettered: int) -> Tensor:
        """[lettered, lettered, features]: a soft minimum over each two parcels' pairs of path elements."""
        elements = self.boundary(paths)
        first, second = elements[:, None], elements[None]
        pairs = torch.cat([first + second, (first - second).abs(), first * second], -1)
        weights = (-self.boundary_score(pairs).clamp(-15, 15)).exp()
        members = membership(owner, lettered).to(pairs.dtype)
        sums = torch.einsum("ia,abf,jb->ijf", members, torch.cat([weights, weights * pairs], -1), members)
        return torch.cat([-sums[..., :1].log(), sums[..., 1:] / sums[..., :1]], -1)

    def _kinds(self, lettered: int) -> Tensor:
        return self.kind.repeat_interleave(torch.tensor([1, 1, lettered, lettered], device=self.kind.device), 0)
