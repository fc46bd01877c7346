"""What one request and one analyst may take. Each limit is far above real use."""

from dataclasses import dataclass

MIB = 1 << 20


@dataclass(frozen=True)
class Limits:
    request_bytes: int = 32 * MIB
    upload_bytes: int = 1024 * MIB  # For each analyst. The least recently used go first.
    layer_bytes: int = 1024 * MIB  # Parsed layers, counted by the size of their uploads.
    queued_jobs: int = 8  # For each analyst.
    kept_jobs: int = 64
