"""The Python API: open some parcels once, then ask about them."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol

from geovec.answer.export import export
from geovec.answer.measured_answer import measure
from geovec.answer.model_answer import with_model
from geovec.answer.picture_answer import from_picture, picture_scene, without_model
from geovec.answer.questions import QuestionReader, check_question, read
from geovec.answer.reply import Answer
from geovec.errors import GeoVecError
from geovec.geometry.predicates import TOLERANCE
from geovec.io.inputs import input_paths
from geovec.io.map_image import MapImage
from geovec.io.project_files import load_layers, use_id_field
from geovec.query.askback import AskBack
from geovec.query.catalogue import Term
from geovec.query.evaluation.workspace import FeatureId, Workspace
from geovec.query.schema import Picture, Query

if TYPE_CHECKING:
    from geovec.model.answerer import Answerer


class Backend(Protocol):
    """A server that reads and answers in this process's place."""

    def ask(
        self,
        question: str,
        workspace: Workspace,
        model: bool,
        query: Query | None,
        previous: Query | None,
        *,
        picture: MapImage | None,
        explain: bool,
        overlays: bool,
    ) -> Answer: ...


class Project:
    """A parcel layer and its context, from paths or GeoDataFrames. The arguments are those of `geovec ask`."""

    def __init__(
        self,
        data: Any,
        layer: str | None = None,
        context: Iterable[Any] | Mapping[str, Any] = (),
        *,
        id_field: str | None = None,
        crs: str | None = None,
        encoding: str | None = None,
        tolerance: float = TOLERANCE,
        terms: Sequence[Term] = (),
        checkpoint: str | Path | None = None,
        backend: Backend | None = None,
    ) -> None:
        context = context if isinstance(context, Mapping) else list(context)
        self.inputs = input_paths(data, context)
        self.layers = load_layers(data, layer, context, crs, encoding)
        if id_field:
            use_id_field(self.layers[0], id_field)
        self.tolerance, self.terms, self.backend = tolerance, terms, backend
        self.checkpoint = Path(checkpoint) if checkpoint else None
        self._unselected = Workspace(self.layers, self.layers[0].name, tolerance=tolerance)

    def workspace(self, select: Iterable[FeatureId] = (), point: tuple[float, float] | None = None) -> Workspace:
        selection = [self._unselected.find(feature) for feature in select]
        return Workspace(self.layers, self.layers[0].name, selection, point, self.tolerance, self.terms)

    def ask(
        self,
        question: str | Query,
        select: Iterable[FeatureId] = (),
        point: tuple[float, float] | None = None,
        *,
        after: Query | None = None,
        model: bool | None = None,
        picture: MapImage | None = None,
        explain: bool = False,
        overlays: bool = False,
    ) -> Answer:
        """`after` is the query that a follow-up refers to, and `picture` the map that a question may be about.

        `model` adds the vision-language model's own answer. By default it does so only with a `picture`, or to
        `explain` it in the model's words, or for its `overlays`.
        """
        model = bool(picture or explain or overlays) if model is None else model
        text, given = ("", question) if isinstance(question, Query) else (question, None)
        try:
            if given is None:
                check_question(text)  # Before the layers' values are searched for its words.
            workspace = self.workspace(select, point)
            if self.backend:
                return self.backend.ask(
                    text, workspace, model, given, after, picture=picture, explain=explain, overlays=overlays
                )
            query = given or read(text, workspace.catalogue(text), self._reader, after)
            if isinstance(query, AskBack):
                return Answer.asking(query)
            if picture and isinstance(query.output, Picture):
                if not model:
                    return without_model(query, workspace.catalogue())
                return self._look(query, workspace, picture, explain)
            answer = measure(query, workspace)
            if model and text:
                return with_model(answer, workspace, text, self._answerer, explain=explain, overlays=overlays)
            return answer
        except GeoVecError as error:
            return Answer.failed(str(error))

    def export(self, answer: Answer, path: str | Path) -> None:
        export(answer, self._unselected, Path(path), self.inputs)

    def _look(self, query: Query, workspace: Workspace, picture: MapImage, explain: bool) -> Answer:
        view = picture.view(workspace.parcels.crs)
        scene = picture_scene(query, workspace, view)
        if isinstance(scene, Answer):
            return scene
        image = picture.render(scene, workspace.parcels.crs)
        return from_picture(query, workspace, view, image, self._answerer, explain)

    @cached_property
    def _reader(self) -> QuestionReader:
        from geovec.query.reader import Reader  # It imports torch, which a saved query never needs.

        return Reader.load(checkpoint=self.checkpoint)

    @cached_property
    def _loaded_model(self) -> "Answerer | GeoVecError":
        """A failure is kept too, or every line of a batch would wait for the same download."""
        from geovec.model.answerer import Answerer

        try:
            return Answerer.load(self.checkpoint)
        except GeoVecError as error:
            return error

    def _answerer(self) -> "Answerer":
        if isinstance(self._loaded_model, GeoVecError):
            raise self._loaded_model
        return self._loaded_model
