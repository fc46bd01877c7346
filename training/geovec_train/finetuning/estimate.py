"""What training a backbone from the start would need on this computer, before its weights are downloaded."""

import shutil
import time
from dataclasses import dataclass
from pathlib import Path

import psutil
import torch
from transformers import AutoModelForImageTextToText

from geovec.model.backbone.adapters import family_of
from geovec.model.hardware import best_device, best_dtype
from geovec_train.backbone_choice import read_backbone
from geovec_train.data.pictures import VISION_CACHE_BYTES
from geovec_train.recipe import Recipe

QUESTION_TOKENS, PICTURE_TOKENS, PATCHES = 30, 256, 1024
# A layer keeps about this many values for each token and unit of width, for the backward pass.
KEPT_VALUES = 30
# Besides the backbone: our own modules, their optimiser, and the libraries.
OTHER_BYTES = 2e9
# A scene's line in the dataset. Real ones average about 60 KB.
SCENE_BYTES = 80_000
# For each unit of the spatial states' width, squared: their weights and moments in every stage's file, with a margin.
SAVED_BYTES = 3000
MATRIX = 1024


@dataclass(frozen=True)
class Estimate:
    memory: float  # bytes, as are the next three
    available: float
    disk: float
    free_disk: float
    minutes: float
    device: str

    def __str__(self) -> str:
        return (
            f"about {self.memory / 1e9:.1f} GB of memory, of the {self.available / 1e9:.1f} GB free on {self.device}, "
            f"{self.disk / 1e9:.1f} GB of disk, of {self.free_disk / 1e9:.1f} GB free, "
            f"and {self.minutes / 60:.1f} hours in the backbone"
        )


def estimate(recipe: Recipe, out: Path) -> Estimate:
    """From the backbone's configuration, and this device's speed at multiplying matrices. It is rough."""
    config, folder = read_backbone(recipe.model.backbone)
    family_of(recipe.model, config)
    with torch.device("meta"):
        model = AutoModelForImageTextToText.from_config(config)
    language, text, fit = model.get_decoder().num_parameters(), config.get_text_config(), recipe.fit
    tokens = PICTURE_TOKENS + recipe.model.encoder.scene_tokens // 2 + QUESTION_TOKENS * fit.questions_per_scene

    device = best_device()
    dtype = best_dtype(device)
    layers_kept = 1 + text.num_hidden_layers / KEPT_VALUES if fit.gradient_checkpointing else text.num_hidden_layers
    values = model.num_parameters() + 2 * tokens * text.hidden_size * KEPT_VALUES * layers_kept
    available = torch.cuda.mem_get_info()[0] if device.type == "cuda" else psutil.virtual_memory().available

    # A frozen weight costs 2 operations a token forwards, 2 backwards, and 2 more if it is recomputed.
    passes = sum(stage.steps * stage.batch for stage in (fit.stage_1, fit.stage_2))
    operations = passes * tokens * language * (6 if fit.gradient_checkpointing else 4)
    deep_levels = getattr(config.vision_config, "deepstack_visual_indexes", ())
    picture_bytes = PICTURE_TOKENS * text.hidden_size * 4 * (1 + len(deep_levels))
    cached = min(1, VISION_CACHE_BYTES / (fit.pictured_scenes * picture_bytes))
    pictures_seen = cached * fit.pictured_scenes + (1 - cached) * passes
    operations += pictures_seen * PATCHES * 2 * (model.num_parameters() - language)

    # A fine-tuning dataset has two regions that train and two that are held out.
    scenes = 2 * (recipe.data.scenes_per_training_region + recipe.data.scenes_per_held_out_region)
    disk = scenes * SCENE_BYTES + cached * fit.pictured_scenes * picture_bytes + SAVED_BYTES * recipe.model.width**2
    disk += 0 if any(folder.glob("*.safetensors")) else 2 * model.num_parameters()
    free_disk = shutil.disk_usage(next(each for each in (out, *out.absolute().parents) if each.exists())).free
    memory, minutes = values * dtype.itemsize + OTHER_BYTES, operations / _speed(device, dtype) / 60
    return Estimate(memory, available, disk, free_disk, minutes, device.type)


def _speed(device: torch.device, dtype: torch.dtype) -> float:
    """Operations a second."""
    matrix, repeats = torch.ones(MATRIX, MATRIX, device=device, dtype=dtype), 200 if device.type == "cuda" else 5
    float((matrix @ matrix).sum())
    started = time.perf_counter()
    float(sum((matrix @ matrix)[0, 0] for _ in range(repeats)))
    return repeats * 2 * MATRIX**3 / (time.perf_counter() - started)
