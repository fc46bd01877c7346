"""The bodies of the API's requests and replies."""

import re
from typing import Annotated, Literal

from pydantic import Base64Bytes, BaseModel, ConfigDict, Field
from pyproj import CRS
from pyproj.exceptions import CRSError

from geovec.answer import MAX_QUESTION_LENGTH, Answer, Need
from geovec.errors import GeoVecError
from geovec.query.catalogue import Catalogue
from geovec.query.exact import TOLERANCE
from geovec.query.schema import Query

MAX_LAYERS = 64
MAX_PAGES = 10_000

Digest = Annotated[str, Field(pattern="^[0-9a-f]{64}$")]
FeatureId = Annotated[int, Field(ge=-(2**63), lt=2**63)] | str
# The ways in which WKT can name a grid file or embed a PROJ string, which may name any path or URL.
NAMES_A_FILE = re.compile(r"PARAMETERFILE|\bPROJ(4|\b)|\binit\s*=", re.IGNORECASE)


class Message(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class Digests(Message):
    digests: list[Digest] = Field(max_length=MAX_PAGES)


class Page(Message):
    """An upload that holds some of a layer's features."""

    ids: list[FeatureId]
    wkb: list[Base64Bytes | None]
    columns: dict[str, list[bool | int | float | str | None]] = {}


class WholeLayer(Message):
    count: int = Field(ge=0)
    bounds: tuple[float, float, float, float]


class LayerUpload(Message):
    """`crs` is WKT. `whole` describes the layer when the pages hold only a part of it."""

    name: str
    crs: str = Field(max_length=20_000)
    pages: tuple[Digest, ...] = Field(max_length=MAX_PAGES)
    whole: WholeLayer | None = None

    def checked_crs(self) -> str:
        if NAMES_A_FILE.search(self.crs):
            raise GeoVecError(f"The CRS of '{self.name}' relies on a grid file or a PROJ string; use a standard CRS.")
        try:
            return CRS.from_wkt(self.crs).to_wkt()
        except CRSError as error:
            raise GeoVecError(f"The layer '{self.name}' has no readable CRS; set its CRS in QGIS.") from error


class ReadRequest(Message):
    """With a `query`, saved or edited, the question is not read: the query is only checked against the catalogue."""

    question: str = ""
    catalogue: Catalogue
    query: Query | None = None
    previous: Query | None = None


class ReadReply(Message):
    """A query and what it needs, or else an answer that asks back."""

    query: Query | None = None
    needs: list[Need] = []
    answer: Answer | None = None


class AnswerRequest(Message):
    """With `mark_ids`, sentences write a feature's id as ⟦id⟧, for the client to put in a name that it keeps.

    The point and the evidence are in WGS 84, or with `in_parcel_crs` in the parcel layer's CRS. That suits a client
    whose own shift between datums may differ from the server's by metres.
    """

    query: Query
    layers: list[LayerUpload] = Field(max_length=MAX_LAYERS)
    parcels: str
    selection: list[tuple[str, FeatureId]] = []
    point: tuple[float, float] | None = None
    tolerance: float = TOLERANCE
    mark_ids: bool = False
    in_parcel_crs: bool = False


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
    """`scene` is null when the model has nothing to add."""

    answer: Answer
    scene: SceneWindow | None = None


class JobRequest(AnswerRequest):
    """Without an `image`, the server draws the parcels itself."""

    question: str = Field(max_length=MAX_QUESTION_LENGTH)
    image: Digest | None = None


class Job(Message):
    id: str
    state: Literal["queued", "running", "done", "cancelled"]
    answer: Answer | None = None


class Status(Message):
    version: str
    device: str
    model_loaded: bool
