"""From perceived states to the spatial memory: selection, then A and Z at each reasoning layer (paper 3.4)."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn

from geovec.geometry.scene import MAX_PARCELS
from geovec.model.backbone.prefill import SceneState, TextState
from geovec.model.config import ModelConfig
from geovec.model.spatial.relation_states import PAIRS, RelationStates, against_point
from geovec.model.spatial.role_states import RoleStates
from geovec.model.spatial.selection import ROLES, RoleSelector, Selection
from geovec.model.v1.relation_readers import Readings
from geovec.model.v1.skips import EncoderSkip, PictureSkip


@dataclass(frozen=True)
class SpatialStates:
    selection: Selection
    roles: list[Tensor]  # A at each reasoning layer
    relations: list[Tensor]  # Z at each reasoning layer
    usable: Tensor  # [questions, memory], false against a point that the question does not have

    @property
    def about(self) -> Tensor:
        """[memory, lettered]: which parcel each state weighs up. The roles and their pair weigh up none."""
        each = torch.eye(self.selection.candidate_logits.shape[1], device=self.usable.device)
        return nn.functional.pad(torch.cat([each, each]), (0, 0, ROLES + PAIRS, 0))

    def memory(self, step: int) -> Tensor:
        """M_sp = [A; Z]."""
        return torch.cat([self.roles[step][:, :ROLES], self.relations[step]], 1)


class Reasoner(nn.Module):
    def __init__(self, backbone_width: int, config: ModelConfig) -> None:
        super().__init__()
        self.letters = nn.Parameter(torch.randn(MAX_PARCELS, config.width))
        self.selector = RoleSelector(backbone_width, config)
        self.roles = RoleStates(backbone_width, config.width)
        self.relations = RelationStates(backbone_width, config.width, config.heads)
        self.skip, self.picture_skip = EncoderSkip(config.width), PictureSkip(config.width)

    def forward(
        self, scene: SceneState, objects: Tensor, text: TextState, readings: Readings | None, looks: Tensor | None
    ) -> SpatialStates:
        """`objects` is O of the lettered parcels. The paper has neither `readings` nor `looks`."""
        lettered = len(objects)
        letters = self.letters[:lettered]
        selection = self.selector(text.words, objects)
        roles, relations = self.roles.initial(selection, letters), self.relations.initial(selection, letters)
        if readings:
            relations = relations + self.skip(readings, selection, text.has_point)
        if looks is not None:
            relations = relations + self.picture_skip(looks, selection)

        owner = scene.owner[scene.owner < lettered]
        # Every second element is a path, unless each parcel is pooled into one token.
        paths = slice(1, None, 2) if len(owner) > lettered else slice(None)
        role_steps, relation_steps = [], []
        for elements, point in zip(scene.reasoning_geometry, text.point_states, strict=True):
            geometry = elements[: len(owner)]
            read = self.roles.read(selection, objects, geometry, owner, point)
            roles = self.roles(roles, read)
            boundaries = self.relations.compare_boundaries(geometry[paths], owner[paths], lettered)
            closest = torch.einsum("qi,ijf->qjf", selection.roles[:, 0], boundaries)
            relations = self.relations(relations, roles, read, closest)
            role_steps.append(roles)
            relation_steps.append(relations)

        usable = text.has_point.new_ones(relations.shape[:2])
        usable[:, against_point(lettered)] = text.has_point[:, None]
        return SpatialStates(selection, role_steps, relation_steps, nn.functional.pad(usable, (ROLES, 0), value=True))
