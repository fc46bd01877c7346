"""Conditions joined by "or"."""

from geovec.query import schema as q


def any_of(options: list[q.Condition]) -> q.Condition:
    """Two values of one field go together, as they do where one name stands for both."""
    first, second = options
    held = [[node for node in option.walk() if isinstance(node, q.FieldIs)] for option in options]
    is_negated = any(isinstance(node, q.Not) for node in first.walk())
    if list(map(len, held)) == [1, 1] and isinstance(first, q.FieldIs | q.Related) and not is_negated:
        (one,), (other,) = held
        is_own = one is first
        if (one.field, one.like) == (other.field, other.like) and (
            other if is_own else first.replacing(one, other)
        ) == second:
            values = tuple(dict.fromkeys(one.values + other.values))
            both = one.model_copy(update={"values": values, "term": f"{one.term} or {other.term}"})
            return both if is_own else first.replacing(one, both)
    return q.AnyOf(conditions=tuple(options))
