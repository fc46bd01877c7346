"""Clauses, lists and amounts in English."""

from collections.abc import Sequence
from typing import NamedTuple

from geovec.query.nodes.node import Quantity
from geovec.query.units import with_unit

SIGNS = {"<": "<", "<=": "≤", "=": "=", ">=": "≥", ">": ">"}
COMPARISONS = {"<": "under", "<=": "at most", "=": "exactly", ">=": "at least", ">": "over"}


class Clause(NamedTuple):
    verb: str
    rest: str

    def said(self, plural: bool, negated: bool = False) -> str:
        if self.verb == "be":
            verb = ("are" if plural else "is") + " not" * negated
        elif negated:
            verb = f"{'do' if plural else 'does'} not {self.verb}"
        else:
            verb = self.verb if plural else {"have": "has", "touch": "touches"}.get(self.verb, f"{self.verb}s")
        return f"{verb} {self.rest}"


def join(items: Sequence[str], word: str = "and") -> str:
    return f"{', '.join(items[:-1])} {word} {items[-1]}" if len(items) > 1 else "".join(items)


def sentence(text: str) -> str:
    return f"{text[:1].upper()}{text[1:]}."


def quantity(amount: Quantity, grouped: bool = True) -> str:
    number = f"{amount.value:{',' * grouped}.6f}".rstrip("0").rstrip(".")
    number = with_unit(number, amount.unit) if amount.unit else number
    return f"{number} per {with_unit('1', amount.per)[2:]}" if amount.per else number
