"""The vision-language model's own answer, set beside the measured one."""

from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np
import shapely
from PIL.Image import Image

from geovec.answer.model_question import ModelQuestion, failure
from geovec.answer.reply import Answer, ModelAnswer
from geovec.geometry import predicates
from geovec.geometry.frame import WGS84, Geometries, LocalFrame, as_array
from geovec.geometry.render import render_scene
from geovec.geometry.scene import MAX_PARCELS, Scene, Window, build_scene, scene_window
from geovec.query import schema as q
from geovec.query.evaluation.workspace import Keys, Workspace

if TYPE_CHECKING:
    from geovec.model.answerer import Answerer

# A window wider than this is no longer a map of parcels, and would draw a county.
WIDEST_SCENE = 50_000.0
POINT = q.Features(source="point")


def model_scene(query: q.Query, workspace: Workspace) -> Scene | None:
    """The scene to show the model, or None if it was not trained on such a question or selection.

    The query decides only whether the model is asked. Nothing of it enters the scene.
    """
    selection = workspace.selection
    if not 1 <= len(selection) <= MAX_PARCELS or workspace.dimensions(selection) != {2}:
        return None
    frame = _frame(workspace)
    selected, point = workspace.shapes(selection, frame), _point(workspace, frame)
    window = scene_window(list(selected), point)
    if not window.side <= WIDEST_SCENE or not _is_trained_on(query, workspace, frame):
        return None
    nearby = np.setdiff1d(_keys_in(window, frame, workspace), selection)
    return build_scene(frame, list(selected), list(workspace.shapes(nearby, frame)), point)


def with_model(
    answer: Answer,
    workspace: Workspace,
    scene: Scene,
    question: str,
    answerer: Callable[[], "Answerer"],
    image: Image | None = None,
    *,
    explain: bool = False,
    overlays: bool = False,
) -> Answer:
    """Adds the model's answer, or a note on why it failed. `image` is a render of the scene's window."""
    try:
        image = image or render_scene(scene.window, list(scene_parcels(scene, workspace)))
        asked = ModelQuestion(answerer(), scene, image, question, _point(workspace, scene.frame))
        generated = asked.answer()
    except Exception as error:  # Whatever stops the model, such as a lack of memory, the measurement stands.
        return answer.noting("model_failed", f"Measured only: {failure(error)}")
    chosen = [] if generated.parcel is None else workspace.ids(workspace.selection[generated.parcel :][:1])
    value = generated.value
    if answer.query and isinstance(answer.query.output, q.Listing):
        agrees = bool(chosen) and chosen[0] in answer.features
    else:
        agrees = type(value) is type(answer.value) and value == answer.value
    model = ModelAnswer(
        text=generated.text, value=value, features=chosen, confidence=generated.confidence, agrees=agrees
    )
    answer = answer.model_copy(update={"model": model})
    if not agrees:
        answer = answer.noting("model_disagrees", f"The model disagrees (“{generated.text}”); the measurement stands.")
    if overlays and generated.parcel is not None:
        answer = asked.with_overlays(answer, generated.parcel, chosen[0], workspace.parcels.crs)
    return asked.with_explanation(answer, generated.text) if explain else answer


def scene_parcels(scene: Scene, workspace: Workspace) -> Geometries:
    """All that a map of the window shows, which may be more than the scene's own parcels."""
    return workspace.shapes(
        np.union1d(_keys_in(scene.window, scene.frame, workspace), workspace.selection), scene.frame
    )


def _frame(workspace: Workspace) -> LocalFrame:
    """Centred on the selection alone, so that every question about it has the same scene."""
    rough = LocalFrame.among(*workspace.places(workspace.selection).T)
    return LocalFrame.around(rough.unproject(workspace.shapes(workspace.selection, rough)), WGS84)


def _point(workspace: Workspace, frame: LocalFrame) -> tuple[float, float] | None:
    return frame.project(shapely.Point(workspace.point), WGS84)[0].coords[0] if workspace.point else None


def _keys_in(window: Window, frame: LocalFrame, workspace: Workspace) -> Keys:
    return workspace.keys_near(workspace.parcels, as_array(shapely.box(*window.bounds)), frame, 0.0)


def _is_trained_on(query: q.Query, workspace: Workspace, frame: LocalFrame) -> bool:
    def selected(features: q.Features) -> Geometries:
        plain = features.source == "selection" and not features.where and not features.rank
        return workspace.shapes(workspace.lettered(features.letters), frame) if plain else as_array([])

    subject, rank = query.subject, query.subject.rank
    own = selected(subject.model_copy(update={"rank": None}))
    match query.output:
        case q.Listing() if rank and (rank.limit, rank.skip) == (1, 0) and len(own) > 1:
            match rank.by:
                case q.Shape(name="area"):
                    return True
                case q.Distance(to=to, between=between) if to == POINT and between != "centres":
                    return between == "boundary" or not shapely.intersects_xy(own, [_point(workspace, frame)]).any()
                case q.Distance(to=to, between="edges" | "boundary"):
                    return len(selected(to)) == 1
        case q.Values(measures=(q.Direction(form="compass", to=to),)) if not rank:
            return len(own) == len(selected(to)) == 1
        case (
            q.Values(measures=(q.Topology(to=to),))
            | q.Check(conditions=(q.Related(relation="inside" | "contains" | "overlaps", to=to),))
        ) if not rank:
            if POINT in (subject, to):
                return len(own) + len(selected(to)) == 1
            asks_overlap = isinstance(query.output, q.Check) and "overlaps" in dict(query.output.conditions[0]).values()
            if len(own) == len(selected(to)) == 1 and not asks_overlap:
                return predicates.topology(own[0], selected(to)[0], workspace.tolerance) not in ("overlaps", "equals")
    return False
