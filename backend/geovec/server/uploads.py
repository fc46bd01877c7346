"""One analyst's uploads, named by their SHA-256, and the layers parsed from them. Nothing is written to disk."""

import hashlib
import io
import threading
from collections.abc import Iterable

from cachetools import LRUCache
from PIL import Image
from pydantic import ValidationError
from starlette.exceptions import HTTPException

from geovec.errors import GeoVecError
from geovec.geometry.layer import Layer, Whole
from geovec.geometry.scene import IMAGE_SIZE
from geovec.server.limits import MIB, Limits
from geovec.server.messages import LayerUpload, Page

# What an entry costs beside its content, so that many tiny ones also fill the cache.
ENTRY_BYTES = 1024
LAYER_BYTES = 256 * 1024


class Uploads:
    def __init__(self, limits: Limits) -> None:
        self._lock = threading.Lock()
        self._contents: LRUCache[str, bytes] = LRUCache(limits.upload_bytes, lambda data: len(data) + ENTRY_BYTES)
        self._layers: LRUCache[LayerUpload, tuple[Layer, int]] = LRUCache(limits.layer_bytes, lambda entry: entry[1])

    def put(self, digest: str, content: bytes) -> None:
        if hashlib.sha256(content).hexdigest() != digest:
            raise GeoVecError("The upload does not match its SHA-256, so it was damaged on the way; send it again.")
        with self._lock:
            self._contents[digest] = content

    def missing(self, digests: Iterable[str]) -> list[str]:
        with self._lock:
            return [digest for digest in digests if self._contents.get(digest) is None]

    def layer(self, upload: LayerUpload) -> Layer:
        with self._lock:
            if upload in self._layers:
                return self._layers[upload][0]
        contents = [self._content(digest) for digest in upload.pages]
        size = sum(map(len, contents)) + LAYER_BYTES
        if size > self._layers.maxsize:
            raise self._too_much()
        layer = _parse_layer(upload, contents)
        with self._lock:
            self._layers[upload] = layer, size
        return layer

    def image(self, digest: str) -> Image.Image:
        try:
            image = Image.open(io.BytesIO(self._content(digest)), formats=["PNG"])
            if image.size == (IMAGE_SIZE, IMAGE_SIZE):  # Known from the header, before a pixel is decoded.
                return image.convert("RGB")
        except (OSError, ValueError, SyntaxError, Image.DecompressionBombError):
            pass
        raise GeoVecError(f"The scene's picture is not a PNG of {IMAGE_SIZE} × {IMAGE_SIZE} pixels; render it again.")

    def _content(self, digest: str) -> bytes:
        with self._lock:
            content = self._contents.get(digest)
        if content is None:
            raise self._too_much()
        return content

    def _too_much(self) -> HTTPException:
        return HTTPException(
            409,
            f"The server does not hold all of this question's data, and keeps {self._contents.maxsize / MIB:g} MiB "
            "for each analyst; ask again, or filter the largest layer.",
        )


def _parse_layer(upload: LayerUpload, contents: list[bytes]) -> Layer:
    ids: list[int | str] = []
    wkb: list[bytes | None] = []
    columns: dict[str, list[object]] = {}
    for content in contents:
        try:
            page = Page.model_validate_json(content)
        except ValidationError as error:
            raise GeoVecError(f"An upload of '{upload.name}' is not a page of features; send it again.") from error
        ids += page.ids
        wkb += page.wkb
        for name, values in page.columns.items():
            columns.setdefault(name, []).extend(values)
    whole = Whole(upload.whole.count, upload.whole.bounds) if upload.whole else None
    return Layer.from_wkb(upload.name, wkb, upload.checked_crs(), ids, columns, whole)
