"""The model's settings. The defaults are the shipped model's; docs/paper.md lists where they leave the paper."""

from typing import Literal

from pydantic import BaseModel, ConfigDict


class Settings(BaseModel):
    """A misspelt setting is an error, never a silent default."""

    model_config = ConfigDict(frozen=True, extra="forbid")


class EncoderConfig(Settings):
    """Paper A.1, A.2 and Table 5."""

    width: int = 128
    heads: int = 4
    object_layers: int = 3
    scene_layers: int = 6
    dropout: float = 0.1
    parcel_tokens: int = 192
    scene_tokens: int = 512
    h3_resolution: int = 8
    # Departure: coordinates and the simplification tolerance follow the window's size.
    window_scaled: bool = True


class ModelConfig(Settings):
    """Paper 3.3, 3.4, A.3 and Table 6. Layers count from 0, and a module acts on its layer's input."""

    encoder: EncoderConfig = EncoderConfig()
    backbone: str = "HuggingFaceTB/SmolVLM-256M-Instruct"
    interaction_layers: tuple[int, ...] = (7, 13)
    object_layer: int = 20
    reasoning_layers: tuple[int, ...] = (23, 26, 28)
    width: int = 192
    heads: int = 4
    lora_rank: int = 8
    lora_alpha: int = 16
    lora_dropout: float = 0.05
    # The ablations of Table 3 turn one of these off.
    spatial_states: bool = True
    binding: bool = True
    # Departures from here on.
    fusion_gate: float = 0.3
    fused_text: Literal["answer", "all"] = "answer"
    point_in_scene: bool = False
    encoder_skip: bool = True
    letter_pointer: bool = True
    picture_reader: bool = True

    @property
    def last_layer(self) -> int:
        return max(*self.interaction_layers, self.object_layer, *self.reasoning_layers)
