"""The files in `names/`: catalogues, each with what people call the things in it."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from geovec.query.catalogue import Catalogue
from geovec.query.reader.mentions.mention import Kind
from geovec_train.reader.corpus.labels import LabelError, Name, read_name
from geovec_train.reader.corpus.places import parse_catalogue

NAMES = Path(__file__).parent / "names"
ABSENT = {"no layer": Kind.LAYER, "no place": Kind.PLACE, "no value": Kind.VALUE, "no field": Kind.NUMBER_FIELD}


class Glossary(NamedTuple):
    """A name with no referent is something that the catalogue lacks."""

    catalogue: Catalogue
    names: list[Name]
    faults: list[str]


def read_glossaries(path: Path) -> Iterator[Glossary]:
    for block in filter(str.strip, path.read_text(encoding="utf-8").split("\n===\n")):
        toml, _, lines = block.partition("\n---\n")
        glossary = Glossary(parse_catalogue(toml), [], [])
        for line in filter(None, lines.splitlines()):
            target, _, said = line.partition(" | ")
            try:
                glossary.names.extend(
                    Name(words, ABSENT[target])
                    if target in ABSENT
                    else read_name(f"{words}:{target}", glossary.catalogue)
                    for words in said.split(", ")
                )
            except LabelError as error:
                glossary.faults.append(f"{error}: {line}")
        yield glossary
