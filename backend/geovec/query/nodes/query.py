"""What can be reported about a subject, and the query that joins the two."""

from collections.abc import Iterator
from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from geovec.query.nodes.features import MAX_QUESTION_LENGTH, Features
from geovec.query.nodes.node import Node, Quantity
from geovec.query.nodes.operation import AnyCondition, AnyMeasure, Condition, Measure
from geovec.query.units import Unit

MAX_DEPTH = 16
MAX_NODES = 200


class Listing(Node):
    """As in "which …", "find …": the features themselves."""

    kind: Literal["list"] = "list"


class Having(Node):
    """Which groups of a breakdown to keep: "with over 5 acres in all", "the three with the most"."""

    op: Literal["<", "<=", "=", ">=", ">"] | None = None
    value: Quantity | None = None
    order: Literal["ascending", "descending"] = "descending"
    limit: int | None = Field(default=None, ge=1)

    @model_validator(mode="after")
    def _compares_with_something(self) -> Self:
        if (self.op is None) != (self.value is None):
            raise ValueError("`op` goes with `value`")
        return self


class Breakdown(Node):
    """As in "for each land use", "by ward and by owner"."""

    by: AnyMeasure | None = None
    then_by: AnyMeasure | None = None
    having: Having | None = None

    @model_validator(mode="after")
    def _has_a_first_key(self) -> Self:
        if self.by is None and (self.then_by or self.having):
            raise ValueError("`then_by` and `having` go with `by`")
        return self

    @property
    def keys(self) -> list[Measure]:
        return [key for key in (self.by, self.then_by) if key]


class Count(Breakdown):
    """As in "how many …", perhaps "for each land use"."""

    kind: Literal["count"] = "count"


class Values(Node):
    """As in "how wide is B", "area and perimeter of each": measures, feature by feature."""

    kind: Literal["values"] = "values"
    measures: tuple[AnyMeasure, ...] = Field(min_length=1)


class Summary(Breakdown):
    """As in "combined size", "average width", perhaps "for each land use". A share's total is that of all the land."""

    kind: Literal["summary"] = "summary"
    statistic: Literal["total", "mean", "median", "minimum", "maximum"]
    measure: AnyMeasure


class Distinct(Node):
    """As in "how many different owners", "which uses are there": the values, with how many have each."""

    kind: Literal["distinct"] = "distinct"
    measure: AnyMeasure


class Changes(Node):
    """As in "which dropped out": what `earlier` held and the subject does not, or the other way round."""

    kind: Literal["changes"] = "changes"
    earlier: Features
    which: Literal["both", "dropped", "added"] = "both"


class Proportion(Node):
    """As in "what percentage of them are orchards": the part that meets `conditions`.

    It goes by number, by area, or by a measure's total.
    """

    kind: Literal["proportion"] = "proportion"
    conditions: tuple[AnyCondition, ...] = Field(min_length=1)
    of: Literal["count", "area"] | AnyMeasure = "count"


class Check(Node):
    """Yes or no: "is B …", "are they all …" (all); "are any of them …", "is there a clinic that …" (any)."""

    kind: Literal["check"] = "check"
    conditions: tuple[AnyCondition, ...] = Field(min_length=1)
    quantifier: Literal["all", "any"] = "all"


class Contiguous(Node):
    """Yes or no: "do they all join up"."""

    kind: Literal["contiguous"] = "contiguous"


class Groups(Node):
    """As in "adjoining ones that make 3 ha together", perhaps "at most three of them"."""

    kind: Literal["groups"] = "groups"
    area: Quantity
    max_parcels: int | None = Field(default=None, ge=2)
    same: AnyMeasure | None = None  # "With the same owner".


class Explain(Node):
    """As in "why was B left out": how `features` fare on each of the subject's conditions."""

    kind: Literal["explain"] = "explain"
    features: Features


class NearMisses(Node):
    """As in "which only just failed": features that miss one of the subject's conditions, and narrowly."""

    kind: Literal["near_misses"] = "near_misses"


class Picture(Node):
    """As in "the blue one", "describe this": the model answers `question` alone, from a picture of the map.

    It looks at the selection, or else at the parcels in view. The subject only records its choice, for follow-ups.
    """

    kind: Literal["picture"] = "picture"
    asks: Literal["parcel", "description"] = "parcel"
    question: str = Field(min_length=1, max_length=MAX_QUESTION_LENGTH)


Output = Annotated[
    Listing
    | Count
    | Values
    | Summary
    | Distinct
    | Changes
    | Proportion
    | Check
    | Contiguous
    | Groups
    | Explain
    | NearMisses
    | Picture,
    Field(discriminator="kind"),
]


class Query(Node):
    """`units` are those that the answer is asked for in: "…, in yards".

    `also` is a second thing asked in the same breath. `before` is the subject as it was until a follow-up changed it,
    and is no part of what is asked. Nor is `ignored`, the question's words that were taken as talk, which is never
    written to JSON.
    """

    version: Literal[1] = 1
    subject: Features = Field(default_factory=lambda: Features())
    output: Output = Listing()
    units: tuple[Unit, ...] = ()
    also: "Query | None" = None
    before: Features | None = None
    ignored: tuple[str, ...] = Field(default=(), exclude=True)

    def children(self) -> Iterator[Node]:
        yield from filter(None, (self.subject, self.output, self.also))

    def each(self) -> "list[Query]":
        """The things that it asks, one by one."""
        return [self.model_copy(update={"also": None}), *self.also.each()] if self.also else [self]

    @model_validator(mode="after")
    def _is_small(self) -> Self:
        if self.depth() > MAX_DEPTH or sum(1 for _ in self.walk()) > MAX_NODES:
            raise ValueError(f"a query may have {MAX_NODES} parts, nested {MAX_DEPTH} deep")
        return self

    def own_conditions(self) -> list[Condition]:
        """The conditions that are put to the subject itself."""
        asked = self.output.conditions if isinstance(self.output, Check | Proportion) else ()
        return [*self.subject.where, *asked]

    def as_json(self) -> dict[str, Any]:
        return self.model_dump(mode="json", exclude_none=True)
