"""The reader's own weights on disk: half-precision safetensors beside a JSON description."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError
from safetensors import SafetensorError
from safetensors.torch import load_file, save

from geovec.errors import GeoVecError
from geovec.query.reader.network.base import BASE_NAME, BASE_REVISION
from geovec.query.reader.network.grammar import SLOT_NAMES, SYMBOLS, TAGS
from geovec.query.reader.network.parser import Network, Size

FORMAT_VERSION = 1
SHIPPED = Path(__file__).parents[1] / "shipped"
WEIGHTS_FILE = "reader.safetensors"
DESCRIPTION_FILE = "reader.json"


class Description(BaseModel):
    """`lexicon` holds the words of the training wordings, and `runs` the recipe of each run that led here."""

    format_version: int = FORMAT_VERSION
    base: str = f"{BASE_NAME}@{BASE_REVISION}"
    size: Size = Size()
    runs: list[dict[str, Any]] = []
    grammar: list[str] = [*SYMBOLS, *SLOT_NAMES, *TAGS]
    lexicon: list[str] = []


@dataclass
class Weights:
    network: Network
    description: Description

    @classmethod
    def load(cls, folder: Path, base: Path) -> "Weights":
        try:
            description = Description.model_validate_json((folder / DESCRIPTION_FILE).read_bytes())
            tensors = load_file(folder / WEIGHTS_FILE)
        except (OSError, ValidationError, SafetensorError) as error:
            raise GeoVecError(
                f"Cannot read a question reader in {folder}: name a folder that `geovec-train reader` wrote."
            ) from error
        if (description.format_version, description.grammar) != (FORMAT_VERSION, Description().grammar):
            raise GeoVecError(f"The reader in {folder} is for another version of GeoVec: train it again with this one.")
        network = Network(base, description.size)
        network.load_state_dict(tensors)
        return cls(network, description)

    def save(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        tensors = {name: tensor.half() for name, tensor in self.network.state_dict().items()}
        (folder / WEIGHTS_FILE).write_bytes(save(tensors))
        (folder / DESCRIPTION_FILE).write_text(self.description.model_dump_json() + "\n", encoding="utf-8")
