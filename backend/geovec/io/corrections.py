"""What the user says of the data: a file of corrected roles and units, and how tables relate to the parcels."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, ValidationError, field_validator

from geovec.errors import GeoVecError
from geovec.geometry.layer import Layer
from geovec.geometry.raster import Raster
from geovec.geometry.records import Records
from geovec.rules.joins import Join
from geovec.rules.roles import FIELD_UNITS, FieldRole, LayerRole

JOIN = re.compile(r"(.+):(.+?)=(?:(.+):)?(.+)")


class Corrected(BaseModel):
    model_config = ConfigDict(extra="forbid")

    unit: str | None = None

    @field_validator("unit")
    @classmethod
    def _is_known(cls, unit: str | None) -> str | None:
        if unit and unit not in FIELD_UNITS:
            raise ValueError(f"a unit is one of {', '.join(FIELD_UNITS)}")
        return unit


class CorrectedField(Corrected):
    role: FieldRole | None = None


class CorrectedLayer(Corrected):
    role: LayerRole | None = None
    fields: dict[str, CorrectedField] = {}


class RolesFile(BaseModel):
    """Whatever it leaves out is worked out from the data."""

    model_config = ConfigDict(extra="forbid")

    version: Literal[1] = 1
    layers: dict[str, CorrectedLayer]


def correct_roles(layers: Sequence[Layer | Raster], source: Any) -> None:
    """`source` is a JSON file's path, or what it would hold."""
    try:
        if isinstance(source, str | Path):
            corrections = RolesFile.model_validate_json(Path(source).read_text(encoding="utf-8-sig"))
        else:
            corrections = RolesFile.model_validate(source)
    except (OSError, UnicodeError) as error:
        raise GeoVecError(f"GeoVec cannot read the roles {source} ({error}); give a JSON file in UTF-8.") from error
    except ValidationError as error:
        fault = error.errors()[0]
        place = ".".join(map(str, fault["loc"]))
        raise GeoVecError(f"GeoVec cannot read the roles ({place}: {fault['msg']}); correct them.") from error
    by_name = {layer.name: layer for layer in layers}
    for name, corrected in corrections.layers.items():
        layer = by_name[_named(name, by_name, "layer")]
        columns = layer.columns if isinstance(layer, Layer) else {}
        corrected.fields = {
            _named(field, columns, f"field of '{name}'"): one for field, one in corrected.fields.items()
        }
        layer.corrections = corrected.model_dump(mode="json", exclude_none=True)


def join_tables(tables: Sequence[Records], layers: list[Layer], joins: Iterable[str]) -> None:
    """Each of `joins` is TABLE:FIELD=PARCEL_FIELD, or has LAYER:FIELD on its right. Other tables' joins are found."""
    by_name: dict[str, Any] = {one.name: one for one in tables}
    for text in joins:
        if not (found := JOIN.fullmatch(text)):
            raise GeoVecError(f"GeoVec cannot read the join '{text}'; write it as TABLE:FIELD=PARCEL_FIELD.")
        names = {one.name: one for one in layers}
        table = by_name[_named(found[1], by_name, "table")]
        layer = names[_named(found[3], names, "layer")] if found[3] else layers[0]
        field = _named(found[2], table.columns, f"field of '{table.name}'")
        table.join = Join(field, layer.name, _named(found[4], layer.columns, f"field of '{layer.name}'"))
        if table.rows_by_key.keys().isdisjoint(layer.columns[table.join.to_field].keys.tolist()):
            raise GeoVecError(f"The two fields of the join '{text}' have no value in common; check them.")
    for table in tables:
        table.join = table.join or table.find_join(layers)


def _named(name: str, names: Iterable[str], what: str) -> str:
    matches = [one for one in names if one == name] or [
        one for one in names if one.casefold() == name.strip().casefold()
    ]
    if not matches:
        raise GeoVecError(
            f"There is no {what} called '{name}'; give one of {', '.join(names) or 'which there are none'}."
        )
    return matches[0]
