"""The Python API: open some parcels once, then ask about them."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from geovec.answer import pipeline
from geovec.answer.conversation import next_turn
from geovec.answer.export import export
from geovec.answer.local_engine import LocalEngine
from geovec.answer.pipeline import Engine, Question
from geovec.answer.questions import check_question
from geovec.answer.reply import Answer
from geovec.errors import GeoVecError
from geovec.geometry.predicates import TOLERANCE
from geovec.io.corrections import correct_roles, join_tables
from geovec.io.inputs import input_paths
from geovec.io.map_image import MapImage
from geovec.io.project_files import load_layers, use_id_field
from geovec.io.wordings import load_wordings
from geovec.query.askback import Choice
from geovec.query.catalogue import Term
from geovec.query.evaluation.workspace import FeatureId, Workspace
from geovec.query.schema import Query
from geovec.rules.wordings import Wordings, WordingsError

if TYPE_CHECKING:
    from geovec.answer.language_model import LanguageModel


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
        encoding: str | Sequence[str] | None = None,
        tolerance: float = TOLERANCE,
        terms: Sequence[Term] = (),
        checkpoint: str | Path | None = None,
        backend: Engine | None = None,
        joins: Iterable[str] = (),
        roles: Any = None,
        wordings: Wordings | str | Path | None = None,
        language_model: "LanguageModel | None" = None,
    ) -> None:
        if backend and language_model:
            raise GeoVecError("A server uses its own language model or none; leave yours out, or set it up there.")
        context = context if isinstance(context, Mapping) else list(context)
        self.inputs = input_paths(data, context)
        self.layers, self.tables, self.rasters = load_layers(data, layer, context, crs, encoding)
        if roles is not None:
            correct_roles([*self.layers, *self.tables, *self.rasters], roles)
        join_tables(self.tables, self.layers, joins)
        if id_field:
            use_id_field(self.layers[0], id_field)
        self.tolerance, self.terms = tolerance, terms
        self.wordings = load_wordings(Path(wordings)) if isinstance(wordings, str | Path) else wordings or Wordings()
        self.engine = backend or LocalEngine(Path(checkpoint) if checkpoint else None, language_model)
        self._unselected = self.workspace()

    def workspace(self, select: Iterable[FeatureId] = (), point: tuple[float, float] | None = None) -> Workspace:
        selection = [self._unselected.find(feature) for feature in select]
        layers = [*self.layers, *self.tables]
        named = [Term(**{**term, "layer": term["layer"] or layers[0].name}) for term in self.wordings.terms]
        terms = [*self.terms, *named]
        return Workspace(layers, layers[0].name, selection, point, self.tolerance, terms, rasters=self.rasters)

    def ask(
        self,
        question: str | Query | Choice,
        select: Iterable[FeatureId] = (),
        point: tuple[float, float] | None = None,
        *,
        after: Query | Answer | None = None,
        means: str = "",
        model: bool | None = None,
        picture: MapImage | None = None,
        explain: bool = False,
        overlays: bool = False,
    ) -> Answer:
        """`after` is the query or the answer that this follows up, or the ask-back that it replies to.

        `means` is a plainer wording to read instead. Once that is answered, the pair is kept in `wordings`.

        `picture` is the map that a question may be about.

        `model` adds the vision-language model's own answer. By default it does so only with a `picture`, or to
        `explain` it in the model's words, or for its `overlays`.
        """
        model = bool(picture or explain or overlays) if model is None else model
        turn = next_turn(question, list(select), point, after, self.wordings, means)
        if isinstance(turn, Answer):
            return turn
        text, given = ("", turn.asked) if isinstance(turn.asked, Query) else (turn.asked, None)
        try:
            if given is None:
                check_question(text)  # Before the layers' values are searched for its words.
            asked = Question(text, given, turn.previous, picture, model, explain, overlays)
            answer = pipeline.ask(asked, self.workspace(turn.select, turn.point), self.engine)
            if turn.correction and answer.status == "answered":
                self.wordings.correct(*turn.correction)
        except GeoVecError as error:
            answer = Answer.failed(str(error), error.code)
        except WordingsError as error:
            answer = Answer.failed(str(error))
        for note in turn.notes:
            answer = answer.noting(*note)
        answer._turn = turn
        return answer

    def export(self, answer: Answer, path: str | Path) -> None:
        export(answer, self._unselected, Path(path), self.inputs)
