"""The bodies of the API's requests and replies."""

import json
import re
from datetime import datetime
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator
from pyproj import CRS
from pyproj.exceptions import CRSError

from geovec.answer import MAX_QUESTION_LENGTH, Answer, Need, View
from geovec.errors import GeoVecError
from geovec.geometry.layer import Kind
from geovec.geometry.predicates import TOLERANCE
from geovec.query.catalogue import Catalogue
from geovec.query.schema import Query
from geovec.rules.joins import Join
from geovec.rules.limits import MAX_CORRECTIONS
from geovec.rules.rasters import MAX_TILES
from geovec.rules.roles import FieldRole, LayerRole

MAX_LAYERS = 64
MAX_PAGES = 10_000
MAX_MINUTES = 240

Digest = Annotated[str, Field(pattern="^[0-9a-f]{64}$")]
CheckpointId = Annotated[str, Field(max_length=64)]
Question = Annotated[str, Field(max_length=MAX_QUESTION_LENGTH)]
Name = Annotated[str, Field(max_length=200)]
FeatureId = Annotated[int, Field(ge=-(2**63), lt=2**63)] | str
# The ways in which WKT can name a grid file or embed a PROJ string, which may name any path or URL.
NAMES_A_FILE = re.compile(r"PARAMETERFILE|\bPROJ(4|\b)|\binit\s*=", re.IGNORECASE)
SURROGATE = re.compile("[\ud800-\udfff]")


