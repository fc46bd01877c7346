"""Object states O (paper 3.3, and the first line of Eq. 16)."""

import torch
from torch import Tensor, nn

from geovec.model.backbone.masks import object_mask
from geovec.model.layers import Attention, membership, normed_linear


class ObjectStates(nn.Module):
    def __init__(self, backbone_width: int, width: int, heads: int) -> None:
        super().__init__()
        self.initial = nn.Parameter(0.02 * torch.randn(width))
        self.perceived = normed_linear(backbone_width, width)
        self.attention = Attention(width, heads)
        self.norm = nn.LayerNorm(width)

    def forward(self, geometry: Tensor, owner: Tensor, visual: Tensor, footprints: Tensor, letters: Tensor) -> Tensor:
        """[parcels, width]. `letters` is [lettered, width], for the first parcels."""
        parcels = len(footprints)
        initial = self.initial + nn.functional.pad(letters, (0, 0, 0, parcels - len(letters)))
        memory = torch.cat([initial, self.perceived(torch.cat([geometry, visual]))])
        return self.norm(initial + self.attention(initial, memory, object_mask(membership(owner, parcels), footprints)))
