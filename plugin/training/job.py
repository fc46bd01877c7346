"""A training on the backend, from its upload to its end. The dialog and Processing both use it."""

from __future__ import annotations

from collections.abc import Callable
from concurrent.futures import CancelledError
from dataclasses import dataclass
from typing import Any

from qgis.core import QgsFeedback

from ..backend.client import Client
from ..backend.replies import Checkpoint, Training, parse
from ..common.flow import cancellable, in_background, sleep
from ..common.messages import BackendError, UserError, tr
from ..export.catalogue import project_catalogue
from ..export.upload import upload_layer
from ..project.layers import ProjectLayers
from ..project.snapshot import Snapshot
from ..rules.roles import LayerRole
from ..rules.stand_ins import StandIns
from ..rules.wordings import rewrite

DEFAULT_MINUTES, MAX_MINUTES = 12, 240
MAX_NAME_LENGTH = 200
NAMEABLE_LETTERS = 8  # A to H. With more, the word "I" could be taken for a parcel.
POLL_MILLISECONDS = 500
POLL_TRIES = 6


@dataclass(frozen=True)
class TrainingPlan:
    """With `corrected`, the question reader also learns the corrected questions about those layers."""

    layer: Snapshot
    minutes: int
    name: str
    corrected: ProjectLayers | None = None


async def start_training(client: Client, plan: TrainingPlan, feedback: QgsFeedback) -> Training:
    """It goes on from the checkpoint in use. Once the request is made, it is `follow` that acts on a cancel."""
    request = await cancellable(_request(client, plan, feedback), feedback)
    return parse(Training, await client.call("POST", "trainings", request))


async def running_training(client: Client) -> Training | None:
    """One that was left running on a server."""
    trainings = [parse(Training, one) for one in (await client.call("GET", "trainings"))["trainings"]]
    return next((training for training in trainings if training.state == "running"), None)


async def follow(
    client: Client, training: Training, show: Callable[[Training], None], feedback: QgsFeedback
) -> Checkpoint:
    """Shows each step, and gives the new checkpoint."""
    while training.state == "running":
        show(training)
        training = await _poll(client, f"trainings/{training.id}", feedback)
    if training.state == "cancelled":
        raise CancelledError
    if training.checkpoint is None:
        raise UserError(training.error)
    show(training)
    return training.checkpoint


def status_line(training: Training) -> str:
    seconds = training.seconds_left
    if seconds is None:
        return f"{training.stage}…"
    left = (
        tr("about {count} min left").format(count=round(seconds / 60)) if seconds >= 60 else tr("under a minute left")
    )
    return f"{training.stage}: {left}"


async def corrected_questions(project_layers: ProjectLayers, private: bool, feedback: QgsFeedback) -> dict[str, Any]:
    """The project's corrections, with the catalogue against which they are read."""
    state = project_layers.state
    # The trainer knows none of the office's terms, so it gets each plain wording as it is read.
    pairs = {asked: rewrite(asked, state.wordings, means).text for asked, means in state.corrections.items()}
    words = " ".join([*pairs, *pairs.values()])
    catalogue = await in_background(project_catalogue, project_layers, words, private, feedback)
    catalogue["terms"] = StandIns(catalogue, local=not private).terms(catalogue["terms"], words)
    return {
        "corrections": [{"question": asked, "means": means} for asked, means in pairs.items()],
        "catalogue": {**catalogue, "selection": [project_layers.parcels.name] * NAMEABLE_LETTERS},
    }


async def _request(client: Client, plan: TrainingPlan, feedback: QgsFeedback) -> dict[str, Any]:
    layer = {"name": plan.layer.name, "count": plan.layer.count or 0, "role": LayerRole.PARCELS, "fields": []}
    marks = StandIns({"parcels": plan.layer.name, "layers": [layer]}, local=client.address.local)
    request = {
        "layer": await upload_layer(client, plan.layer, [], None, marks, feedback),
        "minutes": plan.minutes,
        "name": (plan.name.strip() or plan.layer.name)[:MAX_NAME_LENGTH],
        "checkpoint": client.checkpoint,
    }
    if plan.corrected and plan.corrected.state.corrections:
        request.update(await corrected_questions(plan.corrected, not client.address.local, feedback))
    return request


async def _poll(client: Client, path: str, feedback: QgsFeedback) -> Training:
    """A training takes long enough for a connection to drop and come back."""
    tries = POLL_TRIES
    while True:
        await sleep(POLL_MILLISECONDS)
        try:
            return parse(Training, await client.call("DELETE" if feedback.isCanceled() else "GET", path))
        except UserError as error:
            tries -= 1
            if not tries or (isinstance(error, BackendError) and error.code == "no_training"):
                raise
