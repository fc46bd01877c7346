"""The parts of a query that the dock lets a user change. Each operation names its own."""

from collections.abc import Iterator
from typing import Literal

from pydantic import BaseModel

from geovec.query import schema as q
from geovec.query.catalogue import Catalogue
from geovec.query.units import UNITS
from geovec.query.wording.phrases import Phrases

Path = tuple[str | int, ...]


class Control(BaseModel):
    """`path` leads through the query's JSON to the value. A choice's `options` give each value's label."""

    kind: Literal["choice", "amount", "count"]
    path: Path
    options: dict[str, str] = {}
    unit: str = ""


class EditorRow(BaseModel):
    title: str
    controls: list[Control]


def editor_rows(query: q.Query, catalogue: Catalogue) -> list[EditorRow]:
    return list(_rows(query, (), Phrases(catalogue), negated=False))


def _rows(node: q.Node, path: Path, say: Phrases, negated: bool) -> Iterator[EditorRow]:
    choices = node.alternatives() if isinstance(node, q.Operation) else {}
    controls = [Control(kind="choice", path=(*path, key), options=options) for key, options in choices.items()]
    named = []
    for key, value in node:
        if isinstance(value, q.Quantity):
            amount = Control(
                kind="amount", path=(*path, key, "value"), unit=UNITS[value.unit].label if value.unit else ""
            )
            if key in ("value", "relation", "left", "right"):
                controls.append(amount)
            else:
                named.append(EditorRow(title=key, controls=[amount]))
    if isinstance(node, q.Rank | q.Having) and node.limit:
        controls.append(Control(kind="count", path=(*path, "limit")))
    if controls:
        yield EditorRow(title="not " * negated + _title(node, say), controls=controls)
    yield from named
    for key, value in node:
        for place, child in enumerate(value) if isinstance(value, tuple) else [(None, value)]:
            if isinstance(child, q.Node) and key != "before":
                below = (*path, key) if place is None else (*path, key, place)
                yield from _rows(child, below, say, isinstance(node, q.Not))


def _title(node: q.Node, say: Phrases) -> str:
    """What the row is about: the node's measure, or else the features that it refers to."""
    if isinstance(node, q.Rank):
        return say.extreme(node)
    if isinstance(node, q.Cells):
        return node.surface.noun()
    measure = next((one for one in (node, *node.children()) if isinstance(one, q.Measure)), None)
    if measure:
        return measure.noun(say)
    others = node.against if isinstance(node, q.Operation) else None
    return (
        say.target(others)
        if others
        else str(dict(node).get("field") or dict(node).get("kind", "groups")).replace("_", " ")
    )
