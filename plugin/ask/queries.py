"""What the plugin needs to know of a typed query, which is otherwise the backend's to understand."""

from __future__ import annotations

from ..rules.privacy import Json, nodes


def is_about_picture(query: Json) -> bool:
    return query["output"]["kind"] == "picture"


def holds_pick(query: Json) -> bool:
    """Whether it goes on from a parcel that the model picked in the picture."""
    return any(node.get("pick") for node in nodes(query))
