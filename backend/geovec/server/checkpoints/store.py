"""One analyst's checkpoints on disk. Each appears and disappears in one step, so none is ever listed by half."""

import secrets
import threading
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ValidationError

from geovec.errors import GeoVecError
from geovec.server.checkpoints import archive
from geovec.server.failures import Refusal
from geovec.server.limits import Limits
from geovec.server.messages import Checkpoint, Report
from geovec.server.storage import Storage

LABEL = "label.json"


class Label(BaseModel):
    """What the server notes beside a checkpoint's own files."""

    version: Literal[1] = 1
    name: str
    created: datetime


class Checkpoints:
    def __init__(self, storage: Storage, analyst: str, limits: Limits) -> None:
        self.storage = storage
        self._shelf = storage.checkpoints(analyst)
        self._limits = limits
        self._importing = threading.Lock()

    def listed(self) -> list[Checkpoint]:
        return sorted(map(_describe, self._folders().values()), key=lambda one: one.created, reverse=True)

    def folder(self, checkpoint_id: str) -> Path:
        """The id is looked up, and never joined to a path."""
        if folder := self._folders().get(checkpoint_id):
            return folder
        raise Refusal(
            404, "no_checkpoint", "The server has no such checkpoint, perhaps as it was deleted; choose another."
        )

    def require_room(self) -> None:
        if len(self._folders()) >= self._limits.checkpoints:
            raise Refusal(
                409,
                "too_many_checkpoints",
                f"You have {self._limits.checkpoints} checkpoints already; delete one first.",
            )

    def add(self, name: str, source: Path) -> Checkpoint:
        """Takes a checkpoint's files out of a scratch folder."""
        draft = source / secrets.token_hex(8)
        draft.mkdir()
        for file in archive.FILES:
            if (source / file).exists():
                (source / file).rename(draft / file)
        (draft / LABEL).write_text(Label(name=name, created=datetime.now(UTC)).model_dump_json(), encoding="utf-8")
        self._shelf.mkdir(0o700, parents=True, exist_ok=True)
        return _describe(draft.rename(self._shelf / draft.name))

    def add_zip(self, name: str, content: bytes, own: Path) -> Checkpoint:
        """`own` is the server's checkpoint, whose model the new one must have."""
        from geovec.server.checkpoints.validation import validate  # It imports torch.

        with self._importing, self.storage.scratch() as scratch:
            self.require_room()
            folder = scratch / "checkpoint"
            folder.mkdir()
            archive.unpack(content, folder, self.largest(own))
            try:
                validate(folder, own)
            except GeoVecError as error:
                raise GeoVecError(str(error).replace(str(folder), f"'{name}'")) from error
            return self.add(name, folder)

    def largest(self, own: Path) -> int:
        """The most bytes that an imported zip, or a file in it, may have."""
        return (own / archive.WEIGHTS).stat().st_size + self._limits.checkpoint_spare_bytes

    def delete(self, checkpoint_id: str) -> None:
        self.storage.discard(self.folder(checkpoint_id))

    def _folders(self) -> dict[str, Path]:
        return {label.parent.name: label.parent for label in self._shelf.glob(f"*/{LABEL}")}


def _describe(folder: Path) -> Checkpoint:
    """A damaged one is listed too, so that it can be deleted."""
    try:
        label = Label.model_validate_json((folder / LABEL).read_bytes())
    except (OSError, ValidationError):
        label = Label(name=folder.name, created=datetime.fromtimestamp(0, UTC))
    try:
        report = Report.model_validate_json((folder / archive.REPORT).read_bytes())
    except (OSError, ValidationError):
        report = None
    has_reader = (folder / archive.READER).exists()
    return Checkpoint(id=folder.name, name=label.name, created=label.created, has_reader=has_reader, report=report)