class Message(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class Request(Message):
    @model_validator(mode="before")
    @classmethod
    def _is_unicode(cls, data: Any) -> Any:
        """JSON can spell half of a surrogate pair, which no reply could hold."""
        if isinstance(data, dict) and SURROGATE.search(json.dumps(data, ensure_ascii=False, default=str)):
            raise ValueError("a name or a value has a broken character; rename that layer or field")
        return data


class Failure(Message):
    """One sentence that names the cause and the remedy, and a `code` for programs."""

    detail: str
    code: str


class Digests(Message):
    digests: list[Digest] = Field(max_length=MAX_PAGES)


class Page(Message):
    """An upload that holds some of a layer's features."""

    model_config = ConfigDict(val_json_bytes="base64")

    ids: list[FeatureId]
    wkb: list[bytes | None]
    columns: dict[str, list[bool | int | float | str | None]] = {}


class WholeLayer(Message):
    count: int = Field(ge=0)
    kind: Kind | None = None
    bounds: tuple[float, float, float, float]


class Upload(Message):
    """`crs` is WKT."""

    name: str
    crs: str = Field(max_length=20_000)
    role: LayerRole | None = None

    def checked_crs(self) -> str:
        if NAMES_A_FILE.search(self.crs):
            raise GeoVecError(f"The CRS of '{self.name}' relies on a grid file or a PROJ string; use a standard CRS.")
        try:
            return CRS.from_wkt(self.crs).to_wkt()
        except CRSError as error:
            raise GeoVecError(f"The layer '{self.name}' has no readable CRS; set its CRS in QGIS.") from error


class LayerUpload(Upload):
    """`whole` describes the layer when the pages hold only a part of it. A table has the role `records` and a `join`.

    The roles and units are as the client sees them in the whole layer. Without them they are worked out here.
    Each of `labels` is a field, a code and its label.
    """

    pages: tuple[Digest, ...] = Field(max_length=MAX_PAGES)
    whole: WholeLayer | None = None
    field_roles: tuple[tuple[str, FieldRole], ...] = ()
    field_units: tuple[tuple[str, str], ...] = ()
    labels: tuple[tuple[str, str, str], ...] = ()
    join: Join | None = None


class RasterUpload(Upload):
    """`transform` takes a column and a row to x and y, as a, b, c, d, e, f. Where no tile is given there is no data.

    A tile is its first column, its first row, and the digest of its cells: little-endian float32, row by row.
    """

    transform: tuple[float, float, float, float, float, float]
    size: tuple[Annotated[int, Field(ge=1, lt=2**31)], Annotated[int, Field(ge=1, lt=2**31)]]
    tiles: tuple[tuple[int, int, Digest], ...] = Field(max_length=MAX_TILES)
    unit: str | None = None


class ReadRequest(Request):
    """With a `query`, saved or edited, the question is not read: the query is only checked against the catalogue."""

    question: str = ""
    catalogue: Catalogue
    query: Query | None = None
    previous: Query | None = None
    checkpoint: CheckpointId | None = None


class ReadReply(Message):
    """A query and what it needs, or else an answer that asks back. `ignored` words were taken as talk."""

    query: Query | None = None
    ignored: list[str] = []
    needs: list[Need] = []
    answer: Answer | None = None


class AnswerRequest(Request):
    """With `mark_ids`, sentences write a feature's id as ⟦id⟧, for the client to put in a name that it keeps.

    The point and the evidence are in WGS 84, or with `in_parcel_crs` in the parcel layer's CRS. That suits a client
    whose own shift between datums may differ from the server's by metres.

    `view` is what the user sees of the map, which a question about the picture needs.
    """

    query: Query
    layers: list[LayerUpload] = Field(max_length=MAX_LAYERS)
    rasters: list[RasterUpload] = Field([], max_length=MAX_LAYERS)
    parcels: str
    selection: list[tuple[str, FeatureId]] = []
    point: tuple[float, float] | None = None
    tolerance: float = TOLERANCE
    mark_ids: bool = False
    in_parcel_crs: bool = False
    view: View | None = None


class SceneWindow(Message):
    """Where to render: `bounds` in `crs`, north-up, `size` pixels square. `parcels` is the model's geometry, as WKT.

    `centre` is the middle of the window in the parcel layer's CRS.
    """

    crs: str
    bounds: tuple[float, float, float, float]
    centre: tuple[float, float]
    size: int
    world_to_image: tuple[float, float, float, float, float, float]
    parcels: list[str]


class AnswerReply(Message):
    """`scene` is null when the model has nothing to add, and `answer` when only the model can give one."""

    answer: Answer | None = None
    scene: SceneWindow | None = None


class JobRequest(AnswerRequest):
    """Without an `image`, the server draws the parcels itself, which serves all but questions about the picture."""

    question: Question
    image: Digest | None = None
    checkpoint: CheckpointId | None = None
    overlays: bool = False
    explain: bool = False


class Job(Message):
    id: str
    state: Literal["queued", "running", "done", "cancelled"]
    answer: Answer | None = None


class Status(Message):
    """`language_model` is the host that gets the questions of which the reader is unsure, if any does."""

    version: str
    device: str
    model_loaded: bool
    language_model: str | None = None


class Scores(BaseModel):
    questions: int
    accuracy: float | None
    family: dict[str, float | None]


class Report(BaseModel):
    """`before` and `after` hold the scores on the analyst's `own` layer and on the `original` tasks."""

    kept: str
    summary: str
    before: dict[str, Scores]
    after: dict[str, Scores]


class Checkpoint(Message):
    id: str
    name: str
    created: datetime
    has_reader: bool
    report: Report | None


class CheckpointList(Message):
    checkpoints: list[Checkpoint]


class ImportRequest(Request):
    """`parts` are uploads that, in this order, make up a checkpoint's zip."""

    name: Name = Field(min_length=1)
    parts: list[Digest] = Field(max_length=MAX_PAGES)


class Correction(Message):
    """`means` is a plainer wording of the question, which is already read as meant."""

    question: Question
    means: Question


class TrainingRequest(Request):
    """Training starts from `checkpoint`, or else from the server's own. Corrections are read against `catalogue`."""

    layer: LayerUpload
    minutes: float = Field(12, ge=1, le=MAX_MINUTES)
    name: Name = ""
    checkpoint: CheckpointId | None = None
    corrections: list[Correction] = Field([], max_length=MAX_CORRECTIONS)
    catalogue: Catalogue | None = None

    @model_validator(mode="after")
    def _corrections_have_a_catalogue(self) -> Self:
        if self.corrections and not self.catalogue:
            raise ValueError("corrections need the catalogue that they are about")
        return self


class Loss(Message):
    stage: str
    share: float
    loss: float


class Training(Message):
    id: str
    name: str
    state: Literal["running", "done", "failed", "cancelled"]
    stage: str
    share: float
    losses: list[Loss]
    seconds_left: float | None = None
    error: str | None = None
    checkpoint: Checkpoint | None = None


class TrainingList(Message):
    trainings: list[Training]
