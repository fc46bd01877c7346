"""The backend's replies, as far as the plugin reads them. A typed query stays JSON: it is the backend's to understand."""

from __future__ import annotations

from dataclasses import dataclass, field, fields
from typing import Any, TypeVar, Union

from ..rules.privacy import Json

T = TypeVar("T")
FeatureId = Union[int, str]


def parse(kind: type[T], reply: Json) -> T:
    """Keys that the plugin does not know are passed over, so that a newer server may add some."""
    known: Any = kind
    values = {}
    for part in fields(known):
        if part.name in reply:
            value, inner = reply[part.name], part.metadata.get("kind")
            if inner and isinstance(value, list):
                value = [parse(inner, item) for item in value]
            elif inner and part.metadata.get("keyed"):
                value = {key: parse(inner, item) for key, item in value.items()}
            elif inner and value is not None:
                value = parse(inner, value)
            values[part.name] = value
    return kind(**values)


def _optional(kind: type) -> Any:
    return field(default=None, metadata={"kind": kind})


def _list_of(kind: type) -> Any:
    return field(default_factory=list, metadata={"kind": kind})


@dataclass
class Choice:
    label: str
    question: str | None = None
    query: Json | None = None


@dataclass
class Step:
    condition: str
    remaining: int


@dataclass
class ModelAnswer:
    text: str
    features: list[FeatureId]
    confidence: float
    agrees: bool | None


@dataclass
class Overlays:
    association: list[list[float]]
    attribution: list[list[float]]


@dataclass
class MeasuredTable:
    columns: list[str]
    rows: list[list[Any]]


@dataclass
class Evidence:
    kind: str
    wkt: str


@dataclass
class Control:
    """`path` leads through the query to the value that it edits."""

    kind: str
    path: list[str | int]
    options: dict[str, str]
    unit: str


@dataclass
class EditorRow:
    title: str
    controls: list[Control] = _list_of(Control)


@dataclass
class Answer:
    """`parts` gives, for a listed row of a street or parcel that has several, the ids of them all."""

    status: str
    text: str
    code: str | None = None
    source: str = "measured"
    reading: str = ""
    value: Any = None
    explanation: str | None = None
    query: Json | None = None
    notes: list[str] = field(default_factory=list)
    features: list[FeatureId] = field(default_factory=list)
    parts: dict[str, list[FeatureId]] = field(default_factory=dict)
    model: ModelAnswer | None = _optional(ModelAnswer)
    table: MeasuredTable | None = _optional(MeasuredTable)
    overlays: Overlays | None = _optional(Overlays)
    choices: list[Choice] = _list_of(Choice)
    steps: list[Step] = _list_of(Step)
    evidence: list[Evidence] = _list_of(Evidence)
    editor: list[EditorRow] = _list_of(EditorRow)

    @property
    def answered(self) -> bool:
        return self.status == "answered"


@dataclass
class Need:
    layer: str
    fields: list[str]
    reach: float | None
    name_field: str | None = None


@dataclass
class Reading:
    """A query and what it needs, or else an answer that asks back."""

    query: Json
    needs: list[Need] = _list_of(Need)
    answer: Answer | None = _optional(Answer)


@dataclass
class Scene:
    crs: str
    bounds: list[float]
    centre: list[float]
    size: int
    world_to_image: list[float]
    parcels: list[str]


@dataclass
class Measured:
    answer: Answer | None = _optional(Answer)
    scene: Scene | None = _optional(Scene)


@dataclass
class Job:
    id: str
    answer: Answer | None = _optional(Answer)


@dataclass
class Scores:
    questions: int
    accuracy: float | None
    family: dict[str, float | None]


@dataclass
class Report:
    summary: str
    before: dict[str, Scores] = field(metadata={"kind": Scores, "keyed": True})
    after: dict[str, Scores] = field(metadata={"kind": Scores, "keyed": True})


@dataclass
class Checkpoint:
    id: str
    name: str
    created: str
    report: Report | None = _optional(Report)


@dataclass
class Loss:
    stage: str
    share: float
    loss: float


@dataclass
class Training:
    id: str
    state: str
    stage: str
    share: float
    seconds_left: float | None = None
    error: str | None = None
    losses: list[Loss] = _list_of(Loss)
    checkpoint: Checkpoint | None = _optional(Checkpoint)
