"""Reading, measuring and asking the model in this process."""

from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from PIL.Image import Image

from geovec.answer import pipeline
from geovec.answer.measured_answer import measure
from geovec.answer.pipeline import Prepared, Question
from geovec.answer.questions import QuestionReader, read
from geovec.answer.reply import Answer
from geovec.errors import GeoVecError
from geovec.query.askback import AskBack
from geovec.query.evaluation.workspace import Workspace
from geovec.query.schema import Query

if TYPE_CHECKING:
    from geovec.answer.language_model import LanguageModel
    from geovec.model.answerer import Answerer


class LocalEngine:
    """Loads the reader and the model when they are first needed. Both import torch, which a saved query never needs."""

    def __init__(self, checkpoint: Path | None = None, language_model: "LanguageModel | None" = None) -> None:
        self.checkpoint = checkpoint
        self.language_model = language_model

    def read(self, question: Question, workspace: Workspace) -> Query | Answer:
        if question.query:
            return question.query
        catalogue = workspace.catalogue(question.text)
        query = read(question.text, catalogue, self.reader, question.previous)
        if self.language_model and isinstance(query, AskBack):
            query = self.language_model.reconsider(query, question.text, catalogue, question.previous, self.reader)
        return Answer.asking(query) if isinstance(query, AskBack) else query

    def measure(self, query: Query, workspace: Workspace) -> Answer:
        return measure(query, workspace)

    def complete(self, prepared: Prepared, question: Question, image: Image | None) -> Answer:
        return pipeline.complete(prepared, question, image, self.answerer)

    @cached_property
    def reader(self) -> QuestionReader:
        from geovec.query.reader import Reader

        return Reader.load(checkpoint=self.checkpoint)

    def answerer(self) -> "Answerer":
        if isinstance(self._loaded_model, GeoVecError):
            raise self._loaded_model
        return self._loaded_model

    @cached_property
    def _loaded_model(self) -> "Answerer | GeoVecError":
        """A failure is kept too, or every line of a batch would wait for the same download."""
        from geovec.model.answerer import Answerer

        try:
            return Answerer.load(self.checkpoint)
        except GeoVecError as error:
            return error
