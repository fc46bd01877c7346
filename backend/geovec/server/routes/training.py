"""The API for training on a layer, and for the checkpoints that come of it."""

from fastapi import APIRouter, Response

from geovec.errors import GeoVecError
from geovec.server.analyst import CurrentAnalyst
from geovec.server.checkpoints import archive
from geovec.server.limits import MIB
from geovec.server.messages import Checkpoint, CheckpointList, ImportRequest, Training, TrainingList, TrainingRequest
from geovec.server.training.process import Finetuning

ZIP = "application/zip"

router = APIRouter()


@router.post("/trainings")
def start_training(request: TrainingRequest, analyst: CurrentAnalyst) -> Training:
    """Fine-tune the model on a layer's polygons. The server runs one training at a time."""
    start = analyst.chosen(request.checkpoint)
    analyst.checkpoints.require_room()
    (layer,) = analyst.uploads.layers([request.layer])
    if not len(layer.polygon_rows):
        raise GeoVecError(f"The layer '{layer.name}' holds no polygons; train on a layer of parcels.")
    return analyst.trainings.start(lambda: Finetuning(request, layer, start, analyst.checkpoints)).describe()


@router.get("/trainings")
def list_trainings(analyst: CurrentAnalyst) -> TrainingList:
    """The analyst's latest training, if any, for a client that has lost its id."""
    latest = analyst.trainings.latest
    return TrainingList(trainings=[latest.describe()] if latest else [])


@router.get("/trainings/{training_id}")
def poll_training(training_id: str, analyst: CurrentAnalyst) -> Training:
    """A training's progress and losses so far, and at the end its checkpoint or its error."""
    return analyst.trainings.get(training_id).describe()


@router.delete("/trainings/{training_id}")
def cancel_training(training_id: str, analyst: CurrentAnalyst) -> Training:
    """End a training, and keep nothing of it. One that has finished is left as it is."""
    training = analyst.trainings.get(training_id)
    training.cancel()
    return training.describe()


@router.get("/checkpoints")
def list_checkpoints(analyst: CurrentAnalyst) -> CheckpointList:
    """The analyst's checkpoints, newest first."""
    return CheckpointList(checkpoints=analyst.checkpoints.listed())


@router.post("/checkpoints")
def import_checkpoint(request: ImportRequest, analyst: CurrentAnalyst) -> Checkpoint:
    """Keep an uploaded zip as a checkpoint. It must be of the server's own model."""
    from geovec.model.checkpoint import SHIPPED  # It imports torch.

    own = analyst.models.own or SHIPPED
    parts, largest = [analyst.uploads.content(digest) for digest in request.parts], analyst.checkpoints.largest(own)
    if sum(map(len, parts)) > largest:
        raise GeoVecError(f"The zip is over {largest / MIB:.0f} MiB; {archive.REMEDY}.")
    return analyst.checkpoints.add_zip(request.name, b"".join(parts), own)


@router.get("/checkpoints/{checkpoint_id}", response_class=Response, responses={200: {"content": {ZIP: {}}}})
def download_checkpoint(checkpoint_id: str, analyst: CurrentAnalyst) -> Response:
    """A zip that can be imported, or unzipped for `geovec serve --checkpoint`."""
    return Response(archive.pack(analyst.checkpoints.folder(checkpoint_id)), media_type=ZIP)


@router.delete("/checkpoints/{checkpoint_id}")
def delete_checkpoint(checkpoint_id: str, analyst: CurrentAnalyst) -> None:
    """Remove a checkpoint from the disk."""
    analyst.checkpoints.delete(checkpoint_id)
