"""The API: read a question, upload what it needs, measure it, then ask the model as a job."""

from dataclasses import dataclass
from functools import partial
from importlib.metadata import version
from typing import Annotated

import shapely
from fastapi import APIRouter, Body, Depends, Request

from geovec import answer
from geovec.answer import Answer, Workspace
from geovec.geometry.frame import to_degrees
from geovec.geometry.scene import IMAGE_SIZE, Scene
from geovec.query.askback import AskBack
from geovec.query.schema import Query
from geovec.server.access import API_VERSION
from geovec.server.jobs import Jobs
from geovec.server.messages import (
    AnswerReply,
    AnswerRequest,
    Digest,
    Digests,
    Job,
    JobRequest,
    ReadReply,
    ReadRequest,
    SceneWindow,
    Status,
)
from geovec.server.models import Models
from geovec.server.uploads import Uploads

router = APIRouter(prefix=f"/v{API_VERSION}")


@dataclass(frozen=True)
class Desk:
    """All that one analyst can reach. Only the models are shared."""

    uploads: Uploads
    jobs: Jobs
    models: Models

    def workspace(self, request: AnswerRequest) -> Workspace:
        layers = [self.uploads.layer(upload) for upload in request.layers]
        point = request.point
        parcels = next((layer for layer in layers if layer.name == request.parcels), None)
        if point and parcels is not None and request.in_parcel_crs:
            point = to_degrees(parcels.crs).transform(*point)
        return Workspace(
            layers, request.parcels, request.selection, point, request.tolerance, mark_ids=request.mark_ids
        )


async def _desk(request: Request) -> Desk:
    return request.app.state.desks[request.scope["analyst"]]


OwnDesk = Annotated[Desk, Depends(_desk)]


@router.get("/status")
def status(desk: OwnDesk) -> Status:
    """The backend's version and the device that the model runs on."""
    desk.models.reader()  # A client asks this first, so the reader is ready for its first question.
    from geovec.model.hardware import best_device

    loaded = desk.models.loaded_answerer is not None
    return Status(version=version("geovec"), device=str(best_device()), model_loaded=loaded)


@router.post("/read")
def read(request: ReadRequest, desk: OwnDesk) -> ReadReply:
    """Turn a question into a typed query, and name the layers, fields and reach that it needs."""
    reading: Query | AskBack
    if request.query is None:
        reading = desk.models.read(request.question, request.catalogue, request.previous)
    else:
        reading = answer.check(request.query, request.catalogue) or request.query
    if isinstance(reading, AskBack):
        return ReadReply(answer=Answer.asking(reading))
    return ReadReply(query=reading, needs=answer.needs(reading, request.catalogue))


@router.post("/uploads/missing")
def missing_uploads(request: Digests, desk: OwnDesk) -> Digests:
    """Which of these uploads the server lacks."""
    return Digests(digests=desk.uploads.missing(request.digests))


@router.put("/uploads/{digest}")
def upload(
    digest: Digest, content: Annotated[bytes, Body(media_type="application/octet-stream")], desk: OwnDesk
) -> None:
    """Store a page of features or a picture under its SHA-256."""
    desk.uploads.put(digest, content)


@router.post("/answer")
def measure(request: AnswerRequest, desk: OwnDesk) -> AnswerReply:
    """Measure a query. If the model can answer it too, the reply names the window to render for it."""
    workspace = desk.workspace(request)
    measured = _measured(request, workspace)
    if measured.status != "answered":
        return AnswerReply(answer=measured)
    scene = answer.model_scene(request.query, workspace)
    if scene is None:
        return AnswerReply(answer=answer.measured_only(measured))
    return AnswerReply(answer=measured, scene=_window(scene, workspace))


@router.post("/jobs")
def start_job(request: JobRequest, desk: OwnDesk) -> Job:
    """Queue the question for the vision-language model."""
    workspace = desk.workspace(request)
    image = desk.uploads.image(request.image) if request.image else None

    def work() -> Answer:
        measured = _measured(request, workspace)
        return answer.with_model(measured, workspace, request.question, desk.models.answerer, image)

    return Job(id=desk.jobs.submit(work), state="queued")


@router.get("/jobs/{job_id}")
def poll_job(job_id: str, desk: OwnDesk) -> Job:
    """A job's state, and its answer once it is done."""
    job = desk.jobs.get(job_id)
    if job.done():
        return Job(id=job_id, state="done", answer=job.result())
    return Job(id=job_id, state="running" if job.running() else "queued")


@router.delete("/jobs/{job_id}")
def cancel_job(job_id: str, desk: OwnDesk) -> Job:
    """Cancel a job, or forget one that is done."""
    desk.jobs.cancel(job_id)
    return Job(id=job_id, state="cancelled")


def _measured(request: AnswerRequest, workspace: Workspace) -> Answer:
    measured = answer.measure(request.query, workspace)
    if not request.in_parcel_crs:
        return measured
    inverse = partial(to_degrees(workspace.parcels.crs).transform, direction="INVERSE")
    shapes = shapely.transform(shapely.from_wkt([item.wkt for item in measured.evidence]), inverse, interleaved=False)
    evidence = [
        item.model_copy(update={"wkt": shape.wkt}) for item, shape in zip(measured.evidence, shapes, strict=True)
    ]
    return measured.model_copy(update={"evidence": evidence})


def _window(scene: Scene, workspace: Workspace) -> SceneWindow:
    return SceneWindow(
        crs=scene.frame.crs.to_wkt(),
        bounds=scene.window.bounds,
        centre=scene.frame.unproject(shapely.Point(scene.window.centre), workspace.parcels.crs)[0].coords[0],
        size=IMAGE_SIZE,
        world_to_image=scene.window.world_to_image,
        parcels=[parcel.wkt for parcel in scene.parcels],
    )
