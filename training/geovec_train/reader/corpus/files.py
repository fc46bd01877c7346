"""The corpus on disk."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from geovec.query.catalogue import Catalogue, NamedParcel
from geovec.query.reader.mentions.names import Fit
from geovec_train.reader.corpus.labels import Labelled, read_line
from geovec_train.reader.corpus.places import read_catalogue

TEACHING, TRAIN, DEVELOPMENT = (Path(__file__).parent / name for name in ("teaching", "train", "development"))
TRAINING = (TEACHING, TRAIN)


class Place(NamedTuple):
    name: str
    catalogue: Catalogue
    questions: list[Labelled]


def read_places(*folders: Path) -> Iterator[Place]:
    for path in sorted(path for folder in folders for path in folder.glob("*.txt")):
        catalogue = read_catalogue(path.with_suffix(".toml"))
        questions = [read_line(line, catalogue) for line in path.read_text(encoding="utf-8").splitlines()]
        _add_searched(catalogue, questions)
        yield Place(path.stem, catalogue, questions)


def _add_searched(catalogue: Catalogue, questions: list[Labelled]) -> None:
    """Addresses and owners are looked up where the data is. These places have no rows, so the labels stand in."""
    names = [name for question in questions for part in question.parts for name in part.names]
    parcels = dict.fromkeys(name.words for name in names if name.referent and name.referent.named)
    key = catalogue.layers[0].fields[0].name
    catalogue.named = [NamedParcel(words=words, fields={key: [words]}) for words in sorted(parcels, key=len)]
    for name in names:
        referent = name.referent
        if referent and referent.fit == Fit.TEST and (field := catalogue.field(referent.layer, referent.field or "")):
            is_the_text = referent.values[0].lower() in name.words.lower()
            if is_the_text and (field.like or not field.values):
                field.like, field.values[f"* {referent.values[0]} *"] = True, 5
