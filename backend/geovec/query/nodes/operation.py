"""What a measure or a condition has to say about itself. Nothing outside its own class knows it by name.

The abstract methods have no default, since a guess would be a wrong answer. The other defaults are safe: they check
nothing, note nothing, draw nothing, and ask for whole layers.
"""

from abc import abstractmethod
from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple, Union

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, GetCoreSchemaHandler

from geovec.geometry.frame import Floats, Geometries, LocalFrame, Rows, as_array
from geovec.query.nodes.node import Node, Quantity
from geovec.query.units import Dimension
from geovec.query.wording.text import COMPARISONS, Clause, quantity
from geovec.rules.numbers import as_text

if TYPE_CHECKING:
    from geovec.query.askback import Choice
    from geovec.query.evaluation.evaluator import Evaluator
    from geovec.query.evaluation.spatial_joins import Batch
    from geovec.query.evaluation.workspace import Keys
    from geovec.query.nodes.features import Features
    from geovec.query.scope import Scope
    from geovec.query.wording.phrases import Phrases
    from geovec.query.wording.statements import Outcome, Statements


class Note(NamedTuple):
    """Something to know before relying on an answer, perhaps with another query to offer. `text` is a clause."""

    code: str
    text: str
    choice: "Choice | None" = None


class Drawn(NamedTuple):
    """Evidence for the map. Without `labels`, each shape is labelled with its feature's value."""

    kind: str
    shapes: Geometries
    frame: LocalFrame
    labels: list[str] | None = None


class Fetch(NamedTuple):
    """A layer that is needed as far as `reach` metres from the features `around`, and some of its fields."""

    layer: str
    around: "Features"
    reach: float = 0.0
    fields: tuple[str, ...] = ()


class Labels(NamedTuple):
    """What features are grouped by. Each entry has a feature's index, what must be equal, and how to show it.

    A feature has several entries if its rows differ, and an empty `identity` if it has no value.
    """

    own: Rows
    identity: NDArray[np.object_]
    shown: NDArray[np.object_]


class Operation(Node):
    def check(self, scope: "Scope") -> None:
        """Raises `UnclearError` if this cannot be asked of the scope's features. Its layers and fields exist."""

    def fields(self, scope: "Scope") -> Iterable[tuple[str, str]]:
        """The layer and the name of each field that it reads."""
        return ()

    def reach(self) -> float | None:
        """Metres from a feature beyond which the `Features` that this holds cannot matter. None is any distance."""
        return None

    def fetches(self, scope: "Scope") -> Iterable[Fetch]:
        """What it needs besides the `Features` that it holds and its `fields`."""
        return ()

    def applied_elsewhere(self) -> "Iterable[tuple[Features, Operation]]":
        """Its parts that are also said of other features than its owner, with those features."""
        return ()

    def notes(self, outcome: "Outcome") -> Iterable[Note]:
        return ()

    def evidence(self, say: "Statements", batch: "Batch", lines: bool) -> Drawn | None:
        """A shape for each feature of the batch. `lines` is False where a line from each would only add clutter."""
        return None

    def alternatives(self) -> dict[str, dict[str, str]]:
        """For the dock's editor: the keys that may be changed, each with its values and their labels.

        Amounts can always be changed, and need no mention.
        """
        return {}

    @property
    def tells_inside(self) -> bool:
        """Whether it turns on what lies inside what, so that a point on an outline deserves a note."""
        return False

    @property
    def per_row(self) -> bool:
        """Whether it reads nothing but a row's own fields, and so can differ along a street."""
        return False

    @property
    def takes_tables(self) -> bool:
        """Whether it can do without shapes, and so be said of a table's rows or against them."""
        return self.per_row

    @property
    def said_of(self) -> "Features | None":
        """The features that its own measure is taken of, if they are not its owner."""
        return None

    @property
    def against(self) -> "Features | None":
        """The features that others are measured against, which are no answer themselves."""
        return getattr(self, "to", None)


