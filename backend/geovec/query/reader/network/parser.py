"""The learned part: it tags each word, and writes a program step by step, pointing at the mentions that it uses."""

from pathlib import Path
from typing import Annotated, NamedTuple

import torch
from pydantic import BaseModel, Field
from torch import Tensor, nn
from torch.nn import functional

from geovec.query.reader.mentions.mention import BINDING, Kind
from geovec.query.reader.network.base import DROPOUT, BaseEncoder
from geovec.query.reader.network.inventory import Inventory
from geovec.query.reader.network.pieces import HOMES, Pieces, padded

DECODER_HEADS = 6


class Size(BaseModel, frozen=True):
    """The limits bound what an imported reader can make a server allocate."""

    base_layers: Annotated[int, Field(ge=1, le=12)] = 4
    rank: Annotated[int, Field(ge=1, le=256)] = 32
    width: Annotated[int, Field(ge=1, le=768, multiple_of=DECODER_HEADS)] = 192
    decoder_layers: Annotated[int, Field(ge=1, le=6)] = 2
    # It sees a name's words, may reject the name, and may point at it twice. Readers of format 1 do none of these.
    reads_names: bool = False


class Encoded(NamedTuple):
    states: Tensor  # [batch, piece, width]
    kinds: Tensor  # [batch, piece]
    present: Tensor  # [batch, piece]
    tags: Tensor  # [batch, piece, tag], logits


class Network(nn.Module):
    """An action is a symbol's index in `inventory`, or the number of symbols plus the position pointed at."""

    slot_symbols: Tensor
    slot_kinds: Tensor
    binding: Tensor
    kind_rows: Tensor

    def __init__(self, base: Path, size: Size, inventory: Inventory) -> None:
        super().__init__()
        width, symbols, slots, kinds = size.width, inventory.symbols, inventory.slots, inventory.kinds
        self.size, self.inventory = size, inventory
        self.encoder = BaseEncoder(base, size.base_layers, size.rank, len(kinds))
        self.in_names = nn.Embedding(2, self.encoder.width, padding_idx=0) if size.reads_names else None
        self.homes = nn.Embedding(1 + HOMES, self.encoder.width, padding_idx=0) if size.reads_names else None
        self.project = nn.Sequential(nn.Linear(self.encoder.width, width), nn.LayerNorm(width))
        self.tagger = nn.Linear(self.encoder.width, len(inventory.tags))
        self.symbols = nn.Embedding(len(symbols) + 1, width)
        self.slots = nn.Embedding(len(slots), width)
        self.steps = nn.Embedding(inventory.steps, width)
        self.context = nn.Linear(3 * width, width, bias=False)
        self.decoder = nn.ModuleList(
            nn.TransformerDecoderLayer(width, DECODER_HEADS, 2 * width, 0.0, "gelu", batch_first=True, norm_first=True)
            for _ in range(size.decoder_layers)
        )
        self.norm = nn.LayerNorm(width)
        self.symbol_scores = nn.Linear(width, len(symbols))
        self.pointer = nn.Linear(width, width)
        for marks in filter(None, (self.in_names, self.homes)):
            marks.weight.data *= self.encoder.words.std()
        for embedding in (self.symbols, self.slots, self.steps):
            nn.init.normal_(embedding.weight, std=0.3)
        tables = {
            "slot_symbols": [[inventory.allows(slot, symbol) for symbol in symbols] for slot in slots],
            "slot_kinds": [[inventory.allows(slot, kind) for kind in Kind] for slot in slots],
            "binding": [kind in BINDING and kind.name in kinds for kind in Kind],
            # A kind of mention that is newer than this reader is a plain word to it.
            "kind_rows": [kinds.index(kind.name) if kind.name in kinds else Kind.WORD for kind in Kind],
        }
        for name, table in tables.items():
            self.register_buffer(name, torch.tensor(table), persistent=False)

    def encode(self, questions: list[Pieces]) -> Encoded:
        ids = padded([each.ids for each in questions]).to(self.kind_rows.device)
        kinds = padded([each.kinds for each in questions]).to(ids.device)
        present = ids != 0
        marks = self.encoder.kinds(self.kind_rows[kinds])
        if self.in_names and self.homes:
            marks = marks + self.in_names(padded([each.in_names for each in questions]).to(ids.device))
            marks = marks + self.homes(padded([each.homes for each in questions]).to(ids.device))
        states = self.encoder(ids, marks, present)
        return Encoded(
            functional.dropout(self.project(states), DROPOUT, self.training), kinds, present, self.tagger(states)
        )

    def score(self, encoded: Encoded, actions: Tensor, slots: Tensor) -> Tensor:
        """Log-probabilities [batch, step, action] of each step's action, given the actions before it and its slot."""
        memory, steps, symbol_count = encoded.states, actions.shape[1], len(self.inventory.symbols)
        before = actions.roll(1, dims=1)
        before[:, 0] = -1
        positions = torch.arange(memory.shape[1], device=memory.device)
        pointed = (before - symbol_count)[..., None] == positions  # [batch, step, piece]
        used = pointed.cumsum(dim=1) > 0
        # Seeing the mentions that are still unused, and the first of them, tells the decoder when a list is done.
        waiting = self.binding[encoded.kinds][:, None] & ~used
        if self.size.reads_names:
            waiting &= encoded.tags.argmax(dim=-1)[:, None] == self.inventory.tags.index("used")
        upcoming = waiting & (waiting.cumsum(dim=2) == 1)
        context = torch.cat([(mask.float() @ memory) for mask in (pointed, upcoming, waiting * 0.5)], dim=-1)
        symbols = before.masked_fill((before < 0) | (before >= symbol_count), symbol_count)
        states = self.symbols(symbols) + self.slots(slots) + self.steps.weight[:steps] + self.context(context)
        causal = nn.Transformer.generate_square_subsequent_mask(steps, memory.device)
        # Given a padding mask, torch imports sympy to check it, which costs a first question half a second.
        padding = None if encoded.present.all() else ~encoded.present
        for layer in self.decoder:
            states = layer(states, memory, causal, memory_key_padding_mask=padding, tgt_is_causal=True)
        states = self.norm(states)
        pointers = self.pointer(states) @ memory.transpose(1, 2) / self.size.width**0.5
        pointable = self.slot_kinds[slots].gather(2, encoded.kinds[:, None].expand(-1, steps, -1))
        pointable = pointable if self.size.reads_names else pointable & ~used
        allowed = torch.cat([self.slot_symbols[slots], pointable], dim=-1)
        scores = torch.cat([self.symbol_scores(states), pointers], dim=-1).float().masked_fill(~allowed, -1e4)
        return scores.log_softmax(dim=-1).masked_fill(~allowed, -1e4)
