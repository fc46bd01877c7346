"""Thin adapters that give each family of pretrained VLM one layer-by-layer interface."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
import torch
from peft import LoraConfig, inject_adapter_in_model
from peft.tuners.lora import LoraLayer
from PIL import Image
from torch import Tensor, nn
from torch.utils.checkpoint import checkpoint
from transformers import AutoConfig, AutoModelForImageTextToText, AutoTokenizer, PretrainedConfig

from geovec.errors import GeoVecError
from geovec.geometry.scene import IMAGE_SIZE
from geovec.model.backbone.prompt import ChatFormat, Prompter
from geovec.model.config import ModelConfig
from geovec.model.download import fetch_backbone

KeyValues = dict[int, tuple[Tensor, Tensor]]  # by layer, each [1, heads, tokens, head width]


@dataclass(frozen=True)
class Vision:
    """The frozen vision tower's output for one picture."""

    tokens: Tensor  # [grid * grid, width], row by row from the north-west
    positions: Tensor  # [3, grid * grid], counted from the picture's first token
    deep: tuple[Tensor, ...] = ()  # added to the tokens after each of the first layers (DeepStack)

    @property
    def grid(self) -> int:
        return round(len(self.tokens) ** 0.5)


def pixels_of(image: Image.Image, size: int = IMAGE_SIZE) -> Tensor:
    """[3, size, size], from -1 to 1."""
    return torch.tensor(np.array(image.convert("RGB").resize((size, size)))).permute(2, 0, 1) / 127.5 - 1


class AttentionCache:
    """Shows a pass the keys and values of earlier passes without changing them, and keeps both in `seen`."""

    def __init__(self, past: KeyValues | None = None) -> None:
        self.past = past or {}
        self.seen: KeyValues = {}

    def update(self, keys: Tensor, values: Tensor, layer: int, *_: Any, **__: Any) -> tuple[Tensor, Tensor]:
        if layer in self.past:
            keys, values = (torch.cat(pair, 2) for pair in zip(self.past[layer], (keys, values), strict=True))
        self.seen[layer] = keys, values
        return keys, values


class Backbone(nn.Module, ABC):
    """States have no batch dimension: questions are packed into one sequence and kept apart by the mask."""

    chat: ClassVar[ChatFormat]

    def __init__(self, folder: Path, config: ModelConfig, dtype: torch.dtype) -> None:
        super().__init__()
        self.folder, self.dtype = folder, dtype
        self.gradient_checkpointing = False
        self.prompter = Prompter(AutoTokenizer.from_pretrained(folder), self.chat)
        # Left on, `use_kernels` fetches code from the hub and runs it.
        self.model = AutoModelForImageTextToText.from_pretrained(
            folder, dtype=dtype, attn_implementation="sdpa", use_safetensors=True, use_kernels=False
        ).requires_grad_(False)
        lora = LoraConfig(
            r=config.lora_rank,
            lora_alpha=config.lora_alpha,
            lora_dropout=config.lora_dropout,
            target_modules=["q_proj", "k_proj", "v_proj", "o_proj"],
        )
        inject_adapter_in_model(lora, self.language)
        for parameter in self.lora_parameters().values():
            parameter.data = parameter.data.float()
        self.width: int = self.language.config.hidden_size
        self.depth = len(self.language.layers)

    @property
    def language(self) -> Any:
        return self.model.get_decoder()

    @abstractmethod
    def see(self, image: Image.Image) -> Vision: ...

    @abstractmethod
    def rotary(self, positions: Tensor) -> tuple[Tensor, Tensor]:
        """Cosines and sines for [3, tokens] positions: time, row and column, which are equal for text."""

    def lora_parameters(self) -> dict[str, nn.Parameter]:
        return {name: parameter for name, parameter in self.language.named_parameters() if "lora_" in name}

    def merge_lora(self) -> None:
        """For answering only. In bf16 the small updates would be rounded away, so there they stay apart."""
        if self.dtype == torch.float32:
            for module in self.language.modules():
                if isinstance(module, LoraLayer):
                    module.merge()

    @contextmanager
    def without_lora(self) -> Iterator[None]:
        """Of a model whose LoRA is not merged."""
        adapted = [module for module in self.language.modules() if isinstance(module, LoraLayer)]
        for module in adapted:
            module.set_scale("default", 0)
        try:
            yield
        finally:
            for module in adapted:
                module.set_scale("default", 1)

    def spellings(self) -> Tensor:
        """The vocabulary head's row for each parcel's letter, as an answer spells it."""
        return self.model.lm_head.weight[self.prompter.letter_ids].detach().float()

    def embed(self, ids: Tensor) -> Tensor:
        return self.language.embed_tokens(ids).float()

    def layer(
        self, index: int, states: Tensor, allowed: Tensor, rotary: tuple[Tensor, Tensor], cache: AttentionCache
    ) -> Tensor:
        """`states` is [tokens, width], and `allowed` is [tokens, cached + tokens]."""
        layer = self.language.layers[index]
        if self.gradient_checkpointing:
            layer = partial(checkpoint, layer, use_reentrant=False)
        inputs = states[None].to(self.dtype)
        return layer(inputs, attention_mask=allowed[None, None], position_embeddings=rotary, cache=cache)[0].float()

    def logits(self, states: Tensor) -> Tensor:
        return self.model.lm_head(self.language.norm(states.to(self.dtype))).float()


