"""The skips, which the paper lacks: the readers' features enter Z beside the backbone's states."""

import torch
from torch import Tensor, nn

from geovec.model.spatial.relation_states import PAIRS
from geovec.model.spatial.selection import Selection
from geovec.model.v1.relation_readers import READING_WIDTH, Readings

LEAD_GAINS = (2.0, 20.0)
CONTRAST_WIDTH = READING_WIDTH + 2 * len(LEAD_GAINS)


class EncoderSkip(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.pair = nn.Linear(2 * (READING_WIDTH - 1), width)
        self.against_anchor = nn.Linear(2 * CONTRAST_WIDTH + 2, width)
        self.against_point = nn.Linear(CONTRAST_WIDTH + READING_WIDTH + 1, width)
        self.emphasis = nn.Linear(width, width)

    def forward(self, readings: Readings, selection: Selection, has_point: Tensor) -> Tensor:
        """[questions, relations, width], in the order of the relation states. `readings` is per question."""
        roles, offered = selection.roles, selection.candidate_logits > 0
        pairs = torch.einsum("qri,qijf,qrj->qrf", roles, readings.pair[..., 1:], roles.flip(1))
        pairs = torch.cat([pairs, roles @ readings.point[..., 1:] * has_point[:, None, None]], -1)
        from_anchor = torch.einsum("qijf,qj->qif", readings.pair, roles[:, 0])
        standing = 4 * torch.stack([roles[:, 0], selection.candidate_logits.sigmoid()], -1)
        anchor = [contrast(from_anchor, offered), contrast(readings.own, offered), standing]
        point = [contrast(readings.point, offered), readings.point[..., 1:], standing]
        parts = self.pair(pairs), self.against_anchor(torch.cat(anchor, -1)), self.against_point(torch.cat(point, -1))
        # The words scale the evidence, since one lead argues for a parcel under "largest" and against it under "least".
        return 2 * torch.cat(parts, 1) * (1 + self.emphasis(selection.summary))[:, None]


class PictureSkip(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.pair, self.parcel = nn.Linear(3, width, bias=False), nn.Linear(3, width, bias=False)

    def forward(self, looks: Tensor, selection: Selection) -> Tensor:
        """As `EncoderSkip`. `looks` is the picture reader's, [questions, lettered, LOOKS]."""
        sought = selection.look_logits.softmax(-1)[:, :-1]
        match = torch.einsum("qik,qk->qi", looks, sought)
        best, second = nn.functional.pad(match, (0, 1)).topk(2).values.unbind(1)
        overall = torch.stack([sought.sum(1) - best, best - second, second], -1)  # in no parcel, in one, in several
        parcels = self.parcel(match[..., None] * overall[:, None])
        return 4 * torch.cat([self.pair(overall)[:, None].expand(-1, PAIRS, -1), parcels, torch.zeros_like(parcels)], 1)


def contrast(readings: Tensor, offered: Tensor) -> Tensor:
    """Each offered parcel's reading centred across the offered ones, and its magnitude's lead over the best rival's."""
    weights = offered[..., None].to(readings.dtype)
    centred = readings - (weights * readings).sum(1, keepdim=True) / weights.sum(1, keepdim=True).clamp(min=1)

    signed = torch.stack([readings[..., 0], -readings[..., 0]], -1)  # [questions, parcels, highest or lowest]
    rivals = offered[:, None] & ~torch.eye(offered.shape[1], dtype=torch.bool, device=offered.device)
    lead = signed - signed[:, None].masked_fill(~rivals[..., None], -1e3).amax(2)
    leads = [2 + 2 * (gain * lead).tanh() for gain in LEAD_GAINS]
    return weights * torch.cat([centred.tanh() / 4, *leads], -1)