class Measure(Operation):
    """One value for each feature. Those that it is measured against count together, and never include the feature."""

    @property
    @abstractmethod
    def dimension(self) -> Dimension:
        """What kind of value it is."""

    @abstractmethod
    def evaluate(self, evaluator: "Evaluator", keys: "Keys") -> NDArray[Any]:
        """Numbers in SI with NaN where there is none, or words with an empty one where there is none."""

    @abstractmethod
    def noun(self, say: "Phrases") -> str:
        """As in "distance to schools"."""

    @property
    def nearest_to(self) -> "Features | None":
        """Features whose gap from a feature is never more than this measure, so that a search may start at them."""
        return None

    def extent(self, evaluator: "Evaluator", keys: "Keys") -> "Callable[[Batch], Geometries] | None":
        """What it is the area or the length of, if anything. A total then counts that ground once, and can split it."""
        return None

    def total(self, evaluator: "Evaluator", keys: "Keys") -> float | None:
        """The total, where neither the sum of the values nor the size of their `extent` would be right."""
        return None

    def beside(self, outcome: "Outcome") -> str | None:
        """A clause to go with its total, where that could be meant in a second way."""
        return None

    def numeric(self, evaluator: "Evaluator", keys: "Keys") -> NDArray[Any]:
        """Its values for comparing and adding, where those that it shows are labels."""
        return self.evaluate(evaluator, keys)

    def labels(self, evaluator: "Evaluator", keys: "Keys") -> Labels:
        texts = as_array([as_text(value) for value in self.evaluate(evaluator, keys).tolist()])
        return Labels(np.arange(len(keys)), texts, texts)

    @property
    def is_ordered(self) -> bool:
        """Whether a breakdown by it goes in the order of its labels' identities, and not largest first."""
        return False

    def records(self, evaluator: "Evaluator", keys: "Keys") -> "tuple[Rows, Keys, Measure] | None":
        """If it comes from a table: each related row's feature, the rows, and what is measured of them."""
        return None

    def comparable(self, evaluator: "Evaluator", values: Floats, amount: Quantity) -> tuple[Floats, float]:
        """Its values and an amount, in the same terms."""
        return values, amount.si

    def is_area(self, scope: "Scope") -> bool:
        """Also if it is a field of areas whose unit is not known."""
        return self.dimension == "area"

    def check_unit(self, scope: "Scope", wanted: Dimension) -> None:
        """Asks back if it is a plain number that meets a measure on the ground, and may well have a unit."""

    def within(self, say: "Statements", limit: Quantity) -> Iterable[Drawn]:
        """Evidence of where it is at most `limit`, such as a radius."""
        return ()

    def check_limit(self, amount: Quantity, scope: "Scope") -> None:
        scope.expect(amount, self.dimension, self.noun(scope.say))

    def at_most(self, evaluator: "Evaluator", keys: "Keys", limit: float) -> Floats | None:
        """Whether each value is at most `limit`, where that can be told faster than the values themselves."""
        return None

    def comparison(self, say: "Phrases", op: str, value: "Quantity | Features") -> Clause:
        """As in "have a width of under 10 m"."""
        noun = self.noun(say)
        has = f"{'an' if noun[0] in 'aeiou' else 'a'} {noun}"
        if not isinstance(value, Quantity):
            return Clause("have", f"{has} {COMPARISONS[op]} that of {say.target(value)}")
        return Clause("have", f"{has} of {'about' if op == '=' and value.unit else COMPARISONS[op]} {quantity(value)}")

    def summarised(self, say: "Phrases", statistic: str) -> str:
        """As in "median width"."""
        return f"{statistic} {self.noun(say)}"

    def extremes(self, say: "Phrases") -> tuple[str, str]:
        """What the highest and the lowest are called."""
        return f"highest in {self.noun(say)}", f"lowest in {self.noun(say)}"

    def written(self, say: "Statements", value: float) -> str:
        return say.amounts.of_kind(value, self.dimension)

    def fact(self, say: "Statements", key: int, amount: str) -> str:
        """What one feature measures, as a clause such as "A is 12 m from B"."""
        return f"for {say.name(key)}, the {self.noun(say)} is {amount}"

    def cells(self, say: "Statements", keys: "Keys") -> list[Any]:
        """Its column of the results table."""
        return say.amounts.cells(say.evaluator.measure(self, keys), self.dimension)

    def shown(self) -> "tuple[Measure, ...]":
        """The columns that account for a ranking by it."""
        return (self,)


class Condition(Operation):
    """Holds, fails or cannot be told for each feature, so that "not" never turns a blank into a match."""

    @abstractmethod
    def evaluate(self, evaluator: "Evaluator", keys: "Keys") -> Floats:
        """YES, NO or MAYBE for each feature."""

    @abstractmethod
    def phrase(self, say: "Phrases", owner: "Features", plural: bool, negated: bool) -> str:
        """A verb phrase, such as "are within 30 m of A"."""

    def label(self, say: "Phrases", owner: "Features") -> str | None:
        """A few words in place of the phrase, if it does no more than name features: Street “Mill Lane”."""
        return None

    def leaves(self) -> "Iterator[Condition]":
        """The conditions that it is made of, or itself."""
        yield self

    def bound(self) -> "tuple[Features, float] | None":
        """Features, and a distance from them beyond which it cannot hold."""
        return None

    def region(self) -> "tuple[Features, float] | None":
        """Features and a buffer round them, if it holds for just those features that reach into that ground."""
        return None

    def behind(self, scope: "Scope") -> Measure | None:
        """The value that shows why it holds or fails."""
        return None

    def columns(self, scope: "Scope") -> Iterable[Measure]:
        """All the values that a table should show for it."""
        return filter(None, [self.behind(scope)])

    def eased(self, share: float) -> "Condition":
        """Made easier to meet by about this share, for near misses. A negative share makes it harder."""
        return self

    def surroundings(self, say: "Statements") -> Iterable[Drawn]:
        """Evidence that belongs to no one feature, such as a radius."""
        return ()


class Registered:
    """Marks a field that takes any registered class of its type, and refuses every other `kind`."""

    def __get_pydantic_core_schema__(self, base: type[Operation], handler: GetCoreSchemaHandler) -> Any:
        from geovec.query.operations.registry import registered  # The operations are themselves made of these fields.

        union: Any = Union[registered(base)]  # noqa: UP007
        return handler.generate_schema(Annotated[union, Field(discriminator="kind")])


AnyMeasure = Annotated[Measure, Registered()]
AnyCondition = Annotated[Condition, Registered()]
