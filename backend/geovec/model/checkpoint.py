"""A checkpoint: a folder with `weights.safetensors` (all but the backbone's own weights) and `checkpoint.json`."""

import json
from pathlib import Path
from typing import Any

import torch
from pydantic import BaseModel
from safetensors import SafetensorError
from safetensors.torch import load_file, save
from torch import Tensor

from geovec.errors import GeoVecError
from geovec.files import replacing
from geovec.model.backbone.adapters import load_backbone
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
    """The description is written last, so a folder that has one is whole. No checkpoint ever replaces another."""
    refuse_existing(folder)
    folder.mkdir(exist_ok=True)
    with replacing(folder / WEIGHTS) as draft:
        draft.write_bytes(save(stored_weights(model)))
    with replacing(folder / DESCRIPTION) as draft:
        draft.write_text(description.model_dump_json(indent=1) + "\n", encoding="utf-8")


def refuse_existing(folder: Path) -> None:
    if (folder / DESCRIPTION).exists():
        raise GeoVecError(f"{folder} holds a checkpoint already; give a new folder.")


def read_description(folder: Path) -> Description:
    try:
        stored = json.loads((folder / DESCRIPTION).read_bytes())
        if stored["format_version"] > FORMAT_VERSION:
            raise GeoVecError(f"The checkpoint {folder} was made by a newer GeoVec; update GeoVec to use it.")
        return Description.model_validate(stored)
    except (OSError, ValueError, KeyError, TypeError, RecursionError) as error:
        raise _damaged(folder) from error


def load_checkpoint(folder: Path) -> GeoVecVLM:
    """The model on the best device, with no part set to train."""
    description = read_description(folder)
    try:
        weights = load_file(folder / WEIGHTS)
    except (OSError, SafetensorError) as error:
        raise _damaged(folder) from error

    device, config = best_device(), description.model
    backbone = load_backbone(config, best_dtype(device))
    if backbone_checksum(backbone.folder) != description.backbone_checksum:
        raise GeoVecError(
            f"{backbone.folder} is not the {config.backbone} that this checkpoint was trained on; download it again."
        )
    model = GeoVecVLM(config, backbone)
    shapes = {name: t.shape for name, t in own_weights(model).items()}
    if shapes != {name: t.shape for name, t in weights.items()}:
        raise _damaged(folder)
    set_weights(model, weights)
    return model.to(device).eval().requires_grad_(False)


def stored_weights(model: GeoVecVLM) -> dict[str, Tensor]:
    """The readers tell lengths apart to a percent, which fp16 would blur, and they are small."""
    return {name: t if name.startswith("readers.") else t.half() for name, t in own_weights(model).items()}


@torch.no_grad()
def set_weights(model: GeoVecVLM, weights: dict[str, Tensor]) -> None:
    for name, tensor in own_weights(model).items():
        tensor.copy_(weights[name])


def own_weights(model: GeoVecVLM) -> dict[str, Tensor]:
    """LoRA is named within the language model, whose path in the backbone has changed between library versions."""
    ours = {name: tensor for name, tensor in model.state_dict().items() if not name.startswith("backbone.")}
    return ours | {f"backbone.{name}": tensor.detach() for name, tensor in model.backbone.lora_parameters().items()}


def _damaged(folder: Path) -> GeoVecError:
    return GeoVecError(f"Cannot read the checkpoint {folder}; give a whole folder that `geovec-train` wrote.")
