"""The reader's own weights on disk: half-precision safetensors beside a JSON description."""

import json
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from pydantic import BaseModel
from safetensors import SafetensorError
from safetensors.torch import load_file, save
from torch import nn

from geovec.errors import GeoVecError
from geovec.files import replacing
from geovec.query.reader.network.base import BASE_NAME, BASE_REVISION
from geovec.query.reader.network.inventory import Inventory
from geovec.query.reader.network.parser import Network, Size

FORMAT_VERSION = 2
# Every reader of version 1 had this inventory, and stored only a flat list of its names.
VERSION_1_INVENTORY = Path(__file__).with_name("inventory_v1.json")
SHIPPED = Path(__file__).parents[1] / "shipped"
WEIGHTS_FILE = "reader.safetensors"
DESCRIPTION_FILE = "reader.json"
LINKER_FILE, CHECKER_FILE = "linker.safetensors", "checker.safetensors"
UNREADABLE = "Cannot read a question reader in {folder}: {cause}. Use one that `geovec-train reader` wrote."


class Description(BaseModel):
    """`lexicon` holds the words of the training wordings, and `runs` the recipe of each run that led here."""

    format_version: int = FORMAT_VERSION
    base: str = f"{BASE_NAME}@{BASE_REVISION}"
    size: Size
    runs: list[dict[str, Any]] = []
    inventory: Inventory
    lexicon: list[str] = []


@dataclass
class Weights:
    network: Network
    description: Description

    @classmethod
    def untrained(cls, base: Path, size: Size) -> "Weights":
        inventory = Inventory.current()
        return cls(Network(base, size, inventory), Description(size=size, inventory=inventory))

    @classmethod
    def load(cls, folder: Path, base: Path) -> "Weights":
        description = _read_description(folder)
        damaged = GeoVecError(UNREADABLE.format(folder=folder, cause=f"its {WEIGHTS_FILE} is missing or damaged"))
        try:
            network = Network(base, description.size, description.inventory)
            network.load_state_dict(load_file(folder / WEIGHTS_FILE))
        except (OSError, SafetensorError, KeyError, RuntimeError) as error:
            raise damaged from error
        if not all(parameter.isfinite().all() for parameter in network.parameters()):
            raise damaged
        return cls(network, description)

    def grown(self, base: Path) -> "Weights":
        """A copy for today's grammar. Rows keep their values by name, and those of new names are untrained."""
        grown = self.untrained(base, self.description.size)
        inventory, fresh, tensors = grown.network.inventory, grown.network.state_dict(), self.network.state_dict()
        old_names = self.network.inventory.row_names()
        for table, names in inventory.row_names().items():
            old_rows = dict(zip(old_names[table], tensors[table], strict=True))
            for at, name in enumerate(names):
                fresh[table][at] = old_rows.get(name, fresh[table][at])
            tensors[table] = fresh[table]
        grown.network.load_state_dict(tensors)
        return Weights(grown.network, self.description.model_copy(update={"inventory": inventory}, deep=True))

    def save(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        save_network(self.network, folder / WEIGHTS_FILE)
        with replacing(folder / DESCRIPTION_FILE) as draft:
            draft.write_text(self.description.model_dump_json() + "\n", encoding="utf-8")


def save_network(network: nn.Module, path: Path) -> None:
    with replacing(path) as draft:
        draft.write_bytes(save({name: tensor.half() for name, tensor in network.state_dict().items()}))


@cache
def shipped_words() -> frozenset[str]:
    return frozenset(_read_description(SHIPPED).lexicon)


def _read_description(folder: Path) -> Description:
    try:
        stored = json.loads((folder / DESCRIPTION_FILE).read_bytes())
        if stored["format_version"] > FORMAT_VERSION:
            raise GeoVecError(f"The question reader in {folder} is from a newer GeoVec: upgrade GeoVec to use it.")
        if stored["format_version"] == 1:
            stored |= {"format_version": 2, "inventory": json.loads(VERSION_1_INVENTORY.read_bytes())}
        return Description.model_validate(stored)
    except (OSError, ValueError, LookupError, TypeError, RecursionError) as error:
        cause = f"its {DESCRIPTION_FILE} is missing or damaged"
        raise GeoVecError(UNREADABLE.format(folder=folder, cause=cause)) from error
