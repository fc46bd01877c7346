"""A checkpoint: a folder with `weights.safetensors` (all but the backbone's own weights) and `checkpoint.json`."""

import json
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import torch
from pydantic import BaseModel
from safetensors import SafetensorError
from safetensors.torch import load_file, save_file
from torch import Tensor

from geovec.errors import GeoVecError
from geovec.model.backbones import load_backbone
from geovec.model.config import ModelConfig
from geovec.model.download import backbone_checksum
from geovec.model.hardware import best_device, best_dtype
from geovec.model.vlm import GeoVecVLM

FORMAT_VERSION = 1
SHIPPED = Path(__file__).parent / "shipped"
WEIGHTS, DESCRIPTION = "weights.safetensors", "checkpoint.json"


class Description(BaseModel):
    """The feature statistics are among the weights."""

    format_version: int = FORMAT_VERSION
    model: ModelConfig
    backbone_checksum: str
    recipe: dict[str, Any]
    training_regions: list[str]
    scores: dict[str, float]


def save_checkpoint(model: GeoVecVLM, description: Description, folder: Path) -> None:
    """The folder appears whole or not at all, and never replaces another."""
    if folder.exists():
        raise GeoVecError(f"{folder} exists already; move it away or give a new folder.")
    # The readers tell lengths apart to a percent, which fp16 would blur, and they are small.
    weights = {name: t if name.startswith("readers.") else t.half() for name, t in _own_weights(model).items()}
    try:
        with TemporaryDirectory(dir=folder.parent) as scratch:
            unfinished = Path(scratch, folder.name)
            unfinished.mkdir()
            save_file(weights, unfinished / WEIGHTS)
            (unfinished / DESCRIPTION).write_text(description.model_dump_json(indent=1) + "\n", encoding="utf-8")
            unfinished.rename(folder)
    except (OSError, SafetensorError) as error:
        raise GeoVecError(f"Cannot write the checkpoint {folder} ({error}); free some space and try again.") from error


def load_checkpoint(folder: Path) -> GeoVecVLM:
    """The model on the best device, ready to answer."""
    damaged = f"Cannot read the checkpoint {folder}; give a whole folder that `geovec-train fit` wrote."
    try:
        stored = json.loads((folder / DESCRIPTION).read_bytes())
        if stored["format_version"] > FORMAT_VERSION:
            raise GeoVecError(f"The checkpoint {folder} was made by a newer GeoVec; update GeoVec to use it.")
        description, weights = Description.model_validate(stored), load_file(folder / WEIGHTS)
    except (OSError, ValueError, KeyError, TypeError, SafetensorError) as error:
        raise GeoVecError(damaged) from error

    device, config = best_device(), description.model
    backbone = load_backbone(config, best_dtype(device))
    if backbone_checksum(backbone.folder) != description.backbone_checksum:
        raise GeoVecError(
            f"{backbone.folder} is not the {config.backbone} that this checkpoint was trained on; download it again."
        )
    model = GeoVecVLM(config, backbone)
    own = _own_weights(model)
    if {name: t.shape for name, t in own.items()} != {name: t.shape for name, t in weights.items()}:
        raise GeoVecError(damaged)
    with torch.no_grad():
        for name, tensor in own.items():
            tensor.copy_(weights[name])
    backbone.merge_lora()
    return model.to(device).eval().requires_grad_(False)


def _own_weights(model: GeoVecVLM) -> dict[str, Tensor]:
    """LoRA is named within the language model, whose path in the backbone has changed between library versions."""
    ours = {name: tensor for name, tensor in model.state_dict().items() if not name.startswith("backbone.")}
    return ours | {f"backbone.{name}": tensor.detach() for name, tensor in model.backbone.lora_parameters().items()}
