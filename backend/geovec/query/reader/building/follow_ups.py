"""Follow-ups that edit the last query: "make it 500 ft", "what about B?", "in acres"."""

from collections.abc import Callable
from typing import Any

from geovec.query.askback import Choice, UnclearError
from geovec.query.nodes.node import Node
from geovec.query.reader.building.outputs import output_of
from geovec.query.reader.building.parts import LIMITS, Parts, mention_of
from geovec.query.reader.building.scope import SELECTION
from geovec.query.reader.network.grammar import Tree
from geovec.query.schema import Changes, Count, Features, FieldIs, Having, Quantity, Query, Summary
from geovec.query.units import UNITS, Unit

EDITS = (
    "change",
    "swap",
    "retarget",
    "restate",
    "top",
    "dropped",
    "added",
    "changes",
    "drop_name",
    "drop_measure",
    "regroup",
)


def earlier(parts: Parts) -> Query:
    if parts.previous is None:
        raise UnclearError("There is no earlier answer to go on from. Ask the whole question.")
    return parts.previous


def edit(program: Tree, parts: Parts, units: tuple[Unit, ...]) -> Query:
    query = earlier(parts)
    if program.symbol == "restate":
        return query.model_copy(update={"units": units})
    if program.symbol == "top":
        count = program.children[0]
        return _top(query, parts.count(count) if count.mention else LIMITS[count.symbol][0])
    if program.symbol in ("dropped", "added", "changes"):
        before = query.output.earlier if isinstance(query.output, Changes) else query.before
        if before is None:
            raise UnclearError("There is no change to compare. Ask for a screen, change it, and then ask this.")
        which: Any = "both" if program.symbol == "changes" else program.symbol
        return Query(subject=query.subject, output=Changes(earlier=before, which=which), units=query.units)
    if program.symbol == "retarget":
        target = parts.features(program.children[0])
        return _other_of_its_kind(query, target) or _retarget(query, target)
    if program.symbol == "regroup":
        return _regrouped(query, program, parts)
    if program.symbol == "drop_name":
        dropped = parts.features(program.children[0])
        return _without(query, lambda node: _is_like(node, dropped))
    if program.symbol == "drop_measure":
        measure = parts.measure(program.children[0], query.subject)
        return _without(query, lambda node: node == measure)
    *named, new = (parts.names.quantity(mention_of(child), None) for child in program.children)
    amounts = list(dict.fromkeys(node for node in query.walk() if isinstance(node, Quantity)))
    if named:
        amounts = [old for old in amounts if old.value == named[0].value and named[0].unit in (None, old.unit)]
    elif new.unit:
        amounts = [old for old in amounts if old.unit and UNITS[old.unit].dimension == UNITS[new.unit].dimension]
    if not amounts:
        raise UnclearError("The last question has no such amount to change. Ask the whole question.")
    choices = [
        Choice(
            label=f"Change {old.value:g} {UNITS[old.unit].label if old.unit else ''}".strip(),
            query=query.replacing(old, Quantity(value=new.value, unit=new.unit or old.unit, per=old.per)),
        )
        for old in amounts
    ]
    if len(choices) == 1 and choices[0].query:
        return choices[0].query
    raise UnclearError("The last question has several amounts. Which one should change?", *choices)


def remembering(query: Query, previous: Query) -> Query:
    """So that the next question can ask what changed."""
    return query if query.subject == previous.subject else query.model_copy(update={"before": previous.subject})


def _top(query: Query, limit: int | None) -> Query:
    output, rank = query.output, query.subject.rank
    if isinstance(output, Count | Summary) and output.by:
        having = (output.having or Having()).model_copy(update={"limit": limit})
        return query.model_copy(update={"output": output.model_copy(update={"having": having})})
    if rank is None:
        raise UnclearError('The top by what? Say so, as in "the five largest of those".')
    ranked = query.subject.model_copy(update={"rank": rank.model_copy(update={"limit": limit, "skip": 0})})
    return query.model_copy(update={"subject": ranked})


def _regrouped(query: Query, program: Tree, parts: Parts) -> Query:
    counted = output_of("count", list(program.children), query.subject, parts)
    if not isinstance(query.output, Summary):
        return query.model_copy(update={"output": counted})
    keys = {name: getattr(counted, name) for name in ("by", "then_by")}
    return query.model_copy(update={"output": query.output.model_copy(update=keys)})


def _is_like(node: Node, named: Features) -> bool:
    """Whether it names the same layer, or values of the same field."""
    if named.layer:
        return isinstance(node, Features) and node.layer == named.layer
    return isinstance(node, FieldIs) and any(node.field == getattr(one, "field", None) for one in named.where)


def _without(query: Query, is_dropped: Callable[[Node], bool]) -> Query:
    kept = tuple(one for one in query.subject.where if not any(map(is_dropped, one.walk())))
    if kept == query.subject.where:
        raise UnclearError("The last question has no such condition to leave out. Ask the whole question.")
    return query.model_copy(update={"subject": query.subject.model_copy(update={"where": kept})})


def _other_of_its_kind(query: Query, new: Features) -> Query | None:
    """After a question on one zone, category or parcel, "what about RB?" puts another in its place."""
    nodes = [node for part in (query.subject, query.output) for node in part.walk()]
    if new.single or new.letters:
        named = {node for node in nodes if isinstance(node, Features) and (node.single or len(node.letters) == 1)}
        return (
            query.replacing(next(iter(named)), new)
            if len(named) == 1 and query != Query(subject=next(iter(named)))
            else None
        )
    if len(new.where) != 1 or not isinstance(value := new.where[0], FieldIs):
        return None
    held = {one for node in nodes if isinstance(node, Features) and node.layer == new.layer for one in node.walk()}
    old = {one for one in held if isinstance(one, FieldIs) and one.field == value.field}
    return query.replacing(old.pop(), value) if len(old) == 1 else None


def _retarget(query: Query, new: Features) -> Query:
    selected = {
        node for node in query.walk() if isinstance(node, Features) and (node.source == "selection" or node.pick)
    }
    old = next(iter(selected), None)
    if old is None or len(selected) > 1 or not (old == SELECTION or old.pick or len(old.letters) == 1):
        raise UnclearError("Which parcel of the last question should that replace? Ask the whole question.")
    if query == Query(subject=old):
        raise UnclearError("What should be asked about it? Ask the whole question.")
    return query.replacing(old, new)
