"""Where the backbone's files are. This imports no torch, so set-up can call it cheaply."""

import hashlib
import os
from contextlib import suppress
from pathlib import Path

from huggingface_hub import snapshot_download

from geovec.errors import GeoVecError
from geovec.model.config import ModelConfig

FOLDER_VARIABLE = "GEOVEC_BACKBONE"
FILES = ["*.json", "*.safetensors"]
DEFAULT_BACKBONE = ModelConfig().backbone


def fetch_backbone(name: str = DEFAULT_BACKBONE) -> Path:
    """The folder of a backbone, given as a folder or a Hugging Face name. Once cached, it needs no network."""
    folder = Path(os.environ.get(FOLDER_VARIABLE) or name)
    if _complete(folder):
        return folder
    if os.environ.get(FOLDER_VARIABLE):
        raise GeoVecError(f"{folder} holds no complete backbone; point {FOLDER_VARIABLE} at a copy of {name}.")
    with suppress(OSError, ValueError):
        if _complete(folder := Path(snapshot_download(name, allow_patterns=FILES, local_files_only=True))):
            return folder
    remedy = (
        f"The backbone {name} could not be downloaded from huggingface.co; check the connection and free disk space, "
        f"or set {FOLDER_VARIABLE} to a folder that holds it."
    )
    try:
        folder = Path(snapshot_download(name, allow_patterns=FILES))
    except Exception as error:  # The hub passes on its HTTP client's errors, which share no base class with its own.
        raise GeoVecError(remedy) from error
    if not _complete(folder):
        raise GeoVecError(remedy)
    return folder


def backbone_checksum(folder: Path) -> str:
    digests = b""
    for path in sorted(folder.glob("*.safetensors")):
        with path.open("rb") as file:
            digests += hashlib.file_digest(file, "sha256").digest()
    return hashlib.sha256(digests).hexdigest()


def _complete(folder: Path) -> bool:
    needed = ("config.json", "tokenizer.json", "tokenizer_config.json", "*.safetensors")
    return all(any(folder.glob(pattern)) for pattern in needed)
