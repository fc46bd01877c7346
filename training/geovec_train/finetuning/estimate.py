"""What training a backbone from the start would need on this computer, before its weights are downloaded."""

import time
from dataclasses import dataclass

import psutil
import torch
from transformers import AutoConfig, AutoModelForImageTextToText

from geovec.errors import GeoVecError
from geovec.model.hardware import best_device, best_dtype
from geovec_train.recipe import Recipe

QUESTION_TOKENS, PICTURE_TOKENS, PATCHES = 30, 256, 1024
# A layer keeps about this many values for each token and unit of width, for the backward pass.
KEPT_VALUES = 30
# Besides the backbone: our own modules, their optimiser, and the libraries.
OTHER_BYTES = 2e9
MATRIX = 1024


@dataclass(frozen=True)
class Estimate:
    memory: float  # bytes, as is the next
    available: float
    minutes: float
    device: str

    def __str__(self) -> str:
        return (
            f"about {self.memory / 1e9:.1f} GB of memory, of the {self.available / 1e9:.1f} GB free on {self.device}, "
            f"and {self.minutes / 60:.1f} hours in the backbone"
        )


def estimate(recipe: Recipe) -> Estimate:
    """From the backbone's configuration, and this device's speed at multiplying matrices. It is rough."""
    try:
        config = AutoConfig.from_pretrained(recipe.model.backbone)
    except (OSError, ValueError) as error:
        raise GeoVecError(
            f"Cannot read the backbone {recipe.model.backbone}; give its folder or its hub name."
        ) from error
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
    operations += fit.pictured_scenes * PATCHES * 2 * (model.num_parameters() - language)
    return Estimate(
        values * dtype.itemsize + OTHER_BYTES, available, operations / _speed(device, dtype) / 60, device.type
    )


def _speed(device: torch.device, dtype: torch.dtype) -> float:
    """Operations a second."""
    matrix, repeats = torch.ones(MATRIX, MATRIX, device=device, dtype=dtype), 200 if device.type == "cuda" else 5
    float((matrix @ matrix).sum())
    started = time.perf_counter()
    float(sum((matrix @ matrix)[0, 0] for _ in range(repeats)))
    return repeats * 2 * MATRIX**3 / (time.perf_counter() - started)
