"""The question readers and the vision-language model, each loaded when it is first needed."""

import gc
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TYPE_CHECKING

from cachetools import LRUCache

from geovec import answer
from geovec.query.askback import AskBack
from geovec.query.catalogue import Catalogue
from geovec.query.schema import Query
from geovec.server.checkpoints.archive import READER

if TYPE_CHECKING:
    from geovec.answer.language_model import LanguageModel
    from geovec.model.answerer import Answerer
    from geovec.query.reader import Reader

KEPT_READERS = 3


class Models:
    """A checkpoint is a folder, or None for the shipped one. A load that fails is tried again by the next question."""

    def __init__(self, own: Path | None = None, language_model: "LanguageModel | None" = None) -> None:
        self.own = own
        self.language_model = language_model
        # One thread reads for all, as torch starts a pool of its own for each thread that calls it.
        self._reading = ThreadPoolExecutor(1, "reader")
        self._readers: LRUCache[Path | None, Reader] = LRUCache(KEPT_READERS)
        self._loaded: tuple[Path | None, Answerer] | None = None

    @property
    def is_loaded(self) -> bool:
        return self._loaded is not None

    def load_reader(self) -> None:
        self._reading.submit(self._reader, None).result()

    def read(
        self, question: str, catalogue: Catalogue, previous: Query | None, checkpoint: Path | None
    ) -> Query | AskBack:
        reading = self._reading.submit(lambda: answer.read(question, catalogue, self._reader(checkpoint), previous))
        query = reading.result()
        if self.language_model and isinstance(query, AskBack):  # Off the reader's thread, which others wait for.
            reader = self._reading.submit(self._reader, checkpoint).result()
            return self.language_model.reconsider(query, question, catalogue, previous, reader)
        return query

    def answerer(self, checkpoint: Path | None) -> "Answerer":
        """Only the model's worker calls this. The last model goes before the next loads, as two may not fit."""
        if self._loaded and self._loaded[0] != checkpoint:
            self._loaded = None
            gc.collect()
        if self._loaded is None:
            from geovec.model.answerer import Answerer

            self._loaded = checkpoint, Answerer.load(checkpoint)
        return self._loaded[1]

    def _reader(self, checkpoint: Path | None) -> "Reader":
        from geovec.query.reader import Reader

        taught = next((folder for folder in (checkpoint, self.own) if folder and (folder / READER).exists()), None)
        if taught not in self._readers:
            self._readers[taught] = Reader.load(checkpoint=taught)
        return self._readers[taught]
