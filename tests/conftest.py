"""Tiny, randomly initialised backbones of both families, and a small scene to ask about."""

import pytest
import shapely

from geovec.geometry.frame import LocalFrame
from geovec.geometry.scene import build_scene

CONTROL_TOKENS = [
    *("<|im_start|>", "<|im_end|>", "<|vision_start|>", "<|vision_end|>", "<|image_pad|>"),
    *("<fake_token_around_image>", "<global-img>", "<image>", "<end_of_utterance>"),
]
ANSWERS = "north northeast east southeast south southwest west northwest inside outside contains yes no none several"
TEXT = {"hidden_size": 32, "intermediate_size": 48, "num_hidden_layers": 6, "num_attention_heads": 2}


@pytest.fixture(scope="session")
def tiny_backbones(tmp_path_factory):
    """Folders by family."""
    import torch
    import transformers
    from tokenizers import ByteLevelBPETokenizer

    trained = ByteLevelBPETokenizer()
    corpus = f"Which is closer to the point A B C D E F G H I J K L M N O P {ANSWERS}"
    trained.train_from_iterator([corpus], min_frequency=1, special_tokens=CONTROL_TOKENS, show_progress=False)
    tokenizer = transformers.PreTrainedTokenizerFast(tokenizer_object=trained._tokenizer)
    text = TEXT | {"vocab_size": len(tokenizer), "num_key_value_heads": 1, "head_dim": 16, "initializer_range": 0.1}
    vision = {"hidden_size": 16, "intermediate_size": 16}
    configs = {
        "smol": transformers.Idefics3Config(
            text_config=text | {"model_type": "llama"},
            vision_config=vision
            | {"num_hidden_layers": 1, "num_attention_heads": 2, "image_size": 64, "patch_size": 8},
            pad_token_id=0,
            image_token_id=tokenizer.convert_tokens_to_ids("<image>"),
        ),
        "qwen": transformers.Qwen3VLConfig(
            text_config=text
            | {"rope_parameters": {"rope_type": "default", "rope_theta": 1e4, "mrope_section": [4, 2, 2]}},
            vision_config=vision | {"depth": 2, "num_heads": 2, "out_hidden_size": 32, "deepstack_visual_indexes": [0]},
            image_token_id=tokenizer.convert_tokens_to_ids("<|image_pad|>"),
        ),
    }
    folders = {}
    for family, config in configs.items():
        torch.manual_seed(0)
        folders[family] = tmp_path_factory.mktemp(family)
        transformers.AutoModelForImageTextToText.from_config(config).save_pretrained(folders[family])
        tokenizer.save_pretrained(folders[family])
    size = {"shortest_edge": 128**2, "longest_edge": 128**2}
    transformers.Qwen2VLImageProcessorPil(patch_size=16, size=size).save_pretrained(folders["qwen"])
    return folders


@pytest.fixture(scope="session")
def tiny_settings(tiny_backbones):
    """Model settings for a tiny backbone, as a recipe spells them."""

    def settings(family="smol", **changes):
        return {
            "backbone": str(tiny_backbones[family]),
            "encoder": {"width": 16, "heads": 2, "object_layers": 2, "scene_layers": 1, "dropout": 0.0},
            "interaction_layers": [1],
            "object_layer": 2,
            "reasoning_layers": [3, 5],
            "width": 16,
            "heads": 2,
            "lora_rank": 2,
            "lora_dropout": 0.0,
        } | changes

    return settings


@pytest.fixture(scope="session")
def four_lots():
    """A is a square, B has a hole, C has two parts and D is L-shaped. One neighbour lies between them."""
    selected = [
        shapely.box(0, 0, 20, 20),
        shapely.box(30, 0, 70, 30).difference(shapely.box(45, 10, 55, 20)),
        shapely.box(0, 50, 10, 60).union(shapely.box(15, 50, 30, 70)),
        shapely.box(50, 50, 90, 90).difference(shapely.box(60, 60, 90, 90)),
    ]
    return build_scene(LocalFrame(4.9, 45.7), selected, [shapely.box(20, 0, 30, 20)], None)
