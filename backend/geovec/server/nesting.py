"""How deeply a WKB geometry's collections nest. GEOS reads them by recursion, and a deep one ends the process."""

import struct
from collections.abc import Iterable
from contextlib import suppress

MAX_NESTING = 32
POINT, LINE, POLYGON, MULTIPOLYGON, ARC = 1, 2, 3, 6, 8
HEADER_BYTES = 9
HAS_Z, HAS_M, HAS_SRID = 1 << 31, 1 << 30, 1 << 29
# How nearly every parcel starts: as a polygon, or as a multipolygon of one.
PLAIN = struct.pack("<BI", 1, POLYGON), struct.pack("<BIIBI", 1, MULTIPOLYGON, 1, 1, POLYGON)


def nests_too_deep(shapes: Iterable[bytes | None]) -> bool:
    shallow = MAX_NESTING * HEADER_BYTES
    return any(_is_too_deep(wkb) for wkb in shapes if wkb and len(wkb) > shallow and not wkb.startswith(PLAIN))


def _is_too_deep(wkb: bytes) -> bool:
    """Walks the headers alone. What is cut short passes, as GEOS then stops at the same place."""
    offset, order = 0, "<"

    def number() -> int:
        nonlocal offset
        offset += 4
        return struct.unpack_from(f"{order}I", wkb, offset - 4)[0]

    unread = [1]  # For each open collection, how many of its parts are still to come.
    with suppress(struct.error, IndexError):
        while 0 < len(unread) <= MAX_NESTING:
            if not unread[-1]:
                unread.pop()
                continue
            unread[-1] -= 1
            order, offset = {0: ">", 1: "<"}.get(wkb[offset], order), offset + 1
            code = number()
            extra, kind = divmod(code & 0xFFFF, 1000)  # ISO WKB adds 1000 for Z, 2000 for M and 3000 for both.
            vertex_bytes = 8 * (2 + bool(code & HAS_Z or extra in (1, 3)) + bool(code & HAS_M or extra in (2, 3)))
            offset += 4 * bool(code & HAS_SRID)
            if kind == POINT:
                offset += vertex_bytes
            elif kind in (LINE, POLYGON, ARC):
                for _ in range(number() if kind == POLYGON else 1):
                    vertices = number()
                    offset += vertices * vertex_bytes
            else:
                unread.append(number())
    return len(unread) > MAX_NESTING
