"""The catalogue that a file of the corpus asks about, from the TOML file beside it."""

import tomllib
from pathlib import Path

from geovec.query.catalogue import Catalogue, FieldInfo, LayerInfo
from geovec.rules.joins import Join

SELECTED = 6
FEATURES = 2000


def read_catalogue(path: Path) -> Catalogue:
    return parse_catalogue(path.read_text(encoding="utf-8"))


def parse_catalogue(toml: str) -> Catalogue:
    layers = [_layer(name, table) for name, table in tomllib.loads(toml).items()]
    parcels = layers[0].name
    return Catalogue(parcels=parcels, layers=layers, selection=[parcels] * SELECTED, has_point=True)


def _layer(name: str, table: dict[str, str | list[str]]) -> LayerInfo:
    fields = [_field(field, held) for field, held in table.items() if not field.startswith("_")]
    join = Join(*table["_join"]) if "_join" in table else None
    if join and join.field not in table:
        fields.append(_field(join.field, "text"))
    unit = "m" if table["_kind"] == "raster" else None
    return LayerInfo.model_validate(
        {"name": name, "kind": table["_kind"], "count": FEATURES, "fields": fields, "join": join, "unit": unit}
    )


def _field(name: str, held: str | list[str]) -> FieldInfo:
    if isinstance(held, str):
        return FieldInfo.model_validate({"name": name, "kind": held, "distinct": FEATURES})
    return FieldInfo(name=name, values=dict.fromkeys(held, 5), distinct=len(held))
