"""From a question to the language model's checked query."""

from geovec.query.catalogue import Catalogue
from geovec.query.reader.language_model.checks import checked_reading
from geovec.query.reader.language_model.disclosure import Disclosure
from geovec.query.reader.language_model.endpoint import Endpoint
from geovec.query.reader.language_model.prompt import messages
from geovec.query.reader.language_model.reply_schema import reply_schema
from geovec.query.reader.pictures import going_on_from
from geovec.query.schema import Query


def read_with(endpoint: Endpoint, question: str, catalogue: Catalogue, previous: Query | None) -> Query:
    """Raises `NoReadingError` if there is none. The user must confirm the query before it is measured."""
    previous = going_on_from(previous)
    disclosure = Disclosure(question, catalogue, previous)
    reply = endpoint.complete(messages(question, disclosure), reply_schema(catalogue))
    return checked_reading(reply, disclosure.marks, question, catalogue, previous)
