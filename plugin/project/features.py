"""Referring to a feature, and naming it for the user."""

from __future__ import annotations

from collections.abc import Iterable
from string import ascii_uppercase
from typing import NamedTuple

LETTERS = ascii_uppercase


class FeatureRef(NamedTuple):
    layer: str
    id: int


def by_layer(features: Iterable[FeatureRef]) -> dict[str, list[int]]:
    groups: dict[str, list[int]] = {}
    for layer, feature in features:
        groups.setdefault(layer, []).append(feature)
    return groups
