"""Sending a layer's geometry and a few of its fields, in pages that are named by their content."""

from __future__ import annotations

import hashlib
import json
import math
from binascii import b2a_base64
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

from qgis.core import QgsFeature, QgsFeatureRequest, QgsFeedback, QgsGeometry, QgsRectangle, QgsWkbTypes

from ..backend.client import Client
from ..common.flow import in_background
from ..project.cache import RecentCache
from ..project.snapshot import Snapshot, plain

PAGE_FEATURES = 10_000
PAGE_BYTES = 3_000_000
# How the WKB of a polygon and a multipolygon begins. That is much quicker than asking QGIS for each one's type.
PLAIN_POLYGONS = (b"\x01\x03\0\0\0", b"\x01\x06\0\0\0")
ARC_STEP = math.radians(0.25)

_digests: RecentCache[list[str]] = RecentCache(256)


async def upload_layer(
    client: Client, layer: Snapshot, fields: Sequence[str], extent: QgsRectangle | None, feedback: QgsFeedback
) -> dict[str, Any]:
    """The layer as a request names it. An unchanged layer is not read again, and a known page is not sent again."""
    layer.require_crs()
    fingerprint = layer.fingerprint(fields)
    key = (fingerprint, tuple(map(layer.label, fields))) if fingerprint and extent is None else None
    digests = _digests.get(key)
    if digests is None or await _missing(client, digests):
        request = QgsFeatureRequest() if extent is None else QgsFeatureRequest(extent)
        pages = await in_background(_paginate, layer, fields, layer.features(fields, request, feedback=feedback))
        digests = await upload(client, pages)
        _digests.put(key, digests)
    return {"name": layer.name, "crs": layer.crs_wkt(), "pages": digests}


async def upload(client: Client, contents: Sequence[bytes]) -> list[str]:
    """The contents' digests, in order."""
    digests = await in_background(lambda: [hashlib.sha256(content).hexdigest() for content in contents])
    for digest in await _missing(client, digests):
        await client.call("PUT", f"uploads/{digest}", contents[digests.index(digest)])
    return digests


async def _missing(client: Client, digests: list[str]) -> list[str]:
    return (await client.call("POST", "uploads/missing", {"digests": digests}))["digests"]


def _paginate(layer: Snapshot, fields: Sequence[str], features: Iterator[QgsFeature]) -> list[bytes]:
    columns = {layer.label(name): layer.fields.indexOf(name) for name in fields}
    pages: list[bytes] = []
    while (page := _next_page(features, columns))["ids"] or not pages:
        pages.append(json.dumps(page, separators=(",", ":")).encode())
    return pages


def _next_page(features: Iterator[QgsFeature], columns: dict[str, int]) -> dict[str, Any]:
    ids, shapes, rows, size = [], [], [], 0
    for feature in islice(features, PAGE_FEATURES):
        wkb = _wkb(feature.geometry())
        ids.append(feature.id())
        shapes.append(b2a_base64(wkb, newline=False).decode() or None)
        if columns:
            rows.append(feature.attributes())
        size += len(wkb)
        if size > PAGE_BYTES:
            break
    values = {label: [plain(row[index]) for row in rows] for label, index in columns.items()}
    return {"ids": ids, "wkb": shapes, "columns": values}


def _wkb(geometry: QgsGeometry) -> bytes:
    """The backend reads no arcs, and QGIS's default chords are too coarse to measure."""
    wkb = geometry.asWkb().data()
    if not wkb.startswith(PLAIN_POLYGONS) and QgsWkbTypes.isCurvedType(geometry.wkbType()):
        return QgsGeometry(geometry.constGet().segmentize(ARC_STEP)).asWkb().data()
    return wkb
