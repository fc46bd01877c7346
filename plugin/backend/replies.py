"""The backend's replies, as far as the plugin reads them. A typed query stays JSON."""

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


@dataclass
class Choice:
    label: str
    question: str | None = None
    query: Json | None = None
    keep: Json | None = None
    ignored: list[str] = field(default_factory=list)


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
    value: Any = None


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
    controls: list[Control] = field(default_factory=list, metadata={"kind": Control})


@dataclass
class Answer:
    """`parts` lists the rows of each street or parcel that has several. The table goes by the first."""

    status: str
    text: str
    code: str | None = None
    source: str = "measured"
    reading: str = ""
    value: Any = None
    explanation: str | None = None
    blank: str | None = None
    understood: str | None = None
    unread: list[str] = field(default_factory=list)
    ignored: list[str] = field(default_factory=list)
    query: Json | None = None
    notes: list[str] = field(default_factory=list)
    features: list[FeatureId] = field(default_factory=list)
    parts: list[list[FeatureId]] = field(default_factory=list)
    model: ModelAnswer | None = field(default=None, metadata={"kind": ModelAnswer})
    table: MeasuredTable | None = field(default=None, metadata={"kind": MeasuredTable})
    overlays: Overlays | None = field(default=None, metadata={"kind": Overlays})
    choices: list[Choice] = field(default_factory=list, metadata={"kind": Choice})
    steps: list[Step] = field(default_factory=list, metadata={"kind": Step})
    evidence: list[Evidence] = field(default_factory=list, metadata={"kind": Evidence})
    editor: list[EditorRow] = field(default_factory=list, metadata={"kind": EditorRow})

    @property
    def answered(self) -> bool:
        return self.status == "answered"


@dataclass
class Need:
    layer: str
    fields: list[str]
    reach: float | None
    joined_by: list[str] = field(default_factory=list)
    name_field: str | None = None


@dataclass
class Reading:
    """A query and what it needs, or else an answer that asks back."""

    query: Json
    ignored: list[str] = field(default_factory=list)
    needs: list[Need] = field(default_factory=list, metadata={"kind": Need})
    answer: Answer | None = field(default=None, metadata={"kind": Answer})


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
    answer: Answer | None = field(default=None, metadata={"kind": Answer})
    scene: Scene | None = field(default=None, metadata={"kind": Scene})


@dataclass
class Job:
    id: str
    answer: Answer | None = field(default=None, metadata={"kind": Answer})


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
    report: Report | None = field(default=None, metadata={"kind": Report})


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
    losses: list[Loss] = field(default_factory=list, metadata={"kind": Loss})
    checkpoint: Checkpoint | None = field(default=None, metadata={"kind": Checkpoint})
