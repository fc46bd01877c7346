"""Sending a layer's geometry and a few of its fields, in pages that are named by their content."""

from __future__ import annotations

import hashlib
import json
from binascii import b2a_base64
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

from qgis.core import QgsFeature, QgsFeatureRequest, QgsFeedback, QgsGeometry

from ..backend.client import Client
from ..common.flow import in_background
from ..project.cache import RecentCache
from ..project.crs import WGS84, ProjectShift, wkt
from ..project.snapshot import Snapshot, code_labels, plain
from ..rules.arcs import without_arcs
from ..rules.parts import PART_FIELD
from ..rules.stand_ins import StandIns
from .parts import Parts, other_parts

PAGE_FEATURES = 10_000
PAGE_BYTES = 3_000_000

_digests: RecentCache[list[str]] = RecentCache(256)


async def upload_layer(
    client: Client,
    layer: Snapshot,
    fields: Sequence[str],
    request: QgsFeatureRequest | None,
    marks: StandIns,
    feedback: QgsFeedback,
    parts: Parts | None = None,
) -> dict[str, Any]:
    """The layer, or the part that `request` picks, as the API names it.

    A known page is not sent again. An unchanged layer is not read again, unless its pages hold stand-ins.
    """
    layer.require_crs()
    fingerprint, labels = layer.fingerprint(fields), tuple(map(layer.label, fields))
    is_plain = request is None and not layer.shift and not any(marks.hides(layer.name, label) for label in labels)
    key = (fingerprint, labels, client.address.local, parts is None) if fingerprint and is_plain else None
    digests = _digests.get(key)
    if digests is None or await missing(client, digests):
        uses, features = marks.uses, _whole_features(layer, fields, request, parts or {}, feedback)
        digests = await upload(client, await in_background(_paginate, layer, fields, features, marks, parts))
        _digests.put(key if marks.uses == uses else None, digests)
    return {
        "name": layer.name,
        "crs": wkt(WGS84 if layer.is_table else (layer.shift or layer).crs),
        "pages": digests,
        "labels": [
            (label, *pair)
            for name, label in zip(fields, labels)
            if not marks.hides(layer.name, label)
            for pair in code_labels(layer.fields.field(name)).items()
        ],
    }


async def upload(client: Client, contents: Sequence[bytes]) -> list[str]:
    """The contents' digests, in order."""
    digests = await in_background(lambda: [hashlib.sha256(content).hexdigest() for content in contents])
    for digest in await missing(client, digests):
        await client.call("PUT", f"uploads/{digest}", contents[digests.index(digest)])
    return digests


async def missing(client: Client, digests: list[str]) -> list[str]:
    return (await client.call("POST", "uploads/missing", {"digests": digests}))["digests"]


def _whole_features(
    layer: Snapshot, fields: Sequence[str], request: QgsFeatureRequest | None, parts: Parts, feedback: QgsFeedback
) -> Iterator[QgsFeature]:
    ids = []
    for feature in layer.features(fields, request, feedback=feedback):
        ids.append(feature.id())
        yield feature
    if rest := other_parts(parts, ids):
        yield from layer.by_id(rest, fields).values()


def _paginate(
    layer: Snapshot, fields: Sequence[str], features: Iterator[QgsFeature], marks: StandIns, parts: Parts | None
) -> list[bytes]:
    columns = {layer.label(name): layer.fields.indexOf(name) for name in fields}
    labels = {label: code_labels(layer.fields.field(index)) for label, index in columns.items()}
    pages: list[bytes] = []
    while (page := _next_page(features, columns, layer.shift))["ids"] or not pages:
        page["columns"] = {
            label: marks.column(layer.name, label, cells, labels[label]) for label, cells in page["columns"].items()
        }
        if parts is not None:
            page["columns"][PART_FIELD] = list(map(parts.get, page["ids"]))
        page["ids"] = [marks.feature_id(layer.name, feature) for feature in page["ids"]]
        pages.append(json.dumps(page, separators=(",", ":"), ensure_ascii=False).encode(errors="replace"))
    return pages


def _next_page(features: Iterator[QgsFeature], columns: dict[str, int], shift: ProjectShift | None) -> dict[str, Any]:
    ids, shapes, rows, size = [], [], [], 0
    for feature in islice(features, PAGE_FEATURES):
        wkb = without_arcs(feature.geometry().asWkb().data())
        if shift and wkb:
            geometry = QgsGeometry()
            geometry.fromWkb(wkb)
            wkb = shift.shifted(geometry).asWkb().data()
        ids.append(feature.id())
        shapes.append(b2a_base64(wkb, newline=False).decode() or None)
        if columns:
            rows.append(feature.attributes())
        size += len(wkb)
        if size > PAGE_BYTES:
            break
    values = {label: [plain(row[index]) for row in rows] for label, index in columns.items()}
    return {"ids": ids, "wkb": shapes, "columns": values}
