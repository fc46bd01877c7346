"""Role states A (paper Eq. 16). Every question has the same: roles 1 and 2, the point, and each lettered parcel."""

import torch
from torch import Tensor, nn

from geovec.model.layers import membership, normed_linear
from geovec.model.spatial.selection import ROLES, Selection

FIRST, SECOND, POINT, PARCELS = 0, 1, 2, 3
KEY_WIDTH = 32


class RoleStates(nn.Module):
    def __init__(self, backbone_width: int, width: int) -> None:
        super().__init__()
        self.kind = nn.Parameter(0.5 * torch.randn(PARCELS + 1, width))
        self.object_query = normed_linear(width, KEY_WIDTH)
        self.element_key = normed_linear(backbone_width, KEY_WIDTH)
        self.element_value = normed_linear(backbone_width, width)
        self.write = nn.Linear(width, width)
        self.gate = nn.Parameter(torch.tensor(0.1))
        self.norm = nn.LayerNorm(width)

    def initial(self, selection: Selection, letters: Tensor) -> Tensor:
        """[questions, 3 + lettered, width]."""
        bound = selection.roles @ letters + self.kind[:ROLES]
        others = torch.cat([self.kind[POINT, None], letters + self.kind[PARCELS]]).expand(len(bound), -1, -1)
        return torch.cat([bound, others], 1) + selection.summary[:, None]

    def read(self, selection: Selection, objects: Tensor, geometry: Tensor, owner: Tensor, point: Tensor) -> Tensor:
        """h_r: what each role reads from its parcel's elements, or from Q, at this layer."""
        scores = self.object_query(objects) @ self.element_key(geometry).T / KEY_WIDTH**0.5
        weights = scores.masked_fill(~membership(owner, len(objects)), -torch.inf).softmax(-1)
        parcels = weights @ self.element_value(geometry)
        each = parcels.expand(len(point), -1, -1)
        return torch.cat([selection.roles @ parcels, self.element_value(point)[:, None], each], 1)

    def forward(self, states: Tensor, read: Tensor) -> Tensor:
        return self.norm(states + self.gate.tanh() * self.write(read))
