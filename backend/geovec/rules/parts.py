"""Which rows are parts of one feature: the segments of a street, the pieces of a zone, or a parcel's rows."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from .roles import STREET_SUFFIXES, FieldRole, LayerRole
from .roles.glossary import terms_of
from .words import plain_words

# A client keeps the parcels' ids to itself. In a field of this name it gives the rows of one feature one number.
PART_FIELD = "geovec:part"
NAMED_LINES = (LayerRole.STREETS, LayerRole.WATER, LayerRole.RAIL, LayerRole.PUBLIC_PLACES)
NAMED_AREAS = (LayerRole.ZONING, LayerRole.DISTRICTS)
NO_NAME = {"unnamed", "unknown", "none", "null", "na", "noname", "private", "driveway", "alley", "ramp"}
# In a larger layer, a field whose values mostly repeat is a sheet or a block, whatever its name says.
FEW_ROWS = 20


def joining_fields(layer: LayerRole, kind: str, fields: Mapping[str, FieldRole]) -> list[str]:
    """The fields on which rows must agree to be one feature. The first is the name or the id."""

    def named(*roles: FieldRole) -> list[str]:
        return [name for name, role in fields.items() if role in roles]

    if layer is LayerRole.PARCELS:
        # A field that is only called "id" numbers the rows.
        ids = [name for name in named(FieldRole.PARCEL_ID) if set(terms_of(name)) - {"id", "number"}]
        return ids and ids + named(FieldRole.BLOCK, FieldRole.LOT, FieldRole.SITE_CITY)
    if layer in NAMED_AREAS and kind == "polygon":
        return named(FieldRole.ZONE, FieldRole.DISTRICT, FieldRole.NAME)
    names = named(FieldRole.NAME) if layer in NAMED_LINES and kind == "line" else []
    return names and names[:1] + named(FieldRole.NAME_SUFFIX)[:1]


def naming_field(layer: LayerRole, fields: Mapping[str, FieldRole]) -> str | None:
    """The field that holds the features' own names, such as NAME, or STATION in subway_stations."""
    wanted = [FieldRole.NAME, *([FieldRole.ZONE, FieldRole.DISTRICT] * (layer in NAMED_AREAS))]
    return next((name for role in wanted for name in fields if fields[name] is role), None)


def first_rows(layer: LayerRole, columns: Sequence[Sequence[str]]) -> list[int]:
    """For each row, the first row of its feature. `columns` hold the `joining_fields` as text."""
    rows = list(zip(*columns))
    keys: Sequence[object]
    if layer is LayerRole.PARCELS:
        filled = [row for row in rows if any(row)]
        distinct = len(set(filled))
        if distinct == len(filled) or (len(filled) > FEW_ROWS and 2 * distinct < len(filled)):
            return list(range(len(rows)))
        keys = [row if _is_real_id(row[0]) else None for row in rows]
    elif layer in NAMED_AREAS:
        keys = [row if row[0] else None for row in rows]
    else:
        spelt = {row: "".join(plain_words(full_name(*row))) for row in set(rows)}
        keys = [None if spelt[row] in NO_NAME else spelt[row] for row in rows]
    first: dict[object, int] = {}
    return [first.setdefault(key, row) if key else row for row, key in enumerate(keys)]


def full_name(name: str, suffix: str = "") -> str:
    """A street's name with its suffix, where that is kept in a field of its own."""
    words = plain_words(name)
    has_one = len(words) > 1 and words[-1] in STREET_SUFFIXES
    return f"{name} {suffix}" if name and suffix and not has_one else name


def _is_real_id(text: str) -> bool:
    """Rows with no parcel are filled with ROW, 0, -1 or 999-999."""
    characters = set("".join(plain_words(text)))
    is_filler = text.startswith("-") or characters == {"0"} or (characters == {"9"} and len(text) > 2)
    return any(map(str.isdigit, characters)) and not is_filler
