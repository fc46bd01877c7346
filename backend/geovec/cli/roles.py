"""`geovec roles`."""

from typing import Annotated

from rich.console import Console
from rich.table import Table
from rich.text import Text
from typer import Option

from geovec.answer import Project
from geovec.cli.options import Context, Crs, Data, Encoding, Joins, ParcelLayer, RolesFile
from geovec.io import corrections

KEYS = {"role", "unit"}


def roles(
    data: Data,
    layer: ParcelLayer = None,
    context: Context = None,
    join: Joins = None,
    roles: RolesFile = None,
    crs: Crs = None,
    encoding: Encoding = None,
    as_json: Annotated[bool, Option("--json", help="Print them as a file to correct and give to --roles.")] = False,
) -> None:
    """Show what GeoVec takes each layer and field of DATA for."""
    project = Project(data, layer, context or (), crs=crs, encoding=encoding, joins=join or (), roles=roles)
    layers = project.workspace().catalogue().layers
    if as_json:
        listed = {
            one.name: {**dict(one), "fields": {field.name: field.model_dump(include=KEYS) for field in one.fields}}
            for one in layers
        }
        kept = {name: {key: entry[key] for key in (*KEYS, "fields")} for name, entry in listed.items()}
        print(corrections.RolesFile.model_validate({"layers": kept}).model_dump_json(indent=2, exclude_none=True))
        return
    table = Table("layer", "field", "role", "unit", "joined to")
    for one in layers:
        table.add_row(*map(Text, (one.name, "", one.role.value, one.unit or "")), style="bold")
        for field in one.fields:
            joined = f"{one.join.layer}:{one.join.to_field}" if one.join and one.join.field == field.name else ""
            table.add_row(*map(Text, ("", field.name, field.role.value, field.unit or "", joined)))
    Console().print(table)
