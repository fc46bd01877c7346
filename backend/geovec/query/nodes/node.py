"""What every part of a query can do, and the amounts that parts hold."""

from collections.abc import Iterator
from typing import Any, Self

from pydantic import BaseModel, ConfigDict

from geovec.query.units import UNITS, Unit


class Node(BaseModel):
    # A schema is built when it is first needed, by which time the registry is whole.
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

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
    """A number as the asker gave it: "2 ha", "30%", "50 per sq ft". A date is 2021, 202103 or 20210305."""

    value: float
    unit: Unit | None = None
    per: Unit | None = None

    @property
    def si(self) -> float:
        return self.value * (UNITS[self.unit].si if self.unit else 1.0) / (UNITS[self.per].si if self.per else 1.0)

    def grown(self, share: float) -> Self:
        return self.model_copy(update={"value": self.value + abs(self.value) * share})
