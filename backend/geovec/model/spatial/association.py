"""Which picture patches belong to which parcel (paper Eq. 4)."""

import torch
from torch import Tensor, nn

from geovec.model.backbone.prefill import SceneState
from geovec.model.layers import mean_by_owner, mlp, normed_linear
from geovec.model.v1.relation_readers import LOG_SCALE, READING_WIDTH, log_length

KEY_WIDTH = 64


class Association(nn.Module):
    """Both methods give logits, [parcels, visual tokens]."""

    def __init__(self, backbone_width: int) -> None:
        super().__init__()
        self.parcel_key = normed_linear(backbone_width, KEY_WIDTH)
        self.patch_key = normed_linear(backbone_width, KEY_WIDTH)
        self.overlap = mlp(READING_WIDTH, READING_WIDTH, 1)

    def forward(self, scene: SceneState, parcels: int) -> Tensor:
        """s_ip of Eq. 4, from the backbone's states."""
        pooled = mean_by_owner(scene.geometry, scene.owner, parcels)
        return self.parcel_key(pooled) @ self.patch_key(scene.visual).T / KEY_WIDTH**0.5

    def through_skip(self, quarters: Tensor) -> Tensor:
        """A departure: from the relation readers' reading of `patch_quarters`, [patches, 4, parcels, READING_WIDTH]."""
        reach = quarters[..., :1] - log_length(quarters.new_tensor(len(quarters) ** -0.5 / 4))
        return LOG_SCALE * self.overlap(torch.cat([2 * reach, quarters[..., 1:]], -1))[..., 0].amax(1).T


def patch_quarters(grid: int, device: torch.device) -> Tensor:
    """The centres of each patch's four quarters, in window units: [patches, 4, 2]."""
    steps = ((torch.arange(2 * grid, device=device) + 0.5) / (2 * grid) - 0.5).view(grid, 2)
    east, north = torch.broadcast_tensors(steps[None, :, None, :], -steps[:, None, :, None])
    return torch.stack([east, north], -1).view(grid * grid, 4, 2)
