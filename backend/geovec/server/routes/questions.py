"""The API for a question: read it, upload what it needs, measure it, then ask the model as a job."""

from functools import partial
from importlib.metadata import version
from typing import Annotated

import shapely
from fastapi import APIRouter, Body

from geovec import answer
from geovec.answer import Answer, Workspace, pipeline
from geovec.answer.pipeline import Question
from geovec.geometry.frame import to_degrees
from geovec.geometry.scene import IMAGE_SIZE, Scene
from geovec.query.askback import AskBack
from geovec.query.schema import Query
from geovec.server.analyst import CurrentAnalyst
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
def status(analyst: CurrentAnalyst) -> Status:
    """The backend's version and the device that the model runs on."""
    analyst.models.load_reader()  # A client asks this first, so the reader is ready for its first question.
    from geovec.model.hardware import best_device

    models = analyst.models
    return Status(
        version=version("geovec"),
        device=str(best_device()),
        model_loaded=models.is_loaded,
        language_model=models.language_model.endpoint.host if models.language_model else None,
    )


@router.post("/read")
def read(request: ReadRequest, analyst: CurrentAnalyst) -> ReadReply:
    """Turn a question into a typed query, and name the layers, fields and reach that it needs."""
    reading: Query | AskBack
    if request.query is None:
        reading = analyst.models.read(
            request.question, request.catalogue, request.previous, analyst.chosen(request.checkpoint)
        )
    else:
        reading = answer.check(request.query, request.catalogue) or request.query
    if isinstance(reading, AskBack):
        return ReadReply(answer=Answer.asking(reading))
    return ReadReply(query=reading, ignored=list(reading.ignored), needs=answer.needs(reading, request.catalogue))


@router.post("/uploads/missing")
def missing_uploads(request: Digests, analyst: CurrentAnalyst) -> Digests:
    """Which of these uploads the server lacks."""
    return Digests(digests=analyst.uploads.missing(request.digests))


@router.put("/uploads/{digest}")
def upload(
    digest: Digest, content: Annotated[bytes, Body(media_type="application/octet-stream")], analyst: CurrentAnalyst
) -> None:
    """Store a page of features or a picture under its SHA-256."""
    analyst.uploads.put(digest, content)


@router.post("/answer")
def measure(request: AnswerRequest, analyst: CurrentAnalyst) -> AnswerReply:
    """Measure a query. If the model can answer it too, the reply names the window to render for it."""
    prepared = pipeline.prepare(request.query, analyst.workspace(request), request.view, answer.measure)
    if prepared.scene:
        analyst.prepared.keep(request, prepared)
    return AnswerReply(
        answer=prepared.answer and _with_evidence_placed(prepared.answer, request, prepared.workspace),
        scene=_window(prepared.scene, prepared.workspace) if prepared.scene else None,
    )


@router.post("/jobs")
def start_job(request: JobRequest, analyst: CurrentAnalyst) -> Job:
    """Queue the question for the vision-language model. What `/answer` has just measured is not measured again."""
    request = request if request.image else request.model_copy(update={"view": None})
    prepared = analyst.prepared.find(request)
    workspace = prepared.workspace if prepared else analyst.workspace(request)
    image = analyst.uploads.image(request.image) if request.image else None
    model = partial(analyst.models.answerer, analyst.chosen(request.checkpoint))
    question = Question(request.question, explain=request.explain, overlays=request.overlays)

    def work() -> Answer:
        ready = prepared or pipeline.prepare(request.query, workspace, request.view, answer.measure)
        return _with_evidence_placed(pipeline.complete(ready, question, image, model), request, workspace)

    return Job(id=analyst.jobs.submit(work), state="queued")


@router.get("/jobs/{job_id}")
def poll_job(job_id: str, analyst: CurrentAnalyst) -> Job:
    """A job's state, and its answer once it is done."""
    job = analyst.jobs.get(job_id)
    if job.done():
        return Job(id=job_id, state="done", answer=job.result())
    return Job(id=job_id, state="running" if job.running() else "queued")


@router.delete("/jobs/{job_id}")
def cancel_job(job_id: str, analyst: CurrentAnalyst) -> Job:
    """Cancel a job, or forget one that is done."""
    analyst.jobs.cancel(job_id)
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
