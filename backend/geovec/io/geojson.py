"""What GDAL passes over in a JSON file: entries whose "type" is not "Feature", and a server's mark of a part."""

import json
import re
from collections.abc import Iterator
from typing import Any

from geovec.errors import GeoVecError

# What may stand between the texts of a sequence, or before the first: a byte-order mark, as Latin-1 reads it.
BETWEEN = re.compile(r"[\s\x1e\xef\xbb\xbf]*")


def entry_types(name: str, content: bytes) -> list[Any]:
    try:
        return list(_entry_types(name, content.decode("latin-1")))  # Only the structure counts, and it is ASCII.
    except json.JSONDecodeError as error:
        raise GeoVecError(
            f"GeoVec cannot read line {error.lineno} of {name}, which is not valid JSON ({error.msg}); correct it."
        ) from error


def check_all_read(name: str, types: list[Any], features_read: int) -> None:
    if len(types) > features_read:
        number = next((number for number, kind in enumerate(types, 1) if kind != "Feature"), features_read + 1)
        raise GeoVecError(
            f'GeoVec cannot read entry {number:,} of {name}, which would be lost; give it exactly "type": "Feature".'
        )


def _entry_types(name: str, text: str) -> Iterator[Any]:
    """Of a collection's entries, or of a sequence's. Each object is reduced as it is parsed, to spare memory."""

    def reduced(found: dict[str, Any]) -> Any:
        if found.get("exceededTransferLimit") is True:
            raise GeoVecError(
                f"{name} holds only a part of its layer, as the server marked it exceededTransferLimit; "
                "download the whole layer, or remove that mark if the part is what you want."
            )
        return found.get("features", found.get("type"))

    decoder = json.JSONDecoder(object_hook=reduced, strict=False)
    at = 0
    while (at := BETWEEN.match(text, at).end()) < len(text):  # type: ignore[union-attr]
        value, at = decoder.raw_decode(text, at)
        yield from value if isinstance(value, list) else [value]
