"""What one request and one analyst may take. Each limit is far above real use."""

from dataclasses import dataclass

MIB = 1 << 20
# JSON takes many times its size once parsed, and more again if each value is a fault. Commas count the values unparsed.
MAX_VALUES = 500_000


@dataclass(frozen=True)
class Limits:
    """All but the first are for each analyst."""

    request_bytes: int = 32 * MIB
    open_requests: int = 16
    upload_bytes: int = 1024 * MIB  # The least recently used go first.
    layer_bytes: int = 1024 * MIB  # Parsed layers, counted by their uploads and features.
    queued_jobs: int = 8
    kept_jobs: int = 64
    checkpoints: int = 50
    checkpoint_spare_bytes: int = 32 * MIB  # How much larger than the server's own weights an import may be.
