"""Object states O, and the association of parcels with picture patches (paper 3.3: Eq. 4, and Eq. 16's first line)."""

import torch
from torch import Tensor, nn

from geovec.model.attention import object_mask
from geovec.model.layers import Attention, mean_by_owner, membership, normed_linear

ASSOCIATION_WIDTH = 64


class ObjectStates(nn.Module):
    def __init__(self, backbone_width: int, width: int, heads: int) -> None:
        super().__init__()
        self.initial = nn.Parameter(0.02 * torch.randn(width))
        self.perceived = normed_linear(backbone_width, width)
        self.attention = Attention(width, heads)
        self.norm = nn.LayerNorm(width)
        self.parcel_key = normed_linear(backbone_width, ASSOCIATION_WIDTH)
        self.patch_key = normed_linear(backbone_width, ASSOCIATION_WIDTH)

    def forward(self, geometry: Tensor, owner: Tensor, visual: Tensor, footprints: Tensor, letters: Tensor) -> Tensor:
        """[parcels, width]. `letters` is [lettered, width], for the first parcels."""
        parcels = len(footprints)
        initial = self.initial + nn.functional.pad(letters, (0, 0, 0, parcels - len(letters)))
        memory = torch.cat([initial, self.perceived(torch.cat([geometry, visual]))])
        return self.norm(initial + self.attention(initial, memory, object_mask(membership(owner, parcels), footprints)))

    def associate(self, geometry: Tensor, owner: Tensor, visual: Tensor, parcels: int) -> Tensor:
        """s_ip of Eq. 4: [parcels, visual tokens]."""
        pooled = mean_by_owner(geometry, owner, parcels)
        return self.parcel_key(pooled) @ self.patch_key(visual).T / ASSOCIATION_WIDTH**0.5
