"""The pretrained language model under the reader: MiniLM's lower layers, frozen, with low-rank updates.

The layers are written out here because importing transformers takes longer than all the rest of a question.
"""

from pathlib import Path

import torch
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn import functional

from geovec.hub import fetch_model

BASE_NAME = "sentence-transformers/all-MiniLM-L6-v2"
BASE_REVISION = "1110a243fdf4706b3f48f1d95db1a4f5529b4d41"
BASE_FILES = ["model.safetensors", "tokenizer.json"]
BASE_FOLDER_VARIABLE = "GEOVEC_READER_BASE"
HEADS = 12
DROPOUT = 0.1


def fetch_base() -> Path:
    return fetch_model(BASE_NAME, BASE_FILES, BASE_FILES, BASE_FOLDER_VARIABLE, BASE_REVISION)


class LowRankLinear(nn.Module):
    """A frozen linear map plus a trained update of low rank (LoRA)."""

    weight: Tensor
    bias: Tensor

    def __init__(self, weights: dict[str, Tensor], names: list[str], rank: int) -> None:
        super().__init__()
        self.register_buffer("weight", torch.cat([weights[f"{name}.weight"] for name in names]), persistent=False)
        self.register_buffer("bias", torch.cat([weights[f"{name}.bias"] for name in names]), persistent=False)
        self.down = nn.Linear(self.weight.shape[1], rank, bias=False)
        self.up = nn.Linear(rank, self.weight.shape[0], bias=False)
        nn.init.zeros_(self.up.weight)

    def forward(self, states: Tensor) -> Tensor:
        rows = states.flatten(0, -2)
        updated = torch.addmm(self.bias, self.down(rows), self.up.weight.T)
        return updated.addmm_(rows.to(updated.dtype), self.weight.T.to(updated.dtype)).unflatten(0, states.shape[:-1])


def pretrained_norm(weights: dict[str, Tensor], name: str) -> nn.LayerNorm:
    norm = nn.LayerNorm(len(weights[f"{name}.weight"]), eps=1e-12)
    norm.load_state_dict({part: weights[f"{name}.{part}"] for part in ("weight", "bias")})
    return norm


class BaseLayer(nn.Module):
    """One BERT layer."""

    def __init__(self, weights: dict[str, Tensor], name: str, rank: int) -> None:
        super().__init__()
        parts = [f"{name}.attention.self.{part}" for part in ("query", "key", "value")]
        self.query_key_value = LowRankLinear(weights, parts, rank)
        self.mix = LowRankLinear(weights, [f"{name}.attention.output.dense"], rank)
        self.attention_norm = pretrained_norm(weights, f"{name}.attention.output.LayerNorm")
        self.widen = LowRankLinear(weights, [f"{name}.intermediate.dense"], rank)
        self.narrow = LowRankLinear(weights, [f"{name}.output.dense"], rank)
        self.dropout = nn.Dropout(DROPOUT)
        self.output_norm = pretrained_norm(weights, f"{name}.output.LayerNorm")

    def forward(self, states: Tensor, present: Tensor) -> Tensor:
        heads = self.query_key_value(states).unflatten(-1, (3, HEADS, -1))  # [batch, piece, 3, head, width]
        query, key, value = heads.permute(2, 0, 3, 1, 4)
        attended = functional.scaled_dot_product_attention(query, key, value, attn_mask=present[:, None, None])
        states = self.attention_norm(states + self.dropout(self.mix(attended.transpose(1, 2).flatten(2))))
        return self.output_norm(states + self.dropout(self.narrow(functional.gelu(self.widen(states)))))


class BaseEncoder(nn.Module):
    """Word pieces to states. A placeholder is a stand-in word plus a learned embedding of its kind."""

    words: Tensor
    positions: Tensor

    def __init__(self, base: Path, layers: int, rank: int, kinds: int) -> None:
        super().__init__()
        weights = load_file(base / "model.safetensors")
        positions = weights["embeddings.position_embeddings.weight"]
        first_segment = weights["embeddings.token_type_embeddings.weight"][0]
        self.register_buffer("words", weights["embeddings.word_embeddings.weight"], persistent=False)
        self.register_buffer("positions", positions + first_segment, persistent=False)
        self.width = len(first_segment)
        self.kinds = nn.Embedding(kinds, self.width, padding_idx=0)
        with torch.no_grad():
            self.kinds.weight *= self.words.std()
        self.norm = pretrained_norm(weights, "embeddings.LayerNorm")
        self.layers = nn.ModuleList(BaseLayer(weights, f"encoder.layer.{index}", rank) for index in range(layers))

    def forward(self, pieces: Tensor, marks: Tensor, present: Tensor) -> Tensor:
        """`marks` [batch, piece, width] are added to the pieces' embeddings."""
        states = self.norm(self.words[pieces] + marks + self.positions[: pieces.shape[1]])
        states = functional.dropout(states, DROPOUT, self.training)
        for layer in self.layers:
            states = layer(states, present)
        return states  # [batch, piece, width]
