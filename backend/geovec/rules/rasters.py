"""What a raster holds, and the tiles in which a client sends a part of it."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from .roles import RASTER_VALUES, Roles, infer_roles
from .roles.glossary import words_of

TILE = 512
# Slope needs the cells round each one, and a parcel's box is rounded to whole cells.
MARGIN = 3
MAX_TILES = 900
TOO_MANY_TILES = (
    "That needs over 230,000,000 cells of the raster '{name}'; filter the parcels, or use a coarser raster."
)
UNIT_WORDS = {
    **dict.fromkeys(["m", "metre", "metres", "meter", "meters"], "m"),
    **dict.fromkeys(["ft", "foot", "feet", "ftus"], "ft"),
    **dict.fromkeys(["percent", "pct", "perc"], "percent"),
    **dict.fromkeys(["deg", "degree", "degrees"], "degree"),
}


def raster_roles(name: str, unit: str | None, corrections: Mapping[str, Any]) -> Roles:
    """The unit is the user's, or else the file's own `unit`, or else one in its name. The 2 m in "dem_2m" is a cell."""
    roles = infer_roles(name, "raster", [], corrections=corrections)
    named = words_of("".join("x" if character.isdigit() else character for character in name))
    words = [*words_of((unit or "").replace("%", "percent")), *named]
    found = next((UNIT_WORDS[word] for word in words if word in UNIT_WORDS), None)
    return replace(roles, units={RASTER_VALUES: found}) if found and not corrections.get("unit") else roles


def tiles(
    columns: Sequence[float], rows: Sequence[float], size: tuple[int, int]
) -> Iterator[tuple[int, int, int, int]]:
    """The left, top, right and bottom of each tile that the box round these cells meets."""

    def starts(cells: Sequence[float], length: int) -> range:
        return range(max(int(min(cells)) - MARGIN, 0) // TILE * TILE, min(int(max(cells)) + MARGIN + 1, length), TILE)

    for top in starts(rows, size[1]):
        for left in starts(columns, size[0]):
            yield left, top, min(left + TILE, size[0]), min(top + TILE, size[1])
