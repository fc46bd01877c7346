"""The API for training on a layer, and for the checkpoints that come of it."""

from fastapi import APIRouter, Response

from geovec.errors import GeoVecError
from geovec.server import archive
from geovec.server.desk import OwnDesk
from geovec.server.finetuning import Finetuning
from geovec.server.limits import MIB
from geovec.server.messages import Checkpoint, CheckpointList, ImportRequest, Training, TrainingList, TrainingRequest

ZIP = "application/zip"

router = APIRouter()


@router.post("/trainings")
def start_training(request: TrainingRequest, desk: OwnDesk) -> Training:
    """Fine-tune the model on a layer's polygons. The server runs one training at a time."""
    start = desk.chosen(request.checkpoint)
    desk.checkpoints.require_room()
    (layer,) = desk.uploads.layers([request.layer])
    if not len(layer.polygon_rows):
        raise GeoVecError(f"The layer '{layer.name}' holds no polygons; train on a layer of parcels.")
    return desk.trainings.start(lambda: Finetuning(request, layer, start, desk.checkpoints)).describe()


@router.get("/trainings")
def list_trainings(desk: OwnDesk) -> TrainingList:
    """The analyst's latest training, if any, for a client that has lost its id."""
    latest = desk.trainings.latest
    return TrainingList(trainings=[latest.describe()] if latest else [])


@router.get("/trainings/{training_id}")
def poll_training(training_id: str, desk: OwnDesk) -> Training:
    """A training's progress and losses so far, and at the end its checkpoint or its error."""
    return desk.trainings.get(training_id).describe()


@router.delete("/trainings/{training_id}")
def cancel_training(training_id: str, desk: OwnDesk) -> Training:
    """End a training, and keep nothing of it. One that has finished is left as it is."""
    training = desk.trainings.get(training_id)
    training.cancel()
    return training.describe()


@router.get("/checkpoints")
def list_checkpoints(desk: OwnDesk) -> CheckpointList:
    """The analyst's checkpoints, newest first."""
    return CheckpointList(checkpoints=desk.checkpoints.listed())


@router.post("/checkpoints")
def import_checkpoint(request: ImportRequest, desk: OwnDesk) -> Checkpoint:
    """Keep an uploaded zip as a checkpoint. It must be of the server's own model."""
    from geovec.model.checkpoint import SHIPPED  # It imports torch.

    own = desk.models.own or SHIPPED
    parts, largest = [desk.uploads.content(digest) for digest in request.parts], desk.checkpoints.largest(own)
    if sum(map(len, parts)) > largest:
        raise GeoVecError(f"The zip is over {largest / MIB:.0f} MiB; {archive.REMEDY}.")
    return desk.checkpoints.add_zip(request.name, b"".join(parts), own)


@router.get("/checkpoints/{checkpoint_id}", response_class=Response, responses={200: {"content": {ZIP: {}}}})
def download_checkpoint(checkpoint_id: str, desk: OwnDesk) -> Response:
    """A zip that can be imported, or unzipped for `geovec serve --checkpoint`."""
    return Response(archive.pack(desk.checkpoints.folder(checkpoint_id)), media_type=ZIP)


@router.delete("/checkpoints/{checkpoint_id}")
def delete_checkpoint(checkpoint_id: str, desk: OwnDesk) -> None:
    """Remove a checkpoint from the disk."""
    desk.checkpoints.delete(checkpoint_id)
