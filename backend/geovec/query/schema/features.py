"""Sets of features, and the measures and conditions that narrow them. The three refer to each other."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from geovec.query.schema.node import Node, Quantity

MAX_QUESTION_LENGTH = 1000

Compass = Literal["north", "northeast", "east", "southeast", "south", "southwest", "west", "northwest"]
Relation = Literal[
    "borders",  # shares a side: "adjoins", "abuts", "neighbours of"
    "touches",  # meets, if only at a corner
    "overlaps",  # by more than a sliver: "in the wetland", "zoned R2", "has a barn on it", "a creek crosses it"
    "mostly_in",  # over half of it
    "inside",  # "inside", "entirely in"; also the point lying in a parcel
    "contains",  # covers one of the others whole; also a parcel holding the point
    "equals",  # has the same outline
    "within_two_steps",  # "neighbours and their neighbours"
    "fronts",  # `to` is a street or a layer of streets
    "across_street",  # "opposite"; `to` is a parcel
]


class Pick(Node):
    """The model chose a parcel from the picture, in answer to `question`, when `selected` features were selected."""

    question: str = Field(max_length=MAX_QUESTION_LENGTH)
    selected: int = 0


class Features(Node):
    """A set of features: a source, narrowed by every condition in `where` in turn, then ordered and cut by `rank`.

    | source | says | takes |
    | --- | --- | --- |
    | layer | "parcels", "a clinic", "parcel 17" | `layer` (None for the parcel layer), and perhaps `ids` |
    | selection | "these", "this one", "B and D" | `letters` (none for the whole selection) |
    | point | "where I clicked" | |
    | result | "those", after an answer that was cut by a rank | `of`, the earlier subject |

    A feature that is named by a field's value ("Mill Lane") is its layer with a `FieldIs`.
    """

    source: Literal["layer", "selection", "point", "result"] = "layer"
    layer: str | None = None
    ids: tuple[int | str, ...] = ()
    pick: Pick | None = None  # Where `ids` came from, if the model chose them.
    letters: tuple[Annotated[str, Field(pattern="^[A-Z]$")], ...] = ()
    of: "Features | None" = None
    where: tuple["Condition", ...] = ()
    rank: "Rank | None" = None

    @model_validator(mode="after")
    def _takes_only_its_own_keys(self) -> Self:
        if self.source != "layer" and (self.layer or self.ids):
            raise ValueError("`layer` and `ids` go with the source 'layer'")
        if self.pick and len(self.ids) != 1:
            raise ValueError("`pick` goes with one id")
        if self.source != "selection" and self.letters:
            raise ValueError("`letters` goes with the source 'selection'")
        if (self.source == "result") != (self.of is not None):
            raise ValueError("`of` goes with the source 'result'")
        return self


# Measures give one value for each feature. The features in `to` count together, and never include the feature itself.


class Shape(Node):
    """As in "size", "how far round", "how narrow". The "most northerly" feature has the highest `northing`."""

    kind: Literal["shape"] = "shape"
    name: Literal["area", "perimeter", "compactness", "width", "length", "holes", "parts", "northing", "easting"]


class Distance(Node):
    """As in "how far to a clinic": to the nearest of `to`. `boundary` counts from inside too."""

    kind: Literal["distance"] = "distance"
    to: Features
    between: Literal["edges", "centres", "boundary"] = "edges"


class Direction(Node):
    """Where the feature lies as seen from `to`: a compass word, a bearing, or one of the two words on offer."""

    kind: Literal["direction"] = "direction"
    to: Features
    form: Literal["compass", "degrees", "north_or_south", "east_or_west"] = "compass"


class Topology(Node):
    """As in "how does it sit against B", "in or out?": inside, contains, overlaps, equals or outside."""

    kind: Literal["topology"] = "topology"
    to: Features


class SharedBoundary(Node):
    """As in "length of the common fence line with B". Against streets it is the frontage."""

    kind: Literal["shared_boundary"] = "shared_boundary"
    to: Features


class Overlap(Node):
    """As in "how much is wetland": the area or the share of the feature that lies in `to`, or outside it."""

    kind: Literal["overlap"] = "overlap"
    to: Features
    form: Literal["area", "share"] = "area"
    outside: bool = False


class Exclusion(Node):
    """Land to leave out: "streams, with a 20 m buffer"."""

    features: Features
    buffer: Quantity | None = None


class NetArea(Node):
    """As in "usable land, less wetlands and 5 m in from each edge", in total or as its largest piece."""

    kind: Literal["net_area"] = "net_area"
    less: tuple[Exclusion, ...] = ()
    setback: Quantity | None = None
    largest_piece: bool = False


class Tally(Node):
    """As in "number of barns on each": how many of `to` it has that relation with, or has within a distance.

    It is for comparing, ranking and tables. For a single feature, make the others the subject and use `Count`.
    """

    kind: Literal["tally"] = "tally"
    to: Features
    relation: Relation | Quantity


class FieldValue(Node):
    """As in "its assessed value"; with `layer`, the value of what it overlaps there: "which ward is it in"."""

    kind: Literal["field"] = "field"
    field: str
    layer: str | None = None


class Criterion(Node):
    measure: "Measure"
    prefer: Literal["high", "low"]
    weight: float = Field(default=1.0, gt=0)


class Score(Node):
    """As in "70% on size and 30% on closeness to a clinic": each is scaled from 0 to 1 (best), then averaged."""

    kind: Literal["score"] = "score"
    criteria: tuple[Criterion, ...] = Field(min_length=1)


Measure = Annotated[
    Shape | Distance | Direction | Topology | SharedBoundary | Overlap | NetArea | Tally | FieldValue | Score,
    Field(discriminator="kind"),
]


class Rank(Node):
    """As in "the five smallest" (ascending, limit 5), "the closest" (limit 1), "in order of size" (no limit)."""

    by: Measure
    order: Literal["ascending", "descending"]
    limit: int | None = Field(default=None, ge=1)
    skip: int = Field(default=0, ge=0)  # "The second largest" skips 1.


# Conditions hold or fail for each feature.


class Compare(Node):
    """As in "under 2 ha", "within 80 m of a clinic" (Distance <=), "longer than B". A range is two of these.

    Features as `value` stand for the same measure taken of them.
    """

    kind: Literal["compare"] = "compare"
    measure: Measure
    op: Literal["<", "<=", "=", ">=", ">"]
    value: Quantity | Features


class Related(Node):
    """As in "adjoins B", "in the wetland", "lies south of the canal": the relation holds with some feature of `to`."""

    kind: Literal["related"] = "related"
    relation: Relation | Compass
    to: Features


class FieldIs(Node):
    """As in "orchards": the field holds one of `values`, as the catalogue lists them. `term` is the asker's word."""

    kind: Literal["field_is"] = "field_is"
    field: str
    values: tuple[str, ...] = Field(min_length=1)
    term: str | None = None


class Fits(Node):
    """As in "room for a 20 by 35 m shed, 4 m in from the edges", turned any way."""

    kind: Literal["fits"] = "fits"
    width: Quantity
    length: Quantity
    less: tuple[Exclusion, ...] = ()
    setback: Quantity | None = None


class Not(Node):
    """As in "clear of the wetland", "other than orchards". A `Compare` is negated by its own `op`."""

    kind: Literal["not"] = "not"
    condition: "Condition"


class AnyOf(Node):
    """As in "either … or …"."""

    kind: Literal["any_of"] = "any_of"
    conditions: tuple["Condition", ...] = Field(min_length=2)


class AllOf(Node):
    """As in "both … and …", needed only inside `AnyOf` or `Not`."""

    kind: Literal["all_of"] = "all_of"
    conditions: tuple["Condition", ...] = Field(min_length=2)


Condition = Annotated[Compare | Related | FieldIs | Fits | Not | AnyOf | AllOf, Field(discriminator="kind")]

Features.model_rebuild()
