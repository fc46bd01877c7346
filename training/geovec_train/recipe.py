"""A recipe: every setting of a training run, from a TOML file."""

import tomllib
from pathlib import Path
from typing import Annotated

from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt, ValidationError

from geovec.errors import GeoVecError
from geovec.model.config import ModelConfig, Settings

RECIPES = Path(__file__).parent / "recipes"


class DataRecipe(Settings):
    """Regions are named by their file or folder. One that is in neither held-out list trains."""

    layers: tuple[str, ...]
    validation: tuple[str, ...]
    test: tuple[str, ...]
    scenes_per_training_region: PositiveInt
    scenes_per_held_out_region: PositiveInt
    rotate: bool
    vary_styles: bool


class Schedule(Settings):
    """`batch` counts scenes, over all processes. `slow_rate` is for LoRA, or for the encoder's pretrained parts."""

    steps: NonNegativeInt
    batch: PositiveInt
    rate: PositiveFloat
    slow_rate: float = 0.0
    weight_decay: float = 0.01
    muon: bool = False  # Muon for the weight matrices at `rate`, which alone then decay; AdamW for the rest
    steady_share: Annotated[float, Field(ge=0, lt=1)] = 0.0  # of the stage, before the rate starts to fall
    minutes: PositiveFloat | None = None  # by the clock; the stage ends then, if its steps have not


class PretrainRecipe(Settings):
    objects: Schedule
    hard_negatives: Schedule
    scenes: Schedule
    readers: Schedule
    pictures: Schedule
    marker_colours: Schedule


class FitRecipe(Settings):
    pictured_scenes: PositiveInt
    validation_scenes: PositiveInt
    questions_per_scene: PositiveInt
    supervise_area_and_distance: bool
    structured_decoders: bool = True
    gradient_checkpointing: bool = False
    scripts_per_scene: PositiveInt = 1
    questions_per_script: PositiveInt = 48
    donor_scenes: PositiveInt = 2500
    donor_pictures: PositiveInt = 600
    stage_1: Schedule
    rehearsal: Schedule
    stage_2: Schedule


class Recipe(Settings):
    seed: int = 0
    model: ModelConfig = ModelConfig()
    data: DataRecipe
    pretrain: PretrainRecipe
    fit: FitRecipe

    def within(self, minutes: float) -> "Recipe":
        """Pretraining and fitting get half of the time each, shared evenly among their stages."""
        settings = self.model_dump()
        for part in ("pretrain", "fit"):
            stages = [stage for stage in settings[part].values() if isinstance(stage, dict) and stage["steps"]]
            for stage in stages:
                stage["minutes"] = minutes / 2 / len(stages)
        return Recipe.model_validate(settings)


def load_recipe(name: str) -> Recipe:
    """A bundled recipe by name, or a TOML file by path."""
    bundled = {path.stem: path for path in RECIPES.glob("*.toml")}
    try:
        return Recipe.model_validate(tomllib.loads(bundled.get(name, Path(name)).read_text(encoding="utf-8-sig")))
    except (OSError, UnicodeDecodeError, tomllib.TOMLDecodeError) as error:
        choices = ", ".join(sorted(bundled))
        raise GeoVecError(
            f"Cannot read the recipe {name} ({error}); give a UTF-8 TOML file or one of: {choices}."
        ) from error
    except ValidationError as error:
        first = error.errors()[0]
        setting = ".".join(map(str, first["loc"]))
        raise GeoVecError(f"The recipe {name} is wrong at {setting} ({first['msg']}); correct that setting.") from error
