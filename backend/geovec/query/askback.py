"""What comes back in place of an answer when a question cannot be answered as it stands."""

from typing import Literal

from geovec.query.nodes.node import Node
from geovec.query.nodes.query import Query


class Choice(Node):
    """One way to go on: a reworded `question` to read, or a `query` to measure."""

    label: str
    question: str | None = None
    query: Query | None = None


class AskBack(Node):
    """`unclear`: the text says what is missing, or offers readings. `unsupported`: it says why GeoVec cannot tell."""

    status: Literal["unclear", "unsupported"] = "unclear"
    code: str = "unclear"
    text: str
    choices: tuple[Choice, ...] = ()


class UnclearError(Exception):
    """Stops evaluation when a part of the query cannot be checked, since a question is never answered in part."""

    def __init__(self, text: str, *choices: Choice, code: str = "unclear") -> None:
        super().__init__(text)
        self.ask_back = AskBack(code=code, text=text, choices=choices)
