"""Scores a reader on wordings that it was never trained on: `python -m geovec_train.reader.development [FOLDER]`."""

import re
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from geovec.query.askback import AskBack
from geovec.query.catalogue import Catalogue, FieldInfo, LayerInfo
from geovec.query.reader import Reader
from geovec.query.reader.building.builder import build
from geovec.query.reader.building.parts import Parts
from geovec.query.reader.building.resolver import Resolver
from geovec.query.reader.mentions.finder import Finder
from geovec.query.reader.mentions.words import Speller, tidy
from geovec.query.reader.network.grammar import Step, parse
from geovec.query.schema import Query
from geovec_train.reader.catalogues import text_field

USES = ["Vacant Land", "Single-Family Residential", "Duplex Residential", "Commercial", "Heavy Industrial"]
PARCEL_FIELDS = [
    text_field("LandUse", USES),
    *(FieldInfo(name=name, kind="number") for name in ("AssessedValue", "yr_built", "units")),
]
TOWN = Catalogue(
    parcels="tax_parcels",
    layers=[
        LayerInfo(name="tax_parcels", kind="polygon", count=500, fields=PARCEL_FIELDS),
        LayerInfo(name="zoning_districts", kind="polygon", fields=[text_field("ZONE", ["R-2", "R-3", "GB", "GB-1"])]),
        LayerInfo(name="centerlines", kind="line", fields=[text_field("name", ["Alder St", "Quarry Hill Rd"])]),
        *(LayerInfo(name=name, kind="polygon") for name in ("flood_100yr", "wetlands", "parks", "buildings")),
        *(LayerInfo(name=name, kind="line") for name in ("streams", "railway")),
        *(LayerInfo(name=name, kind="point") for name in ("schools", "bus_stops")),
    ],
    selection=["tax_parcels"] * 4,
    has_point=True,
)


def wordings() -> Iterator[tuple[str, str]]:
    for line in Path(__file__).with_suffix(".txt").read_text(encoding="utf-8").splitlines():
        if line and not line.startswith("#"):
            question, _, program = line.partition(" => ")
            yield question, program


def meant(question: str, program: str, speller: Speller) -> Query | AskBack:
    text = tidy(question)
    mentions = Finder(TOWN, speller).find(text)
    places = {mention.text.lower(): at for at, mention in enumerate(mentions) if mention.kind}
    places |= {mention.text.lower(): at for at, mention in enumerate(mentions) if mention.kind.name == "LETTER"}
    steps: list[Step] = [
        symbol or places[mention.lower()] for mention, symbol in re.findall(r"\{(.*?)\}|(\w+)", program)
    ]
    return build(parse(steps, mentions), Parts(Resolver(text, mentions, TOWN), None))


def verdicts(reader: Reader) -> Iterator[tuple[str, str]]:
    """Each question with "right", "asked back" or "wrong"."""
    for question, program in wordings():
        reading = reader.read(question, TOWN)
        if isinstance(reading, AskBack):
            yield question, "right" if program == "decline" else "asked back"
        else:
            is_right = program != "decline" and reading.model_copy(update={"units": ()}) == meant(
                question, program, reader.speller
            ).model_copy(update={"units": ()})
            yield question, "right" if is_right else "wrong"


if __name__ == "__main__":
    results = dict(verdicts(Reader.load(Path(sys.argv[1]) if sys.argv[1:] else None)))
    print(*(f"{verdict}: {question}" for question, verdict in results.items() if verdict != "right"), sep="\n")
    print(dict(Counter(results.values())))
