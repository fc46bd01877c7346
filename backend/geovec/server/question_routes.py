"""The API for a question: read it, upload what it needs, measure it, then ask the model as a job."""

from functools import partial
from importlib.metadata import version
from typing import Annotated

import shapely
from fastapi import APIRouter, Body

from geovec import answer
from geovec.answer import Answer, Workspace
from geovec.geometry.frame import to_degrees
from geovec.geometry.scene import IMAGE_SIZE, Scene
from geovec.query.askback import AskBack
from geovec.query.schema import Picture, Query
from geovec.server.desk import OwnDesk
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

router = APIRouter()


@router.get("/status")
def status(desk: OwnDesk) -> Status:
    """The backend's version and the device that the model runs on."""
    desk.models.load_reader()  # A client asks this first, so the reader is ready for its first question.
    from geovec.model.hardware import best_device

    return Status(version=version("geovec"), device=str(best_device()), model_loaded=desk.models.is_loaded)


@router.post("/read")
def read(request: ReadRequest, desk: OwnDesk) -> ReadReply:
    """Turn a question into a typed query, and name the layers, fields and reach that it needs."""
    reading: Query | AskBack
    if request.query is None:
        reading = desk.models.read(
            request.question, request.catalogue, request.previous, desk.chosen(request.checkpoint)
        )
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
    if isinstance(request.query.output, Picture) and request.view:
        seen = answer.picture_scene(request.query, workspace, request.view)
        return AnswerReply(answer=seen) if isinstance(seen, Answer) else AnswerReply(scene=_window(seen, workspace))
    measured = _with_evidence_placed(answer.measure(request.query, workspace), request, workspace)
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
    model = partial(desk.models.answerer, desk.chosen(request.checkpoint))

    def work() -> Answer:
        query, explain = request.query, request.explain
        if isinstance(query.output, Picture) and request.view and image:
            reply = answer.from_picture(query, workspace, request.view, image, model, explain=explain)
        else:
            measured = answer.measure(query, workspace)
            reply = answer.with_model(
                measured, workspace, request.question, model, image, explain=explain, overlays=request.overlays
            )
        return _with_evidence_placed(reply, request, workspace)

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


def _with_evidence_placed(reply: Answer, request: AnswerRequest, workspace: Workspace) -> Answer:
    if not request.in_parcel_crs:
        return reply
    inverse = partial(to_degrees(workspace.parcels.crs).transform, direction="INVERSE")
    shapes = shapely.transform(shapely.from_wkt([item.wkt for item in reply.evidence]), inverse, interleaved=False)
    evidence = [item.model_copy(update={"wkt": shape.wkt}) for item, shape in zip(reply.evidence, shapes, strict=True)]
    return reply.model_copy(update={"evidence": evidence})


def _window(scene: Scene, workspace: Workspace) -> SceneWindow:
    return SceneWindow(
        crs=scene.frame.crs.to_wkt(),
        bounds=scene.window.bounds,
        centre=scene.frame.unproject(shapely.Point(scene.window.centre), workspace.parcels.crs)[0].coords[0],
        size=IMAGE_SIZE,
        world_to_image=scene.window.world_to_image,
        parcels=[parcel.wkt for parcel in scene.parcels],
    )
