"""Where a pretrained model's files are. This imports no torch, so set-up can call it cheaply."""

import os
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
        return all(any(folder.glob(pattern)) for pattern in needed)

    folder = Path(os.environ.get(variable) or name)
    if is_whole(folder):
        return folder
    if os.environ.get(variable):
        raise GeoVecError(f"{folder} holds no complete model; point {variable} at a copy of {name}.")
    with suppress(OSError, ValueError):
        cached = huggingface_hub.try_to_load_from_cache(name, needed[0], revision=revision)
        if isinstance(cached, str) and is_whole(folder := Path(cached).parent):
            return folder
    remedy = (
        f"The model {name} could not be downloaded from huggingface.co; check the connection and free disk space, "
        f"or set {variable} to a folder that holds it."
    )
    try:
        folder = Path(huggingface_hub.snapshot_download(name, revision=revision, allow_patterns=list(files)))
    except Exception as error:  # The hub passes on its HTTP client's errors, which share no base class with its own.
        raise GeoVecError(remedy) from error
    if not is_whole(folder):
        raise GeoVecError(remedy)
    return folder
