"""Parsing WKB, also where a ring is open or too short to be one."""

import struct
from typing import Any

import numpy as np
import shapely

from geovec.errors import GeoVecError
from geovec.geometry.frame import Geometries
from geovec.geometry.limits import check_size

POLYGON, MULTIPOLYGON = 3, 6


def parse_wkb(name: str, wkb: Any) -> Geometries:
    """Open rings are closed. What cannot be made out becomes a row with no shape."""
    blobs = np.fromiter(wkb, dtype=object)
    # With Z and M a vertex takes 32 bytes, so far too many show before any is parsed.
    check_size(name, len(blobs), sum(map(len, filter(None, blobs))) // 32)
    try:
        with np.errstate(invalid="ignore"):
            shapes = shapely.from_wkb(blobs, on_invalid="fix")
    except (shapely.errors.ShapelyError, NotImplementedError, TypeError) as error:
        raise GeoVecError(f"GeoVec cannot read the geometry of '{name}'; save it as plain polygons.") from error
    for row in np.flatnonzero(shapely.is_missing(shapes) & blobs.astype(bool)):
        try:
            shapes[row] = shapely.MultiPolygon(_polygons(blobs[row], 0)[0])
        except (struct.error, ValueError, shapely.errors.ShapelyError):
            continue
    return shapes


def _polygons(blob: bytes, offset: int) -> tuple[list[shapely.Polygon], int]:
    """GEOS rejects a whole parcel for one ring of under three points. This leaves out only that ring."""
    order = "<" if blob[offset : offset + 1] == b"\x01" else ">"
    code, count = struct.unpack_from(f"{order}II", blob, offset + 1)
    extra, kind = divmod(code, 1000)  # ISO WKB adds 1000 for Z, 2000 for M and 3000 for both.
    if extra > 3 or kind not in ((POLYGON,) if offset else (POLYGON, MULTIPOLYGON)):
        raise ValueError("not a polygon")
    offset, width = offset + 9, 2 + (extra + 1) // 2
    polygons, rings = [], []
    for _ in range(count):
        if kind == MULTIPOLYGON:
            parts, offset = _polygons(blob, offset)
            polygons += parts
        else:
            (points,) = struct.unpack_from(f"{order}I", blob, offset)
            rings.append(np.frombuffer(blob, f"{order}f8", points * width, offset + 4).reshape(-1, width)[:, :2])
            offset += 4 + 8 * points * width
    if rings and len(rings[0]) > 2:
        polygons.append(shapely.Polygon(rings[0], [hole for hole in rings[1:] if len(hole) > 2]))
    return polygons, offset
