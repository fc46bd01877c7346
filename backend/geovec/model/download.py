"""Where the backbone's files are. This imports no torch, so set-up can call it cheaply."""

import hashlib
from pathlib import Path

from geovec.hub import fetch_model
from geovec.model.config import ModelConfig

FOLDER_VARIABLE = "GEOVEC_BACKBONE"
FILES = ["*.json", "*.safetensors"]
NEEDED = ["config.json", "tokenizer.json", "tokenizer_config.json", "*.safetensors"]
DEFAULT_BACKBONE = ModelConfig().backbone
# A checkpoint holds its backbone's checksum, so a change upstream would otherwise break every new installation.
REVISIONS = {"HuggingFaceTB/SmolVLM-256M-Instruct": "d039ab0d4b9311b617e8ffec1d06c8464364aeb3"}


def fetch_backbone(name: str = DEFAULT_BACKBONE) -> Path:
    return fetch_model(name, FILES, NEEDED, FOLDER_VARIABLE, REVISIONS.get(name))


def backbone_checksum(folder: Path) -> str:
    digests = b""
    for path in sorted(folder.glob("*.safetensors")):
        with path.open("rb") as file:
            digests += hashlib.file_digest(file, "sha256").digest()
    return hashlib.sha256(digests).hexdigest()
