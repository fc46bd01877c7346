"""The typed query: what is evaluated, shown, edited, saved and followed up.

A query is a subject (`Features`) and an output. Features are narrowed by conditions, conditions compare measures, and
a measure may refer to other features. The phrase in each docstring is an example of what the node says.
"""

from collections.abc import Iterator
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from geovec.query.units import UNITS, Unit

MAX_DEPTH = 16
MAX_NODES = 200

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


class Node(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    def children(self) -> Iterator["Node"]:
        for _, value in self:
            yield from (item for item in (value if isinstance(value, tuple) else [value]) if isinstance(item, Node))

    def walk(self) -> Iterator["Node"]:
        """This node and all below it."""
        yield self
        for child in self.children():
            yield from child.walk()

    def replacing(self, old: "Node", new: "Node") -> Self:
        """A copy with `new` wherever `old` stands below this node."""

        def swap(item: Any) -> Any:
            if isinstance(item, tuple):
                return tuple(map(swap, item))
            return new if item == old else item.replacing(old, new) if isinstance(item, Node) else item

        return self.model_copy(update={name: swap(value) for name, value in self})

    def depth(self) -> int:
        return 1 + max((child.depth() for child in self.children()), default=0)


class Quantity(Node):
    """A number as the asker gave it: "2 ha", "30%". Counts, degrees, ratios and fields' values have no unit."""

    value: float
    unit: Unit | None = None

    @property
    def si(self) -> float:
        return self.value * (UNITS[self.unit].si if self.unit else 1.0)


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
    letters: tuple[Annotated[str, Field(pattern="^[A-Z]$")], ...] = ()
    of: "Features | None" = None
    where: tuple["Condition", ...] = ()
    rank: "Rank | None" = None

    @model_validator(mode="after")
    def _takes_only_its_own_keys(self) -> Self:
        if self.source != "layer" and (self.layer or self.ids):
            raise ValueError("`layer` and `ids` go with the source 'layer'")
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


# Outputs say what to report about the subject.


class Listing(Node):
    """As in "which …", "find …": the features themselves."""

    kind: Literal["list"] = "list"


class Count(Node):
    """As in "how many …", perhaps "for each land use"."""

    kind: Literal["count"] = "count"
    by: FieldValue | None = None


class Values(Node):
    """As in "how wide is B", "area and perimeter of each": measures, feature by feature."""

    kind: Literal["values"] = "values"
    measures: tuple[Measure, ...] = Field(min_length=1)


class Summary(Node):
    """As in "combined size", "average width", perhaps "for each land use". A share's total is that of all the land."""

    kind: Literal["summary"] = "summary"
    statistic: Literal["total", "mean", "median", "minimum", "maximum"]
    measure: Measure
    by: FieldValue | None = None


class Proportion(Node):
    """As in "what percentage of them are orchards": the part that meets `conditions`, by number or by area."""

    kind: Literal["proportion"] = "proportion"
    conditions: tuple[Condition, ...] = Field(min_length=1)
    of: Literal["count", "area"] = "count"


class Check(Node):
    """Yes or no: "is B …", "are they all …" (all); "are any of them …", "is there a clinic that …" (any)."""

    kind: Literal["check"] = "check"
    conditions: tuple[Condition, ...] = Field(min_length=1)
    quantifier: Literal["all", "any"] = "all"


class Contiguous(Node):
    """Yes or no: "do they all join up"."""

    kind: Literal["contiguous"] = "contiguous"


class Groups(Node):
    """As in "adjoining ones that make 3 ha together", perhaps "at most three of them"."""

    kind: Literal["groups"] = "groups"
    area: Quantity
    max_parcels: int | None = Field(default=None, ge=2)


class Explain(Node):
    """As in "why was B left out": how `features` fare on each of the subject's conditions."""

    kind: Literal["explain"] = "explain"
    features: Features


class NearMisses(Node):
    """As in "which only just failed": features that miss one of the subject's conditions, and narrowly."""

    kind: Literal["near_misses"] = "near_misses"


Output = Annotated[
    Listing | Count | Values | Summary | Proportion | Check | Contiguous | Groups | Explain | NearMisses,
    Field(discriminator="kind"),
]


class Query(Node):
    """`units` are those that the answer is asked for in: "…, in yards"."""

    version: Literal[1] = 1
    subject: Features = Field(default_factory=lambda: Features())
    output: Output = Listing()
    units: tuple[Unit, ...] = ()

    @model_validator(mode="after")
    def _is_small(self) -> Self:
        if self.depth() > MAX_DEPTH or sum(1 for _ in self.walk()) > MAX_NODES:
            raise ValueError(f"a query may have {MAX_NODES} parts, nested {MAX_DEPTH} deep")
        return self

    def as_json(self) -> dict[str, Any]:
        return self.model_dump(mode="json", exclude_none=True)


Features.model_rebuild()
