"""Sending a layer's geometry and a few of its fields, in pages that are named by their content."""

from __future__ import annotations

import hashlib
import json
import math
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from qgis.core import QgsFeature, QgsFeatureRequest, QgsFeedback, QgsGeometry, QgsRectangle, QgsWkbTypes

from ..backend.client import Client
from ..flow import in_background
from .cache import Recent
from .snapshot import Snapshot, plain

PAGE_FEATURES = 10_000
PAGE_BYTES = 4_000_000
ARC_STEP = math.radians(0.25)

_digests: Recent[list[str]] = Recent(256)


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


def _paginate(layer: Snapshot, fields: Sequence[str], features: Iterable[QgsFeature]) -> list[bytes]:
    pages = []
    for batch in _batches(features):
        page = {
            "ids": [feature.id() for feature, _ in batch],
            "wkb": [wkb for _, wkb in batch],
            "columns": {layer.label(name): [plain(feature[name]) for feature, _ in batch] for name in fields},
        }
        pages.append(json.dumps(page, separators=(",", ":")).encode())
    return pages


def _batches(features: Iterable[QgsFeature]) -> Iterator[list[tuple[QgsFeature, str | None]]]:
    batch: list[tuple[QgsFeature, str | None]] = []
    size = 0
    for feature in features:
        wkb = _encode(feature.geometry())
        batch.append((feature, wkb))
        size += len(wkb or "")
        if len(batch) == PAGE_FEATURES or size > PAGE_BYTES:
            yield batch
            batch, size = [], 0
    yield batch


def _encode(geometry: QgsGeometry) -> str | None:
    """WKB in base 64. The backend reads no arcs, and QGIS's default chords are too coarse to measure."""
    if geometry.isNull():
        return None
    if QgsWkbTypes.isCurvedType(geometry.wkbType()):
        geometry = QgsGeometry(geometry.constGet().segmentize(ARC_STEP))
    return geometry.asWkb().toBase64().data().decode()
