"""One turn of a conversation."""

from collections.abc import Sequence
from dataclasses import dataclass

from geovec.query.evaluation.workspace import FeatureId
from geovec.query.schema import Query
from geovec.rules.notes import WordingNote


@dataclass(frozen=True)
class Turn:
    """What is `asked`, once a reply has been resolved and the office's wordings applied, as its `notes` say.

    `previous` is the query that it follows up. `correction` is a question and its meaning, to keep if this is answered.
    """

    asked: str | Query
    select: Sequence[FeatureId] = ()
    point: tuple[float, float] | None = None
    previous: Query | None = None
    notes: Sequence[WordingNote] = ()
    correction: tuple[str, str] | None = None
