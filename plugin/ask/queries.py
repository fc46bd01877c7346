"""What the plugin needs to know of a typed query, which is otherwise the backend's to understand."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

Node = dict[str, Any]


def nodes(value: Any) -> Iterator[Node]:
    if isinstance(value, dict):
        yield value
        value = list(value.values())
    if isinstance(value, list):
        for item in value:
            yield from nodes(item)


def is_about_picture(query: Node) -> bool:
    return query["output"]["kind"] == "picture"


def holds_pick(query: Node) -> bool:
    """Whether it goes on from a parcel that the model picked in the picture."""
    return any(node.get("pick") for node in nodes(query))
