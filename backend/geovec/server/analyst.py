"""All that one analyst can reach."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated

from fastapi import Depends, Request

from geovec.answer import Workspace
from geovec.geometry.frame import to_degrees
from geovec.server.checkpoints.store import Checkpoints
from geovec.server.jobs import Jobs
from geovec.server.messages import AnswerRequest
from geovec.server.models import Models
from geovec.server.prepared import PreparedAnswers
from geovec.server.training.scheduler import Trainings
from geovec.server.uploads import Uploads


@dataclass(frozen=True)
class Analyst:
    """Only the models are shared."""

    uploads: Uploads
    jobs: Jobs
    checkpoints: Checkpoints
    trainings: Trainings
    models: Models
    prepared: PreparedAnswers = field(default_factory=PreparedAnswers)

    def workspace(self, request: AnswerRequest) -> Workspace:
        layers = self.uploads.layers(request.layers)
        point = request.point
        parcels = next((layer for layer in layers if layer.name == request.parcels), None)
        if point and parcels is not None and request.in_parcel_crs:
            point = to_degrees(parcels.crs).transform(*point)
        rasters = list(map(self.uploads.raster, request.rasters))
        return Workspace(
            layers, request.parcels, request.selection, point, request.tolerance, (), request.mark_ids, rasters
        )

    def chosen(self, checkpoint_id: str | None) -> Path | None:
        """The folder of the analyst's checkpoint, or else of the server's. None stands for the shipped weights."""
        return self.checkpoints.folder(checkpoint_id) if checkpoint_id else self.models.own


async def _current_analyst(request: Request) -> Analyst:
    return request.app.state.analysts[request.scope["analyst"]]


CurrentAnalyst = Annotated[Analyst, Depends(_current_analyst)]
