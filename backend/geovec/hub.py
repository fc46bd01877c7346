"""Where a pretrained model's files are. This imports no torch, so set-up can call it cheaply."""

import json
import os
import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import huggingface_hub

from geovec.errors import GeoVecError


def fetch_model(
    name: str, files: Sequence[str], needed: Sequence[str], variable: str, revision: str | None = None
) -> Path:
    """The folder of a model, given as a folder or a Hugging Face name. Once cached, it needs no network.

    `files` are the patterns to download, and each of `needed` must match a file, the first by its plain name. The
    environment's `variable` may name a folder to use instead.
    """

    def is_whole(folder: Path) -> bool:
        return all(any(folder.glob(pattern)) for pattern in needed) and _has_every_shard(folder)

    folder = Path(os.environ.get(variable) or name)
    if is_whole(folder):
        return folder
    if os.environ.get(variable):
        raise GeoVecError(f"{folder} holds no complete model; point {variable} at a copy of {name}.")
    with suppress(OSError, ValueError):
        cached = huggingface_hub.try_to_load_from_cache(name, needed[0], revision=revision)
        if isinstance(cached, str) and is_whole(folder := Path(cached).parent):
            return folder
    try:
        folder = Path(huggingface_hub.snapshot_download(name, revision=revision, allow_patterns=list(files)))
    except Exception as error:  # The hub passes on its HTTP client's errors, which share no base class with its own.
        raise _not_downloaded(name, variable, _first_cause(error)) from error
    if not is_whole(folder):
        raise _not_downloaded(name, variable, "some of its files are missing")
    return folder


def _has_every_shard(folder: Path) -> bool:
    """Large weights come in shards, which an index lists."""
    try:
        shards = json.loads((folder / "model.safetensors.index.json").read_bytes())["weight_map"].values()
    except (OSError, ValueError, KeyError):
        return not any(folder.glob("*-of-*.safetensors"))
    return all((folder / shard).is_file() for shard in shards)


def _first_cause(error: BaseException) -> str:
    """The hub words every failure as a lost connection. An address may hold a password or a signature."""
    while error.__cause__ and str(error.__cause__):
        error = error.__cause__
    cause = str(error).strip().partition("\n")[0].rstrip(".") or type(error).__name__
    return re.sub(r"(?<=://)[^/\s]*@|\?[^\s']+", "", cause)


def _not_downloaded(name: str, variable: str, cause: str) -> GeoVecError:
    return GeoVecError(
        f"The model {name} could not be downloaded from huggingface.co ({cause}); "
        f"try again, or set {variable} to a folder that holds it.",
        "download_failed",
    )
