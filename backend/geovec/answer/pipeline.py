"""A question's way to its answer. The command line, Python, the client of a server and the server all go by it.

read -> prepare (measure it, or find what the picture shows) -> complete (ask the model, if it has a part)
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Protocol

from PIL.Image import Image

from geovec.answer.model_answer import model_scene, with_model
from geovec.answer.picture_answer import from_picture, picture_scene, without_model
from geovec.answer.reply import Answer
from geovec.geometry.scene import Scene
from geovec.io.map_image import MapImage, View
from geovec.query.evaluation.workspace import Workspace
from geovec.query.schema import Picture, Query

if TYPE_CHECKING:
    from geovec.model.answerer import Answerer


@dataclass(frozen=True)
class Question:
    """With a `query`, the text is not read. `previous` is the query that a follow-up refers to."""

    text: str
    query: Query | None = None
    previous: Query | None = None
    picture: MapImage | None = None
    model: bool = True
    explain: bool = False
    overlays: bool = False


@dataclass(frozen=True)
class Prepared:
    """All that is known without the model. `scene` is what to show it, and is None where it has no part.

    `answer` is None where only the model can answer, which it does from what lies in `view`.
    """

    query: Query
    workspace: Workspace
    answer: Answer | None
    scene: Scene | None = None
    view: View | None = None


class Engine(Protocol):
    """Where the work is done: in this process, or on a server."""

    def read(self, question: Question, workspace: Workspace) -> Query | Answer: ...

    def measure(self, query: Query, workspace: Workspace) -> Answer: ...

    def complete(self, prepared: Prepared, question: Question, image: Image | None) -> Answer: ...


def ask(question: Question, workspace: Workspace, engine: Engine) -> Answer:
    """The whole way. A server's routes take the same steps, one to a request."""
    query = engine.read(question, workspace)
    if isinstance(query, Answer):
        return query
    # The talk belongs to this question alone, so the query that a follow-up goes on from has none.
    answer = _answer(query.model_copy(update={"ignored": ()}), question, workspace, engine)
    return answer.ignoring(query.ignored)


def _answer(query: Query, question: Question, workspace: Workspace, engine: Engine) -> Answer:
    picture, crs = question.picture if isinstance(query.output, Picture) else None, workspace.parcels.crs
    model = question.model and bool(question.text or picture)  # A saved query has no words to put to the model.
    prepared = prepare(query, workspace, picture.view(crs) if picture else None, engine.measure, model)
    if prepared.scene is None:
        assert prepared.answer, "a question is left unanswered only for the model"
        return prepared.answer
    return engine.complete(prepared, question, picture.render(prepared.scene, crs) if picture else None)


def prepare(
    query: Query,
    workspace: Workspace,
    view: View | None,
    measure: Callable[[Query, Workspace], Answer],
    model: bool = True,
) -> Prepared:
    """Chooses between the picture, a measurement, and a measurement with the model's answer beside it."""
    if isinstance(query.output, Picture) and view:
        seen = picture_scene(query, workspace, view) if model else without_model(query, workspace.catalogue())
        if isinstance(seen, Answer):
            return Prepared(query, workspace, seen)
        return Prepared(query, workspace, None, seen, view)
    answer = measure(query, workspace)
    scene = model_scene(query, workspace) if model and answer.status == "answered" else None
    return Prepared(query, workspace, answer, scene)


def complete(prepared: Prepared, question: Question, image: Image | None, answerer: Callable[[], "Answerer"]) -> Answer:
    """Asks the model in this process. `image` is a render of the scene's window; without one, the parcels are drawn."""
    workspace, explain = prepared.workspace, question.explain
    if prepared.answer is None:
        assert prepared.view and image, "a question about the picture comes with one"
        return from_picture(prepared.query, workspace, prepared.view, image, answerer, explain)
    if prepared.scene is None:
        return prepared.answer
    shown = prepared.scene, question.text, answerer, image
    return with_model(prepared.answer, workspace, *shown, explain=explain, overlays=question.overlays)
