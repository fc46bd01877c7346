"""What only a picture of the map holds, which the model answers alone."""

from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import shapely
from PIL.Image import Image

from geovec.answer.model_answer import WIDEST_SCENE
from geovec.answer.model_question import ModelQuestion, failure
from geovec.answer.reply import Answer, ModelAnswer, Table
from geovec.geometry.frame import LocalFrame, as_array, to_degrees
from geovec.geometry.predicates import more_than_sliver
from geovec.geometry.scene import MAX_PARCELS, Scene, Window
from geovec.io.map_image import View
from geovec.query import schema as q
from geovec.query.askback import UnclearError
from geovec.query.catalogue import Catalogue
from geovec.query.evaluation.evaluator import Evaluator
from geovec.query.evaluation.workspace import Keys, Workspace
from geovec.query.results.description import describe
from geovec.query.wording.statements import Statements
from geovec.query.wording.text import sentence

if TYPE_CHECKING:
    from geovec.model.answerer import Answerer, Generated

MIN_CONFIDENCE = 0.6
# The share of the window's side that the largest parcel must span: 16 pixels, one patch of the vision tower.
SMALLEST_SPAN = 1 / 32
# Before exact shapes are worked out, this many parcels near the view show that it holds too many.
CROWD = 2000
TOO_MANY = f"The model chooses among at most {MAX_PARCELS} parcels, and more are in view; zoom in, or select some."
TOO_FAR = "The parcels are too small to be seen in this view; zoom in."
UNSURE = {
    "none": "The model sees no such parcel among {among}; check the view and the selection, or select the parcel.",
    "several": "The model sees several such parcels among {among}; zoom in, or select fewer.",
}


class Sight(NamedTuple):
    """`keys` are those of the scene's parcels, in order."""

    scene: Scene
    keys: Keys


def picture_scene(query: q.Query, workspace: Workspace, view: View) -> Scene | Answer:
    """The scene whose window must be rendered for a picture question, or else an answer that asks back."""
    try:
        return _sight(_picture(query), workspace, view).scene
    except UnclearError as unclear:
        return _about(query, workspace.catalogue(), Answer.asking(unclear.ask_back))


def without_model(query: q.Query, catalogue: Catalogue) -> Answer:
    text = "Only the model can answer a question about the picture, and it is turned off; leave out --no-model."
    return _about(query, catalogue, Answer(status="unsupported", code="model_off", text=text))


def from_picture(
    query: q.Query,
    workspace: Workspace,
    view: View,
    image: Image,
    answerer: Callable[[], "Answerer"],
    explain: bool = False,
) -> Answer:
    """`image` is a render of `picture_scene`'s window. What goes wrong comes back as a status."""
    try:
        answer = _looked(_picture(query), workspace, view, image, answerer, explain)
    except UnclearError as unclear:
        answer = Answer.asking(unclear.ask_back)
    except Exception as error:  # Such as a lack of memory.
        answer = Answer.failed(
            f"Only the model can read the picture, and it gave no answer: {failure(error)}", "model_failed"
        )
    return _about(query, workspace.catalogue(), answer)


def _picture(query: q.Query) -> q.Picture:
    if not isinstance(query.output, q.Picture):
        raise UnclearError("That question is not about the picture; have it measured.")
    return query.output


def _about(query: q.Query, catalogue: Catalogue, answer: Answer) -> Answer:
    """A saved query's earlier pick is dropped, so that a follow-up never goes on from another picture's parcel."""
    asked = answer.query or q.Query(output=query.output)
    return answer.model_copy(update={"source": "model", "query": asked, "reading": describe(query, catalogue)})


def _looked(
    picture: q.Picture,
    workspace: Workspace,
    view: View,
    image: Image,
    answerer: Callable[[], "Answerer"],
    explain: bool,
) -> Answer:
    sight = _sight(picture, workspace, view)
    asked = ModelQuestion(answerer(), sight.scene, image, picture.question)
    if picture.asks == "description":
        return Answer(status="answered", text=asked.description())
    if not asked.answerer.reads_pictures:
        text = "This checkpoint is not trained to pick a parcel from the picture; switch to the shipped one."
        return Answer(status="unsupported", code="cannot_tell", text=text)
    generated = asked.answer()
    if generated.parcel is None or generated.confidence < MIN_CONFIDENCE:
        return _unsure(generated, workspace, sight)
    answer = _chosen(picture, generated, generated.parcel, workspace, sight)
    answer = asked.with_overlays(answer, generated.parcel, answer.features[0], workspace.parcels.crs)
    if not explain:
        return answer
    answer = asked.with_explanation(answer, generated.text)
    letter = f"The model's own letter for its pick is {generated.text}."
    return answer.noting("model_letter", letter) if answer.explanation else answer


