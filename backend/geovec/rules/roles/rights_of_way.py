"""The values by which a parcel layer marks a row as a street, a railway or water, and so as no parcel."""

from __future__ import annotations

from ..words import plain_words
from .names import FieldRole, LayerRole

MARKER_ROLES = (FieldRole.PARCEL_TYPE, FieldRole.LAND_USE)
MARKS = {
    LayerRole.RAIL: "rail railroad railway rr ferree ferrocarril ferrea ferrovia bahn bahnverkehr eisenbahn",
    LayerRole.WATER: "water river stream creek canal lake pond hydro eau riviere agua rio gewasser fliessgewasser",
    LayerRole.STREETS: """row road roadway street highway alley rue route voie voirie calle via vial viario vialidad
        carretera rua logradouro estrada strasse strassenverkehr weg""",
}
QUALIFIERS = "public private priv pub state town city county open body line and or of de d cours publique publica"
SPELT_OUT = ("right of way", "rights of way", "right of ways", "r o w", "r w")

_KINDS = {word: kind for kind, words in MARKS.items() for word in words.split()}


def right_of_way(value: str) -> LayerRole | None:
    """STREETS, RAIL or WATER, if the whole value says so: "RAIL_ROW" does, and "Water tower" does not."""
    text = " ".join(plain_words(value))
    if text == "row" and not value.isupper():  # A kind of house.
        return None
    for spelling in SPELT_OUT:
        text = f" {text} ".replace(f" {spelling} ", " row ").strip()
    words = [word for word in text.split() if word not in QUALIFIERS.split()]
    kinds = {_KINDS.get(word) or _KINDS.get(word.removesuffix("s")) for word in words}
    return None if None in kinds else next((kind for kind in MARKS if kind in kinds), None)
