"""The question reader and the vision-language model, each loaded when it is first needed."""

import threading
from pathlib import Path
from typing import TYPE_CHECKING

from geovec import answer
from geovec.query.askback import AskBack
from geovec.query.catalogue import Catalogue
from geovec.query.schema import Query

if TYPE_CHECKING:
    from geovec.model.answerer import Answerer
    from geovec.query.reader import Reader


class Models:
    """A load that fails is tried again by the next question."""

    def __init__(self, checkpoint: Path | None = None) -> None:
        self._checkpoint = checkpoint
        self._reading = threading.Lock()
        self._reader: Reader | None = None
        self.loaded_answerer: Answerer | None = None

    def reader(self) -> "Reader":
        with self._reading:
            if self._reader is None:
                from geovec.query.reader import Reader

                self._reader = Reader.load()
            return self._reader

    def read(self, question: str, catalogue: Catalogue, previous: Query | None) -> Query | AskBack:
        reader = self.reader()
        with self._reading:
            return answer.read(question, catalogue, reader, previous)

    def answerer(self) -> "Answerer":
        """Only the model's worker calls this."""
        if self.loaded_answerer is None:
            from geovec.model.answerer import Answerer

            self.loaded_answerer = Answerer.load(self._checkpoint)
        return self.loaded_answerer