def _among(workspace: Workspace, sight: Sight) -> str:
    return f"the {len(sight.keys)} {'selected and ' * bool(len(workspace.selection))}in view"


def _unsure(generated: "Generated", workspace: Workspace, sight: Sight) -> Answer:
    doubt = "The model is not sure which of {among} is meant; zoom in, or select the parcel."
    text = UNSURE.get(str(generated.value), doubt) if generated.confidence >= MIN_CONFIDENCE else doubt
    return Answer(status="unclear", code="model_unsure", text=text.format(among=_among(workspace, sight)))


def _chosen(picture: q.Picture, generated: "Generated", index: int, workspace: Workspace, sight: Sight) -> Answer:
    key = int(sight.keys[index])
    layer, row = workspace.locate(key)
    subject = q.Features(
        layer=None if layer is workspace.parcels else layer.name,
        ids=layer.ids[row : row + 1].tolist(),
        pick=q.Pick(question=picture.question, selected=len(workspace.selection)),
    )
    query = q.Query(subject=subject, output=picture)
    say = Statements(query, Evaluator(workspace), workspace.catalogue())
    name, features = say.name(key), workspace.ids(np.array([key]))
    among = _among(workspace, sight)
    notes = {"unmeasured": f"The model chose among {among}. Nothing has measured this, so check it on the map."}
    shapes = as_array(sight.scene.parcels)
    sharing = shapely.area(shapely.intersection(shapes, shapes[index])) > shapes[index].area / 2
    if len(others := sight.keys[sharing & (sight.keys != key)]):
        notes["stacked"] = sentence(f"a picture cannot tell it from what covers the same ground: {say.names(others)}")
    return Answer(
        status="answered",
        text=f"The model reads from the picture that it is {name} (confidence {generated.confidence:.1%}).",
        features=features,
        # The letter that the model wrote counts the parcels in view, and means nothing to the user.
        model=ModelAnswer(text=name, value=None, features=features, confidence=generated.confidence, agrees=None),
        notes=list(notes.values()),
        note_codes=list(notes),
        query=query,
        table=Table.of({"id": features}),
    )


def _sight(picture: q.Picture, workspace: Workspace, view: View) -> Sight:
    frame, window, seen = _window(view, workspace)
    choosing = picture.asks == "parcel"
    if choosing and len(workspace.selection):
        keys = workspace.selection
        if workspace.dimensions(keys) != {2}:
            raise UnclearError("The model chooses only among polygons; select parcels alone, or nothing.")
    else:
        keys = workspace.keys_near(workspace.parcels, as_array(seen), frame, 0.0)
    if len(keys) > CROWD:
        if choosing:
            raise UnclearError(TOO_MANY)
        keys = keys[:: len(keys) // CROWD + 1]
    shapes = workspace.shapes(keys, frame)
    visible = shapely.intersection(shapes, seen)
    kept = np.flatnonzero(more_than_sliver(visible, workspace.tolerance))
    if not len(kept):
        which = "selected parcel" if choosing and len(workspace.selection) else "parcel"
        raise UnclearError(f"No {which} is in view; move the map, or check the picture's place and CRS.")
    if choosing:
        if len(kept) > MAX_PARCELS:
            raise UnclearError(TOO_MANY)
        bounds = shapely.bounds(shapes[kept])
        if (bounds[:, 2:] - bounds[:, :2]).max() < SMALLEST_SPAN * window.side:
            raise UnclearError(TOO_FAR)
    else:  # A description is of the whole picture, so the parcels that fill most of it will do.
        kept = kept[np.argsort(-shapely.area(visible[kept]), kind="stable")[:MAX_PARCELS]]
    return Sight(Scene(frame, tuple(shapes[kept]), len(kept), window), keys[kept])


def _window(view: View, workspace: Workspace) -> tuple[LocalFrame, Window, shapely.Geometry]:
    """The square around the view, and the part of it that the picture shows."""
    corners, crs = np.array(view.corners), workspace.parcels.crs
    lon, lat = to_degrees(crs).transform(*corners.T)
    if not (np.isfinite(lon).all() and (np.abs(lat) <= 90).all()):
        raise UnclearError("The view is not on the Earth; zoom to the parcels, or check the picture's place and CRS.")
    frame = LocalFrame.among(lon, lat)
    outline = shapely.MultiPoint(frame.project_coordinates(corners, crs)).convex_hull
    west, south, east, north = outline.bounds
    side = max(east - west, north - south)
    if not side <= WIDEST_SCENE:
        raise UnclearError(TOO_FAR)
    window = Window((west + east - side) / 2, (south + north - side) / 2, side)
    return frame, window, outline if view.clipped else shapely.box(*window.bounds)
