"""A recipe against its backbone's configuration, before any weights are fetched or anything is trained."""

import os
from pathlib import Path

from transformers import AutoConfig, PretrainedConfig
from transformers.utils import cached_file

from geovec.errors import GeoVecError
from geovec.model.backbone.adapters import family_of
from geovec.model.download import FOLDER_VARIABLE
from geovec_train.recipe import Recipe


def read_backbone(name: str) -> tuple[PretrainedConfig, Path]:
    """Its configuration, and the folder where its weights are or will be."""
    try:
        folder = Path(cached_file(os.environ.get(FOLDER_VARIABLE) or name, "config.json")).parent
        return AutoConfig.from_pretrained(folder), folder
    except (OSError, ValueError, TypeError) as error:
        raise GeoVecError(f"Cannot read the backbone {name}; give its folder or its hub name.") from error


def check_backbone(recipe: Recipe) -> None:
    family_of(recipe.model, read_backbone(recipe.model.backbone)[0])


def with_backbone(recipe: Recipe, name: str) -> Recipe:
    """In a backbone with too few layers, each module keeps its relative depth."""
    config, depth = recipe.model, read_backbone(name)[0].get_text_config().num_hidden_layers
    shrink = min(1, (depth - 1) / config.last_layer)

    def moved(*layers: int) -> tuple[int, ...]:
        return tuple(sorted({round(layer * shrink) for layer in layers}))

    changes = {
        "backbone": name,
        "interaction_layers": moved(*config.interaction_layers),
        "object_layer": moved(config.object_layer)[0],
        "reasoning_layers": moved(*config.reasoning_layers),
    }
    return recipe.model_copy(update={"model": config.model_copy(update=changes)})
