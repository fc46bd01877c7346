"""Every check that the model's reply must pass before the user sees it."""

from pydantic import BaseModel

from geovec.query.catalogue import Catalogue
from geovec.query.checking import check
from geovec.query.reader.language_model.amounts import amount_fault
from geovec.query.reader.language_model.endpoint import NoReadingError
from geovec.query.reader.language_model.names import name_fault
from geovec.query.reader.sense import nonsense
from geovec.query.schema import Pick, Picture, Query
from geovec.rules.stand_ins import StandIns

NOT_A_QUERY = (
    "The language model did not write a query; check that its server takes a JSON schema, or use a larger model."
)
DECLINED = "The language model could not put it as a query either; reword it."


class _Reply(BaseModel):
    query: Query | None


def checked_reading(reply: str, marks: StandIns, question: str, catalogue: Catalogue, previous: Query | None) -> Query:
    """The query in `reply`, with the real values in place of `marks`. Raises `NoReadingError` at the first fault."""
    query = _parsed(reply, marks)
    if ask_back := check(query, catalogue):
        raise NoReadingError(f"The language model's reading cannot be measured. {ask_back.text}")
    if fault := nonsense(query, catalogue):
        raise NoReadingError(f"The language model's reading was dropped, as {fault}; reword the question.")
    for find_fault in (amount_fault, name_fault):
        if fault := find_fault(query, question, catalogue, previous):
            raise NoReadingError(f"The language model's reading was dropped, as {fault}; reword the question.")
    return query


def _parsed(reply: str, marks: StandIns) -> Query:
    """A server may ignore the schema, so what that leaves out is refused here too."""
    try:
        written = _Reply.model_validate_json(reply).query
        if written is None:
            raise NoReadingError(DECLINED)
        query = Query.model_validate(marks.restored(written.as_json()))
    except ValueError:
        raise NoReadingError(NOT_A_QUERY) from None
    is_recorded = any(one.before for one in query.each()) or any(
        isinstance(one, Picture | Pick) for one in query.walk()
    )
    if is_recorded or not {"subject", "output"} & written.model_fields_set:
        raise NoReadingError(NOT_A_QUERY)
    return query
