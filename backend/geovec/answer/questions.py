"""From words, or from a saved file, to a typed query."""

import re
from pathlib import Path
from typing import Protocol

from pydantic import ValidationError

from geovec.errors import GeoVecError
from geovec.files import replacing
from geovec.io.inputs import check_replaceable
from geovec.query.askback import AskBack
from geovec.query.catalogue import Catalogue
from geovec.query.checking import check
from geovec.query.schema import MAX_QUESTION_LENGTH, Query

MAX_QUERY_BYTES = 1_000_000


class QuestionReader(Protocol):
    def read(self, question: str, catalogue: Catalogue, previous: Query | None = None) -> Query | AskBack: ...

    def is_at_odds(self, question: str, query: Query, catalogue: Catalogue) -> bool: ...


def check_question(question: str) -> None:
    if not question.strip():
        raise GeoVecError("The question is empty; type one, such as 'How big is this parcel?'.")
    if len(question) > MAX_QUESTION_LENGTH:
        raise GeoVecError(f"The question is over {MAX_QUESTION_LENGTH:,} characters long; shorten it.")
    if re.search("[\ud800-\udfff]", question):  # Python's stand-ins for bytes that the terminal could not decode.
        raise GeoVecError("The question is not valid text; set the terminal to UTF-8, and type it again.")


def read(question: str, catalogue: Catalogue, reader: QuestionReader, previous: Query | None = None) -> Query | AskBack:
    """`previous` is the query that a follow-up refers to."""
    check_question(question)
    query = reader.read(question, catalogue, previous)
    return query if isinstance(query, AskBack) else check(query, catalogue) or query


def first_fault(error: ValidationError) -> str:
    fault = error.errors()[0]
    place = ".".join(map(str, fault["loc"][:12]))
    return f"{place}: {fault['msg']}" if place else fault["msg"]


def load_query(path: Path) -> Query:
    try:
        with path.open(encoding="utf-8-sig") as file:
            text = file.read(MAX_QUERY_BYTES + 1)
    except (OSError, UnicodeError) as error:
        raise GeoVecError(f"GeoVec cannot read the query {path} ({error}); give a JSON file in UTF-8.") from error
    if len(text) > MAX_QUERY_BYTES:
        raise GeoVecError(f"{path.name} is over 1 MB, so it is not a saved query; check the path.")
    try:
        return Query.model_validate_json(text)
    except ValidationError as error:
        fault = error.errors()[0]
        remedy = "update GeoVec" if fault["loc"] == ("version",) and isinstance(fault["input"], int) else "correct it"
        raise GeoVecError(f"GeoVec cannot read the query {path.name} ({first_fault(error)}); {remedy}.") from error


def save_query(query: Query, path: Path) -> None:
    """Write the query as JSON. The only file that it replaces is another saved query."""
    check_replaceable(path)
    if path.is_file() and path.stat().st_size:
        try:
            load_query(path)
        except GeoVecError as error:
            raise GeoVecError(f"{path.name} is not a saved query, and would be lost; write to another name.") from error
    with replacing(path) as draft:
        draft.write_text(query.model_dump_json(indent=2, exclude_none=True) + "\n", encoding="utf-8")
