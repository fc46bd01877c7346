"""The names that a reader was trained on. They label the rows of its tables, so the grammar can grow without it."""

from typing import Annotated, Self

from pydantic import BaseModel, Field

from geovec.query.reader.mentions.mention import Kind
from geovec.query.reader.network.grammar import MAX_STEPS, SLOTS, SYMBOLS, TAGS

MAX_ROWS = 4096  # An imported reader's description says how much to allocate.
Names = Annotated[list[str], Field(min_length=1, max_length=MAX_ROWS)]


class TrainedSlot(BaseModel):
    """What could fill a slot in training: symbols, each with the slots that followed it, and kinds of mention."""

    symbols: dict[str, tuple[str, ...]]
    kinds: list[str]


class Inventory(BaseModel):
    symbols: Names
    slots: Annotated[dict[str, TrainedSlot], Field(max_length=MAX_ROWS)]
    tags: Names
    kinds: Names
    steps: Annotated[int, Field(ge=1, le=MAX_ROWS)]

    @classmethod
    def current(cls) -> Self:
        slots = {
            name: TrainedSlot(symbols=slot.symbols, kinds=sorted(kind.name for kind in slot.kinds))
            for name, slot in SLOTS.items()
        }
        return cls(symbols=SYMBOLS, slots=slots, tags=TAGS, kinds=[kind.name for kind in Kind], steps=MAX_STEPS)

    def allows(self, slot: str, filler: str | Kind) -> bool:
        """Whether the filler may stand in the slot, both as the reader was trained and in today's grammar."""
        if slot not in SLOTS:
            return False
        trained, today = self.slots[slot], SLOTS[slot]
        if isinstance(filler, Kind):
            return filler in today.kinds and filler.name in trained.kinds
        return filler in today.symbols and today.symbols[filler] == trained.symbols.get(filler)

    def row_names(self) -> dict[str, list[str]]:
        """The name of each row, for each of the network's tables."""
        return {
            "encoder.kinds.weight": self.kinds,
            "symbols.weight": [*self.symbols, "(no symbol)"],
            "slots.weight": list(self.slots),
            "steps.weight": list(map(str, range(self.steps))),
            **dict.fromkeys(("tagger.weight", "tagger.bias"), self.tags),
            **dict.fromkeys(("symbol_scores.weight", "symbol_scores.bias"), self.symbols),
        }
