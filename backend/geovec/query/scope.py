"""The features that a part of a query is said of, as far as the catalogue describes them."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from geovec.query.askback import Swap, UnclearError
from geovec.query.catalogue import Catalogue
from geovec.query.nodes.features import Features
from geovec.query.nodes.node import Node, Quantity
from geovec.query.nodes.operation import Operation
from geovec.query.nodes.query import Query
from geovec.query.structure import kinds_of, layers_of
from geovec.query.units import PER, UNITS, Dimension, Unit
from geovec.query.wording.phrases import Phrases
from geovec.query.wording.text import quantity
from geovec.rules.roles import FieldRole

UNIT_EXAMPLES = {"length": "m or ft", "area": "m², acres or ha", "share": "percent", "slope": "percent or degrees"}
USUAL_UNITS: dict[Dimension, tuple[Unit, ...]] = {
    "length": ("ft", "m"),
    "area": ("ft2", "m2", "acre", "ha"),
    "share": ("percent",),
    "slope": ("percent", "degree"),
}
# The first field with one of these roles tells one zone of a layer from the next.
ZONE_NAMES = (FieldRole.ZONE, FieldRole.DISTRICT, FieldRole.NAME)
LONGEST_OFFSET = 100_000.0


@dataclass(frozen=True)
class Scope:
    catalogue: Catalogue
    owner: Features

    @property
    def say(self) -> Phrases:
        return Phrases(self.catalogue)

    def layers(self, features: Features | None = None) -> list[str]:
        """The names of the layers that the features are of; by default, the owner."""
        return layers_of(features or self.owner, self.catalogue)

    def kinds(self, features: Features | None = None) -> set[str]:
        return kinds_of(features or self.owner, self.catalogue)

    def zone_names(self, features: Features) -> list[tuple[str, str]]:
        """The layers and fields that say which of these polygons are pieces of one zone."""
        layers = filter(None, map(self.catalogue.layer, self.layers(features)))
        zones = (layer for layer in layers if layer.kind == "polygon" and layer.name != self.catalogue.parcels)
        return [(layer.name, field) for layer in zones for field in layer.named(*ZONE_NAMES)[:1]]

    def require_area(self, features: Features | None = None, remedy: str = "ask for a distance") -> None:
        """An area of lines or points would come out as 0, which reads as an answer."""
        if (features or self.owner).source == "point":
            raise UnclearError("The point has no area; ask about the parcel at the point.")
        for name in self.layers(features):
            if (layer := self.catalogue.layer(name)) and layer.kind != "polygon":
                raise UnclearError(f"The layer '{name}' holds {layer.kind}s, which have no area; {remedy}.")

    def expect(self, amount: Quantity, wanted: Dimension, what: str) -> None:
        """Asks back unless the amount has a unit of the wanted kind."""
        if wanted in PER or amount.per:
            if not (amount.per and UNITS[amount.per].dimension == PER.get(wanted)) and amount.value:
                units = USUAL_UNITS[PER[wanted]] if wanted in PER else ()
                swaps = [amount.model_copy(update={"per": unit}) for unit in units]
                text = (
                    f"The {what} of {amount.value:g} is for what unit?"
                    if units
                    else f"The {what} is no ratio to a size."
                )
                raise UnclearError(text, *(Swap(quantity(one), amount, one) for one in swaps))
        elif wanted in UNIT_EXAMPLES and amount.value < 0:
            raise UnclearError(f"The {what} cannot be negative; give a number from 0 up.")
        elif amount.unit is None:
            if wanted in UNIT_EXAMPLES and not (amount.value == 0 or (wanted == "share" and amount.si <= 1)):
                example = UNIT_EXAMPLES[wanted]
                swaps = [amount.model_copy(update={"unit": unit}) for unit in USUAL_UNITS[wanted]]
                text = f"The {what} of {amount.value:g} has no unit; add one, such as {example}."
                raise UnclearError(text, *(Swap(quantity(one), amount, one) for one in swaps))
        elif UNITS[amount.unit].dimension != wanted and amount.unit not in USUAL_UNITS.get(wanted, ()):
            remedy = f"use {UNIT_EXAMPLES[wanted]}" if wanted in UNIT_EXAMPLES else "give the number alone"
            raise UnclearError(f"The {what} is not measured in {UNITS[amount.unit].label}; {remedy}.")

    def expect_offset(self, amount: Quantity | None, what: str) -> None:
        """A length by which shapes are grown, shrunk or searched round."""
        if amount is not None:
            self.expect(amount, "length", what)
            if amount.si > LONGEST_OFFSET:
                raise UnclearError(f"A {what} may be {LONGEST_OFFSET / 1000:g} km at most; give a smaller one.")


class FieldUse(NamedTuple):
    layer: str
    field: str
    operation: Operation


def scoped(query: Query, catalogue: Catalogue) -> Iterator[tuple[Scope, Node]]:
    """Every node, parents first, with the features that it is said of."""

    def below(owner: Features, node: Node) -> Iterator[tuple[Scope, Node]]:
        owner = node if isinstance(node, Features) else owner
        yield Scope(catalogue, owner), node
        for child in node.children():
            yield from below((isinstance(node, Operation) and node.said_of) or owner, child)
        for other, part in node.applied_elsewhere() if isinstance(node, Operation) else ():
            yield from below(other, part)

    for one in query.each():
        yield from below(one.subject, one.subject)
        yield from below(one.subject, one.output)


def fields_used(query: Query, catalogue: Catalogue) -> Iterator[FieldUse]:
    for scope, node in scoped(query, catalogue):
        if isinstance(node, Operation):
            yield from (FieldUse(layer, field, node) for layer, field in node.fields(scope))
