"""The backend's checkpoints: which is in use, and moving one in or out as a zip."""

from __future__ import annotations

from pathlib import Path

from ..backend.client import Client
from ..backend.connection import BackendSettings
from ..backend.replies import Checkpoint, parse
from ..common.flow import in_background
from ..common.messages import UserError, tr
from ..export.upload import upload
from .job import MAX_NAME_LENGTH

PART_BYTES = 8_000_000
MAX_BYTES = 1_000_000_000


def use_checkpoint(checkpoint: Checkpoint | None) -> None:
    """None is the backend's own weights."""
    settings = BackendSettings.load()
    settings.checkpoint, settings.checkpoint_name = (checkpoint.id, checkpoint.name) if checkpoint else ("", "")
    settings.save()


async def list_checkpoints(client: Client) -> list[Checkpoint]:
    """Newest first. If the one in use is gone, the backend's own weights take its place."""
    checkpoints = [parse(Checkpoint, one) for one in (await client.call("GET", "checkpoints"))["checkpoints"]]
    if BackendSettings.load().checkpoint not in [checkpoint.id for checkpoint in checkpoints]:
        use_checkpoint(None)
    return checkpoints


async def download_checkpoint(client: Client, checkpoint: Checkpoint) -> bytes:
    return await client.download(f"checkpoints/{checkpoint.id}")


async def import_checkpoint(client: Client, path: Path) -> Checkpoint:
    parts = await upload(client, await in_background(_read_parts, path))
    request = {"name": path.stem[:MAX_NAME_LENGTH], "parts": parts}
    return parse(Checkpoint, await client.call("POST", "checkpoints", request))


def _read_parts(path: Path) -> list[bytes]:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise UserError(tr("That file is too large for a checkpoint: choose a zip that GeoVec saved."))
        with path.open("rb") as file:
            return list(iter(lambda: file.read(PART_BYTES), b""))
    except OSError as error:
        raise UserError(tr("The file cannot be read ({cause}): choose it again.").format(cause=error)) from error
