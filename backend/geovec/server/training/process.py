"""One run of `geovec-train finetune`, in a process of its own so that it can be ended and cannot end the server."""

import json
import logging
import os
import secrets
import shutil
import subprocess
import sys
import threading
from collections import deque
from pathlib import Path

import pyogrio.raw
import shapely
from pyogrio.errors import DataLayerError, DataSourceError

from geovec.errors import GeoVecError
from geovec.geometry.layer import Layer
from geovec.server.checkpoints.archive import DESCRIPTION, FILES
from geovec.server.checkpoints.store import Checkpoints
from geovec.server.messages import Checkpoint, Training, TrainingRequest
from geovec.server.training.progress import Progress

LOGGED_LINES = 30

logger = logging.getLogger(__name__)


class Finetuning:
    """Starts at once, on a thread that waits for the process. Its checkpoint, if any, joins `checkpoints`."""

    def __init__(self, request: TrainingRequest, layer: Layer, start: Path | None, checkpoints: Checkpoints) -> None:
        self.id = secrets.token_hex(16)
        self._name = request.name or layer.name
        self._checkpoints = checkpoints
        self._lock = threading.Lock()
        self._progress = Progress()
        self._progress_file: Path | None = None
        self._process: subprocess.Popen[bytes] | None = None
        self._cancelled = False
        self._checkpoint: Checkpoint | None = None
        self._error: str | None = None
        self._thread = threading.Thread(target=self._run, args=(request, layer, start), daemon=True)
        self._thread.start()

    def is_running(self) -> bool:
        return self._thread.is_alive()

    def describe(self) -> Training:
        running = self.is_running()  # Asked first, so that one that has ended comes with all its progress.
        self._catch_up()
        step, losses = self._progress.latest, self._progress.losses()
        so_far = Training(
            id=self.id, name=self._name, state="running", stage=step.stage, share=step.share, losses=losses
        )
        if running:
            return so_far.model_copy(update={"seconds_left": step.seconds_left})
        if self._checkpoint:
            return so_far.model_copy(update={"state": "done", "share": 1.0, "checkpoint": self._checkpoint})
        if self._cancelled:
            return so_far.model_copy(update={"state": "cancelled"})
        return so_far.model_copy(update={"state": "failed", "error": self._error})

    def cancel(self) -> None:
        """Returns once the process has ended and its files are gone."""
        with self._lock:
            self._cancelled = self._cancelled or self.is_running()
            if self._process and self._process.stdin:
                self._process.stdin.close()
        self._thread.join()

    def _run(self, request: TrainingRequest, layer: Layer, start: Path | None) -> None:
        try:
            with self._checkpoints.storage.scratch() as scratch:
                out = scratch / "out"
                self._train([*_write_inputs(request, layer, start, scratch), "--out", out], out)
                if not self._cancelled:
                    self._checkpoint = self._checkpoints.add(self._name, out)
        except GeoVecError as error:
            self._error = str(error)
        except Exception as error:
            logger.exception("Training failed")
            self._error = f"Training failed ({type(error).__name__}); the backend's log has the details."

    def _train(self, arguments: list[str | Path], out: Path) -> None:
        python = [sys.executable, "-P", "-m"]  # -P: nothing is imported from the folder that the server runs in.
        command = [*python, "geovec.server.parent_watch", *python, "geovec_train", "finetune", *arguments]
        with self._lock:
            if self._cancelled:
                return
            self._progress_file = out / "progress.jsonl"
            self._process = process = subprocess.Popen(
                command,
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.PIPE,
                env=os.environ | {"PYTHONUTF8": "1"},
            )
        with process:
            tail = b"".join(deque(process.stderr or (), LOGGED_LINES)).decode(errors="replace").strip()
            code = process.wait()
        self._catch_up()
        if not self._cancelled and (code or not (out / DESCRIPTION).exists()):
            logger.error("Training ended with code %d:\n%s", code, tail)
            if code == 1 and tail:
                raise GeoVecError(tail.splitlines()[-1].replace(f"{out.parent}{os.sep}", ""))
            raise GeoVecError("Training was stopped, perhaps for lack of memory; close other programs and train again.")

    def _catch_up(self) -> None:
        with self._lock:
            if self._progress_file:
                self._progress.catch_up(self._progress_file)


def _write_inputs(request: TrainingRequest, layer: Layer, start: Path | None, scratch: Path) -> list[str | Path]:
    """The command's arguments. Every path is ours, and none of the client's text is among them."""
    data = scratch / "parcels.gpkg"
    try:
        wkb = shapely.to_wkb(layer.stored[layer.polygon_rows])
        pyogrio.raw.write(data, wkb, [], [], geometry_type="Unknown", crs=layer.crs.to_wkt(), SPATIAL_INDEX="NO")
    except (DataSourceError, DataLayerError) as error:
        raise OSError("the layer does not fit on the disk") from error
    arguments: list[str | Path] = [data, "--minutes", f"{request.minutes:g}"]
    if start:  # A copy, as the analyst may delete it meanwhile.
        (scratch / "start").mkdir()
        for name in FILES:
            if (start / name).exists():
                shutil.copyfile(start / name, scratch / "start" / name)
        arguments += ["--checkpoint", scratch / "start"]
    if request.corrections and request.catalogue:
        lines = [correction.model_dump() for correction in request.corrections]
        lines[0]["catalogue"] = request.catalogue.model_dump()
        (scratch / "examples.jsonl").write_text("".join(json.dumps(line) + "\n" for line in lines), encoding="utf-8")
        arguments += ["--examples", scratch / "examples.jsonl"]
    return arguments
