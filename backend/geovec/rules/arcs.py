"""Replacing the circular arcs in WKB by chords that enclose the same area.

Chords with their ends on an arc all cut off a sliver, which is much of a narrow strip along a wide curve. These have
their inner ends a little outside it, so that what they cut off and what they add cancel.
"""

from __future__ import annotations

import cmath
import math
import struct

LINE, POLYGON, MULTILINE, MULTIPOLYGON, COLLECTION = 2, 3, 5, 6, 7
ARCS, COMPOUND_CURVE, CURVE_POLYGON, MULTICURVE, MULTISURFACE = 8, 9, 10, 11, 12
PLAIN_COLLECTIONS = {COLLECTION: COLLECTION, MULTICURVE: MULTILINE, MULTISURFACE: MULTIPOLYGON}
MAY_HOLD_ARCS = range(COLLECTION, MULTISURFACE + 1)
# How far a chord may stray from its arc, in the units of the CRS, and bounds on the angle that it spans.
MAX_OFFSET = 0.0005
MIN_STEP, MAX_STEP = math.radians(0.01), math.radians(0.5)
MIN_CHORDS = 4


def may_hold_arcs(wkb: bytes) -> bool:
    """Tell from its first five bytes whether a geometry is curved or a collection."""
    return len(wkb) >= 5 and _Reader(wkb).header() in MAY_HOLD_ARCS


def without_arcs(wkb: bytes) -> bytes:
    """Turn ISO or GDAL's WKB into WKB of the plain types. Curves lose their heights; anything else is unchanged."""
    return _Reader(wkb).geometry() if may_hold_arcs(wkb) else wkb


def _chords(start: complex, middle: complex, end: complex) -> list[complex]:
    """List the vertices that follow `start` along the arc through three points."""
    to_middle, to_end = middle - start, end - start
    turn = (to_middle.conjugate() * to_end).imag
    if start == end:
        centre, sweep = to_middle / 2, math.tau
    elif abs(turn) > 1e-9 * abs(to_middle) * abs(to_end):
        centre = 1j * (to_middle * abs(to_end) ** 2 - to_end * abs(to_middle) ** 2) / (2 * turn)
        sweep = 2 * cmath.phase((end - middle) / to_middle)
    else:
        return [middle, end]
    if not 0 < abs(centre) < math.inf:
        return [end]
    longest = min(max(math.sqrt(12 * MAX_OFFSET / abs(centre)), MIN_STEP), MAX_STEP)
    count = max(math.ceil(abs(sweep) / longest), MIN_CHORDS)
    step = sweep / count
    # The fan of triangles from the centre has the sector's area when its inner spokes are this much longer.
    spoke = -centre * (1 + step**2 * count / (12 * (count - 1)))
    return [*(start + (centre + spoke * cmath.rect(1, step * index)) for index in range(1, count)), end]


def _packed(points: list[complex]) -> bytes:
    return struct.pack(f"<I{2 * len(points)}d", len(points), *(xy for at in points for xy in (at.real, at.imag)))


class _Reader:
    def __init__(self, wkb: bytes) -> None:
        self._wkb, self._at, self._order, self._width = wkb, 0, "<", 2

    def header(self) -> int:
        self._order = "<" if self._take("B")[0] else ">"
        code = self._count()
        extra, kind = divmod(code & 0xFFFF, 1000)  # ISO adds 1000 for Z, 2000 for M and 3000 for both.
        self._width = 2 + (extra + 1) // 2 + (code >> 31)
        return kind

    def geometry(self) -> bytes:
        start, kind = self._at, self.header()
        if kind in (LINE, ARCS, COMPOUND_CURVE):
            return struct.pack("<BI", 1, LINE) + _packed(self._curve(kind))
        if kind in (POLYGON, CURVE_POLYGON):
            rings = [self._curve(LINE if kind == POLYGON else self.header()) for _ in range(self._count())]
            return struct.pack("<BII", 1, POLYGON, len(rings)) + b"".join(map(_packed, rings))
        if kind == 1:
            self._take(f"{self._width}d")
            return self._wkb[start : self._at]
        parts = [self.geometry() for _ in range(self._count())]
        return struct.pack("<BII", 1, PLAIN_COLLECTIONS.get(kind, kind), len(parts)) + b"".join(parts)

    def _curve(self, kind: int) -> list[complex]:
        if kind == COMPOUND_CURVE:
            pieces = [self._curve(self.header()) for _ in range(self._count())]
            return [point for index, piece in enumerate(pieces) for point in piece[bool(index) :]]
        values = self._take(f"{self._count() * self._width}d")
        points = list(map(complex, values[:: self._width], values[1 :: self._width]))
        if kind == LINE:
            return points
        arcs = zip(points[::2], points[1::2], points[2::2])
        return points[:1] + [point for arc in arcs for point in _chords(*arc)]

    def _count(self) -> int:
        return int(self._take("I")[0])

    def _take(self, layout: str) -> tuple[float, ...]:
        values = struct.unpack_from(self._order + layout, self._wkb, self._at)
        self._at += struct.calcsize(self._order + layout)
        return values
