"""The answer as it leaves GeoVec."""

from collections.abc import Sequence
from typing import Any, Literal, Self

from pydantic import BaseModel

from geovec.answer.turn import Turn
from geovec.errors import BAD_INPUT
from geovec.query.askback import AskBack, Choice
from geovec.query.evaluation.workspace import FeatureId
from geovec.query.results.editor import EditorRow
from geovec.query.results.evidence import Evidence
from geovec.query.schema import Query
from geovec.rules.notes import ignored_note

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
    An ask-back says what it `understood`, and which words were `unread`. `ignored` words were taken as talk.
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
    understood: str | None = None
    unread: list[str] = []
    ignored: list[str] = []
    table: Table | None = None
    steps: list[Step] = []
    categories: list[Category] = []
    evidence: list[Evidence] = []
    editor: list[EditorRow] = []
    overlays: Overlays | None = None
    _turn: Turn | None = None  # How it was asked, which a reply to an ask-back goes on from.

    @classmethod
    def asking(cls, ask_back: AskBack) -> Self:
        return cls(
            status=ask_back.status,
            code=ask_back.code,
            text=ask_back.text,
            choices=[
                choice.model_copy(update={"ignored": choice.query.ignored}) if choice.query else choice
                for choice in ask_back.choices
            ],
            blank=ask_back.blank,
            understood=ask_back.understood,
            unread=list(ask_back.unread),
            ignored=list(ask_back.ignored),
        )

    @classmethod
    def failed(cls, text: str, code: str = BAD_INPUT) -> Self:
        return cls(status="error", code=code, text=text)

    def ignoring(self, talk: Sequence[str]) -> Self:
        answer = self.model_copy(update={"ignored": list(talk)})
        return answer.noting(*ignored_note(talk)) if talk and self.status == "answered" else answer

    def noting(self, code: str, note: str) -> Self:
        return self.model_copy(update={"notes": [*self.notes, note], "note_codes": [*self.note_codes, code]})
