"""What comes back in place of an answer when a question cannot be answered as it stands."""

from typing import Literal, NamedTuple

from geovec.query.nodes.node import Node
from geovec.query.nodes.query import Query


class Kept(Node):
    """What a client may remember of a choice, so as to ask once: a field's or raster's unit, or the abutter rule."""

    layer: str | None = None
    field: str | None = None
    unit: str | None = None
    abutters: str | None = None


class Choice(Node):
    """One way to go on: a reworded `question` to read, or a `query` to measure."""

    label: str
    question: str | None = None
    query: Query | None = None
    keep: Kept | None = None
    ignored: tuple[str, ...] = ()  # Its query's, which a query's own JSON leaves out.


class Swap(NamedTuple):
    """A choice that puts `new` in the place of `old`, offered by a part that does not know the whole query."""

    label: str
    old: Node
    new: Node
    keep: Kept | None = None


class AskBack(Node):
    """`unclear`: the text says what is missing, or offers readings. `unsupported`: it says why GeoVec cannot tell."""

    status: Literal["unclear", "unsupported"] = "unclear"
    code: str = "unclear"
    text: str
    choices: tuple[Choice, ...] = ()
    blank: str | None = None  # The question with {} where a typed amount would go.
    understood: str | None = None  # The reading of the rest, in words.
    unread: tuple[str, ...] = ()  # Words of the question that were not understood.
    ignored: tuple[str, ...] = ()  # Words of the question that were taken as talk.


class UnclearError(Exception):
    """Stops evaluation when a part of the query cannot be checked, since a question is never answered in part."""

    def __init__(self, text: str, *choices: Choice | Swap, code: str = "unclear") -> None:
        super().__init__(text)
        self.ask_back = AskBack(code=code, text=text, choices=tuple(one for one in choices if isinstance(one, Choice)))
        self._swaps = [one for one in choices if isinstance(one, Swap)]

    def about(self, query: Query) -> AskBack:
        swapped = [
            Choice(label=one.label, query=query.replacing(one.old, one.new), keep=one.keep) for one in self._swaps
        ]
        return self.ask_back.model_copy(
            update={"choices": (*self.ask_back.choices, *swapped), "ignored": query.ignored}
        )
