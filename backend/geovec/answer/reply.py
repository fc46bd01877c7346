"""The answer as it leaves GeoVec."""

from typing import Any, Literal, Self

from pydantic import BaseModel

from geovec.errors import BAD_INPUT
from geovec.query.askback import AskBack, Choice
from geovec.query.evaluation.workspace import FeatureId
from geovec.query.results.editor import EditorRow
from geovec.query.results.evidence import Evidence
from geovec.query.schema import Query
from geovec.rules.replies import chosen, filled_in

Value = bool | int | float | str | None


class ModelAnswer(BaseModel):
    """What the vision-language model generated, and whether that is what was measured, if anything was."""

    text: str
    value: Value
    features: list[FeatureId]
    confidence: float
    agrees: bool | None


class Overlays(BaseModel):
    """Where the model looked for `feature`: grids from 0 to 1, row by row from the north-west of `bounds` in `crs`.

    `centre` is the middle of the grids in the parcel layer's CRS.
    """

    feature: FeatureId
    crs: str
    bounds: tuple[float, float, float, float]
    centre: tuple[float, float]
    association: list[list[float]]
    attribution: list[list[float]]


class Table(BaseModel):
    """A table of features has their ids in its first column, `id`."""

    columns: list[str]
    rows: list[list[Any]]

    @classmethod
    def of(cls, columns: dict[str, list[Any]]) -> Self:
        return cls.model_construct(columns=list(columns), rows=list(map(list, zip(*columns.values(), strict=True))))


class Step(BaseModel):
    """How many remain after one condition of a screen."""

    condition: str
    remaining: int


class Category(BaseModel):
    """The values that a word was taken to mean, with the number of features in the layer that hold each."""

    layer: str
    field: str
    term: str | None
    values: dict[str, int]


class Answer(BaseModel):
    """`code` tells a program why there is no answer, and `note_codes` what each of `notes` is about.

    A street or a parcel on several rows has all of them in `features`, and its first in the table. `parts` holds the
    rows of each such feature, beginning with that one. `blank` is an ask-back's question with {} for an amount.
    """

    status: Literal["answered", "unclear", "unsupported", "error"]
    code: str | None = None
    text: str
    reading: str = ""
    value: Value = None
    features: list[FeatureId] = []
    parts: list[list[FeatureId]] = []
    source: Literal["measured", "model"] = "measured"
    model: ModelAnswer | None = None
    explanation: str | None = None
    notes: list[str] = []
    note_codes: list[str] = []
    query: Query | None = None
    choices: list[Choice] = []
    blank: str | None = None
    table: Table | None = None
    steps: list[Step] = []
    categories: list[Category] = []
    evidence: list[Evidence] = []
    editor: list[EditorRow] = []
    overlays: Overlays | None = None
    _previous: Query | None = None  # What its question went on from, which a reply to an ask-back does too.

    @classmethod
    def asking(cls, ask_back: AskBack) -> Self:
        return cls(
            status=ask_back.status,
            code=ask_back.code,
            text=ask_back.text,
            choices=list(ask_back.choices),
            blank=ask_back.blank,
        )

    @classmethod
    def failed(cls, text: str, code: str = BAD_INPUT) -> Self:
        return cls(status="error", code=code, text=text)

    def replied(self, reply: str) -> str | Query:
        """What a reply to this ask-back means. Any other text comes back as it is."""
        at = chosen(reply, [choice.label for choice in self.choices]) if self.status != "answered" else None
        if at is None:
            return filled_in(reply, self.blank) or reply
        return self.choices[at].query or self.choices[at].question or reply

    def noting(self, code: str, note: str) -> Self:
        return self.model_copy(update={"notes": [*self.notes, note], "note_codes": [*self.note_codes, code]})
