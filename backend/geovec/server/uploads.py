"""One analyst's uploads, named by their SHA-256, and the layers parsed from them. Nothing is written to disk."""

import hashlib
import io
import threading
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from cachetools import LRUCache
from PIL import Image
from pydantic import ValidationError
from pyproj import CRS
from rasterio import Affine

from geovec.errors import GeoVecError
from geovec.geometry.column import Column
from geovec.geometry.frame import Floats
from geovec.geometry.layer import Layer, Whole
from geovec.geometry.limits import MAX_FEATURES
from geovec.geometry.raster import Raster, Window
from geovec.geometry.records import Records
from geovec.geometry.scene import IMAGE_SIZE
from geovec.geometry.table import Table
from geovec.rules.rasters import TILE
from geovec.rules.roles import LayerRole, Roles
from geovec.server.failures import Refusal
from geovec.server.limits import MAX_VALUES, MIB, Limits
from geovec.server.messages import LayerUpload, Page, RasterUpload
from geovec.server.nesting import MAX_NESTING, nests_too_deep

# What an entry costs beside its content, so that many tiny ones also fill the cache.
ENTRY_BYTES = 1024
LAYER_BYTES = 256 * 1024
FEATURE_BYTES = 256


class Parsed(NamedTuple):
    layer: Layer
    size: int


class Uploads:
    def __init__(self, limits: Limits) -> None:
        self._lock = threading.Lock()
        self._contents: LRUCache[str, bytes] = LRUCache(limits.upload_bytes, lambda data: len(data) + ENTRY_BYTES)
        self._layers: LRUCache[LayerUpload, Parsed] = LRUCache(
            limits.layer_bytes, lambda one: min(one.size + FEATURE_BYTES * len(one.layer), limits.layer_bytes)
        )

    def put(self, digest: str, content: bytes) -> None:
        if hashlib.sha256(content).hexdigest() != digest:
            raise GeoVecError("The upload does not match its SHA-256, so it was damaged on the way; send it again.")
        with self._lock:
            self._contents[digest] = content

    def missing(self, digests: Iterable[str]) -> list[str]:
        with self._lock:
            return [digest for digest in digests if self._contents.get(digest) is None]

    def layers(self, uploads: Sequence[LayerUpload]) -> list[Layer]:
        """The limits hold for a request's layers together, as it keeps them all in memory."""
        with self._lock:
            parsed = {upload: self._layers[upload] for upload in uploads if upload in self._layers}
        fresh = {upload: list(map(self.content, upload.pages)) for upload in uploads if upload not in parsed}
        sizes = {upload: sum(map(len, pages)) + LAYER_BYTES for upload, pages in fresh.items()}
        if sum(sizes.values()) + sum(one.size for one in parsed.values()) > self._layers.maxsize:
            raise Refusal(
                413,
                "too_large",
                f"The layers' vertices and fields take over {self._layers.maxsize / MIB:g} MiB; "
                "filter or simplify the largest layer.",
            )
        for upload, pages in fresh.items():
            room = MAX_FEATURES - sum(len(one.layer) for one in parsed.values())
            parsed[upload] = Parsed(_parse_layer(upload, pages, room), sizes[upload])
            with self._lock:
                self._layers[upload] = parsed[upload]
        return [parsed[upload].layer for upload in uploads]

    def raster(self, upload: RasterUpload) -> Raster:
        whole, tiles, transform = Window(0, 0, *upload.size), {}, Affine(*upload.transform)
        for left, top, digest in upload.tiles:
            tile, content = Window(left, top, left + TILE, top + TILE).clipped(whole), self.content(digest)
            if len(content) != 4 * tile.shape[0] * tile.shape[1] or transform.is_degenerate:
                raise GeoVecError(f"A tile of the raster '{upload.name}' does not fit its grid; send it again.")
            tiles[tile] = np.frombuffer(content, "<f4").reshape(tile.shape)

        def read(window: Window) -> Floats:
            values = np.full(window.shape, np.nan)
            for tile, cells in tiles.items():
                if all((common := window.clipped(tile)).shape):
                    values[common.within(window)] = cells[common.within(tile)]
            return values

        raster = Raster(upload.name, CRS(upload.checked_crs()).to_2d(), transform, upload.size, read, upload.unit)
        raster.corrections = {"role": upload.role}
        return raster

    def image(self, digest: str) -> Image.Image:
        try:
            image = Image.open(io.BytesIO(self.content(digest)), formats=["PNG"])
            if image.size == (IMAGE_SIZE, IMAGE_SIZE):  # Known from the header, before a pixel is decoded.
                return image.convert("RGB")
        except (OSError, ValueError, SyntaxError, Image.DecompressionBombError):
            pass
        raise GeoVecError(f"The scene's picture is not a PNG of {IMAGE_SIZE} × {IMAGE_SIZE} pixels; render it again.")

    def content(self, digest: str) -> bytes:
        with self._lock:
            content = self._contents.get(digest)
        if content is None:
            raise Refusal(
                409,
                "missing_upload",
                f"The server does not hold all that was sent, and keeps {self._contents.maxsize / MIB:g} MiB "
                "for each analyst; try again, or filter the largest layer.",
            )
        return content


def _parse_page(name: str, content: bytes) -> Page:
    if content.count(b",") > MAX_VALUES:
        raise Refusal(413, "too_large", f"A page of '{name}' lists over {MAX_VALUES:,} values; send smaller pages.")
    try:
        page = Page.model_validate_json(content)
    except ValidationError as error:
        raise GeoVecError(f"An upload of '{name}' is not a page of features; send it again.") from error
    if nests_too_deep(page.wkb):
        raise GeoVecError(f"The geometry of '{name}' nests collections {MAX_NESTING} deep; save it as plain polygons.")
    return page


def _parse_layer(upload: LayerUpload, contents: list[bytes], max_features: int) -> Layer:
    ids: list[int | str] = []
    wkb: list[bytes | None] = []
    columns: dict[str, list[object]] = {}
    for content in contents:
        page = _parse_page(upload.name, content)
        ids += page.ids
        wkb += page.wkb
        for name, values in page.columns.items():
            columns.setdefault(name, []).extend(values)
        if len(ids) != len(wkb) or any(len(values) != len(wkb) for values in columns.values()):
            raise GeoVecError(f"A page of '{upload.name}' lacks some of its features' ids or values; send it again.")
        if len(wkb) > max_features:
            raise Refusal(413, "too_large", f"The layers have over {MAX_FEATURES:,} features; filter '{upload.name}'.")
    whole = Whole(upload.whole.count, upload.whole.bounds, upload.whole.kind) if upload.whole else None
    labelled = {
        name: Column(values, labels={code: label for field, code, label in upload.labels if field == name})
        for name, values in columns.items()
    }
    layer: Layer
    if upload.role is LayerRole.RECORDS:
        layer = Records(Table(upload.name, ids, labelled), upload.join)
    else:
        layer = Layer.from_wkb(upload.name, wkb, upload.checked_crs(), ids, labelled, whole)
    if upload.role:
        roles = {name: role for name, role in upload.field_roles if name in columns}
        layer.known_roles = Roles(upload.role, roles, dict(upload.field_units))
    return layer
