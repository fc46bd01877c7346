"""Which features of a layer are parts of one street or parcel. They are sent together, under one number."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence

from qgis.core import QgsFeedback

from ..project.cache import RecentCache
from ..project.snapshot import Snapshot, plain
from ..rules.numbers import as_text
from ..rules.parts import first_rows
from ..rules.roles import LayerRole

# The number of the street or parcel, for the id of each feature that is only a part of one.
Parts = dict[int, int]

_known: RecentCache[Parts] = RecentCache(32)


def read_parts(layer: Snapshot, role: LayerRole, fields: Sequence[str], feedback: QgsFeedback) -> Parts:
    """It reads every row, so call it in the background."""
    key = layer.fingerprint(fields)
    if (parts := _known.get(key and (key, role))) is None:
        rows = [
            (feature.id(), *(as_text(plain(feature[name])) for name in fields))
            for feature in layer.features(fields, geometry=False, feedback=feedback)
        ]
        ids, *columns = list(zip(*rows)) or [()]
        first = first_rows(role, columns)
        sizes = Counter(first)
        parts = {feature: number for feature, number in zip(ids, first) if sizes[number] > 1}
        _known.put(key and (key, role), parts)
    return parts


def other_parts(parts: Parts, ids: Iterable[int]) -> list[int]:
    """The rest of each street or parcel that one of these features is a part of."""
    given = parts.keys() & ids
    numbers = {parts[feature] for feature in given}
    return [feature for feature, number in parts.items() if number in numbers and feature not in given]
