"""The lines of a `--batch` file."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Self

from pydantic import BaseModel, ValidationError, model_validator

from geovec.answer import Answer
from geovec.answer.questions import first_fault
from geovec.errors import GeoVecError
from geovec.query.evaluation.workspace import FeatureId
from geovec.query.schema import Query

MAX_LINE_LENGTH = 1_000_000
MAX_BATCH_BYTES = 100_000_000


class Line(BaseModel):
    """Other keys are ignored, so a line may carry its owner's own id or comment."""

    question: str | None = None
    query: Query | None = None
    means: str = ""
    follow_up: bool = False
    select: list[FeatureId] | None = None
    point: tuple[float, float] | None = None

    @model_validator(mode="after")
    def _asks_one_thing(self) -> Self:
        if (self.question is None) == (self.query is None):
            raise ValueError("give a question or a query")
        if self.means and self.query:
            raise ValueError("`means` goes with a question")
        return self


def answer_batch(
    path: Path, ask: Callable[..., Answer], select: Sequence[FeatureId], point: tuple[float, float] | None
) -> Iterator[Answer]:
    """One answer for each line that is not blank.

    `select` and `point` serve the lines that give none, but a follow-up keeps those of the line before.
    """
    last, chosen, place = None, select, point
    for number, text in enumerate(_lines(path), 1):
        if len(text) > MAX_LINE_LENGTH:
            yield Answer.failed(f"Line {number} is over {MAX_LINE_LENGTH:,} characters; put one question on a line.")
        elif "\ufffd" in text or "\0" in text:
            yield Answer.failed(f"GeoVec cannot read line {number}, as it is not UTF-8; save the file as UTF-8.")
        elif text.strip():
            try:
                line = Line.model_validate_json(text)
            except ValidationError as error:
                last = None
                example = '{"question": "…", "select": [1], "point": [lon, lat]}'
                yield Answer.failed(f"GeoVec cannot read line {number} ({first_fault(error)}); write it as {example}.")
            else:
                if not line.follow_up:
                    last, chosen, place = None, select, point
                chosen, place = chosen if line.select is None else line.select, line.point or place
                last = ask(line.query or line.question, chosen, place, after=last, means=line.means)
                yield last


def _lines(path: Path) -> Iterator[str]:
    """An overlong line is cut, and the rest of it skipped, so that it is never held whole."""
    if path.is_file() and not path.stat().st_size:
        raise GeoVecError(f"{path} is empty; write one question a line.")
    if path.is_file() and path.stat().st_size > MAX_BATCH_BYTES:
        raise GeoVecError(f"{path.name} is over {MAX_BATCH_BYTES // 10**6} MB; split it into smaller batches.")
    try:
        with path.open(encoding="utf-8-sig", errors="replace") as file:
            while text := file.readline(MAX_LINE_LENGTH + 1):
                rest = text
                while rest and not rest.endswith("\n"):
                    rest = file.readline(MAX_LINE_LENGTH)
                yield text
    except OSError as error:
        raise GeoVecError(f"GeoVec cannot read {path} ({error.strerror}); check the path.") from error