class SmolVLM(Backbone):
    chat = ChatFormat(
        before_image="<|im_start|>User:<fake_token_around_image><global-img>",
        after_image="<fake_token_around_image>",
        after_question="<end_of_utterance>\nAssistant:",
        before_answer=" ",
        end="<end_of_utterance>",
    )

    @torch.no_grad()
    def see(self, image: Image.Image) -> Vision:
        pixels = pixels_of(image, self.model.config.vision_config.image_size)
        patches = self.model.model.vision_model(pixels[None].to(self.model.device, self.dtype)).last_hidden_state
        tokens = self.model.model.connector(patches)[0].float()
        return Vision(tokens, torch.arange(len(tokens), device=tokens.device).expand(3, -1))

    def rotary(self, positions: Tensor) -> tuple[Tensor, Tensor]:
        return self.language.rotary_emb(self.language.norm.weight, positions[:1])


class Qwen3VL(Backbone):
    chat = ChatFormat(
        before_image=(
            "<|im_start|>system\nYou reason about a map and its parcels. Letters name vector parcels and are not "
            "drawn. Answer in the format asked for.<|im_end|>\n<|im_start|>user\n<|vision_start|>"
        ),
        after_image="<|vision_end|>",
        after_question="<|im_end|>\n<|im_start|>assistant\n",
        before_answer="",
        end="<|im_end|>",
    )

    @torch.no_grad()
    def see(self, image: Image.Image) -> Vision:
        from transformers import Qwen2VLImageProcessorPil

        device = self.model.device
        inputs = Qwen2VLImageProcessorPil.from_pretrained(self.folder)(image, return_tensors="pt").to(device)
        seen = self.model.model.visual(inputs["pixel_values"].to(self.dtype), grid_thw=inputs["image_grid_thw"])
        tokens = seen.pooler_output.float()
        index, grid = torch.arange(len(tokens), device=device), round(len(tokens) ** 0.5)
        positions = torch.stack([torch.zeros_like(index), index // grid, index % grid])
        return Vision(tokens, positions, tuple(level.float() for level in seen.deepstack_features))

    def rotary(self, positions: Tensor) -> tuple[Tensor, Tensor]:
        return self.language.rotary_emb(self.language.norm.weight, positions[:, None])


FAMILIES: dict[str, type[SmolVLM | Qwen3VL]] = {"idefics3": SmolVLM, "qwen3_vl": Qwen3VL}


def load_backbone(config: ModelConfig, dtype: torch.dtype) -> Backbone:
    folder = fetch_backbone(config.backbone)
    return family_of(config, AutoConfig.from_pretrained(folder))(folder, config, dtype)


def family_of(config: ModelConfig, pretrained: PretrainedConfig) -> type[SmolVLM | Qwen3VL]:
    """The adapter for a backbone with this configuration. One that cannot hold the model is refused."""
    if pretrained.model_type not in FAMILIES:
        raise GeoVecError(f"{config.backbone} is a {pretrained.model_type} model; use a SmolVLM or Qwen3-VL backbone.")
    depth = pretrained.get_text_config().num_hidden_layers
    if config.last_layer >= depth:
        raise GeoVecError(
            f"{config.backbone} has layers 0 to {depth - 1}, and the recipe uses layer {config.last_layer}; lower "
            "its interaction_layers, object_layer and reasoning_layers."
        )
    return FAMILIES[pretrained.model_type]
