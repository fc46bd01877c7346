"""How large a layer and its file may be. Each limit is well above a large county's cadastre."""

from geovec.errors import GeoVecError

MAX_FEATURES = 5_000_000
MAX_VERTICES = 100_000_000
MAX_FILE_BYTES = 4 << 30


def check_size(name: str, features: int = 0, vertices: int = 0, file_bytes: int = 0) -> None:
    if features > MAX_FEATURES:
        raise GeoVecError(f"'{name}' has over {MAX_FEATURES:,} features; use a part of it.")
    if vertices > MAX_VERTICES:
        raise GeoVecError(f"'{name}' has over {MAX_VERTICES:,} vertices; use a part of it.")
    if file_bytes > MAX_FILE_BYTES:
        raise GeoVecError(f"'{name}' holds over {MAX_FILE_BYTES >> 30} GB; use a part of it.")
