"""Sets of features: where they come from, what narrows them, and how they are ranked."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from geovec.query.nodes.node import Node
from geovec.query.nodes.operation import AnyCondition, AnyMeasure, Condition
from geovec.rules.limits import MAX_QUESTION_LENGTH as MAX_QUESTION_LENGTH

Compass = Literal["north", "northeast", "east", "southeast", "south", "southwest", "west", "northwest"]
Relation = Literal[
    "borders",  # shares a side: "adjoins", "abuts", "neighbours of"
    "touches",  # meets, if only at a corner
    "overlaps",  # by more than a sliver: "in the wetland", "zoned R2", "has a barn on it", "a creek crosses it"
    "mostly_in",  # over half of it
    "centre_in",  # its centroid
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


class Rank(Node):
    """As in "the five smallest" (ascending, limit 5), "the closest" (limit 1), "in order of size" (no limit)."""

    by: AnyMeasure
    order: Literal["ascending", "descending"]
    limit: int | None = Field(default=None, ge=1)
    skip: int = Field(default=0, ge=0)  # "The second largest" skips 1.


class Features(Node):
    """A set of features: a source, narrowed by every condition in `where` in turn, then ordered and cut by `rank`.

    | source | says | takes |
    | --- | --- | --- |
    | layer | "parcels", "a clinic", "parcel 17" | `layer` (None for the parcel layer), and perhaps `ids` |
    | selection | "these", "this one", "B and D" | `letters` (none for the whole selection) |
    | point | "where I clicked" | |
    | result | "those", after an answer that was cut by a rank | `of`, the earlier subject |

    A feature that is named by a field's value ("Mill Lane") is its layer with a `FieldIs`. With `single`, the
    asker meant one parcel, as by its address, so none or several are asked back.
    """

    source: Literal["layer", "selection", "point", "result"] = "layer"
    layer: str | None = None
    ids: tuple[int | str, ...] = ()
    pick: Pick | None = None  # Where `ids` came from, if the model chose them.
    letters: tuple[Annotated[str, Field(pattern="^[A-Z]$")], ...] = ()
    of: "Features | None" = None
    where: tuple[AnyCondition, ...] = ()
    rank: Rank | None = None
    single: bool | None = None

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

    @property
    def is_anchor(self) -> bool:
        """Whether these are among the things that the user pointed at."""
        return self.source in ("selection", "point")

    def in_order(self) -> list[Condition]:
        """The order of evaluation: what ties the search to the selection or the point goes first, as it leaves few."""
        return sorted(self.where, key=lambda condition: not ((limit := condition.bound()) and limit[0].is_anchor))
