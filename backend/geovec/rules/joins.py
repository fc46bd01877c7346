"""Which field relates a table with no geometry to the parcels, or to the zones whose rules it holds."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Iterable, Sequence
from typing import NamedTuple

from .roles import FieldRole
from .roles.glossary import words_of
from .words import plain_words

KEY_ROLES = (FieldRole.PARCEL_ID, FieldRole.ZONE, FieldRole.DISTRICT, FieldRole.LAND_USE, FieldRole.NAME)
LEAST_SHARED = 0.7
FEWEST_IDS = 30  # A field of no known role with fewer values is more likely a category.
SMALL_NUMBER = re.compile(r"\d{1,4}")
MATCH_FLAGS = re.compile(r"(?: is \d+)+(?=⟫)")


class Join(NamedTuple):
    """A table's `field` holds the values of `to_field` in `layer`."""

    field: str
    layer: str
    to_field: str


class KeyField(NamedTuple):
    """`values` is called only for a field that could be a key, as it reads the whole column."""

    layer: str
    name: str
    role: FieldRole
    values: Callable[[], Collection[str]]


def join_key(text: str) -> str:
    """Two exports of one id differ in case, in their separators, or in the zeros that a spreadsheet drops."""
    if text.isdigit():
        return text.lstrip("0")
    return " ".join(plain_words(MATCH_FLAGS.sub("", text) if "⟫" in text else text))


def find_join(table: Sequence[KeyField], others: Sequence[KeyField]) -> Join | None:
    """The one pair of fields that plainly shares its values. `others` are the layers' fields, the parcels' first."""
    found = []
    for own in table:
        for other in others:
            same_name = words_of(own.name) == words_of(other.name)
            is_key = other.role in KEY_ROLES
            if (same_name and other.role is FieldRole.OTHER) or (
                is_key and (same_name or own.role in (*KEY_ROLES, FieldRole.OTHER))
            ):
                mine, theirs = _keys(own.values()), _keys(other.values())
                shared = mine & theirs
                # Any two columns of small numbers share them, and a ward's name says less than a parcel's id.
                by_chance = not (is_key and (same_name or own.role == other.role)) and all(
                    map(SMALL_NUMBER.fullmatch, shared)
                )
                by_chance = by_chance or (not is_key and len(theirs) < FEWEST_IDS)
                if shared and len(shared) >= LEAST_SHARED * min(len(mine), len(theirs)) and not by_chance:
                    rank = other.role is FieldRole.PARCEL_ID, len(shared), same_name, other.layer == others[0].layer
                    found.append((rank, Join(own.name, other.layer, other.name)))
    best = [join for rank, join in found if rank == max(rank for rank, _ in found)]
    return best[0] if len({join.field for join in best}) == 1 else None


def _keys(values: Iterable[str]) -> set[str]:
    return set(map(join_key, values)) - {""}
