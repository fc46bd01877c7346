"""The options that name the data, which several commands take."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

Data = Annotated[Path, Argument(help="A vector file, a spreadsheet or an archive.")]
ParcelLayer = Annotated[str | None, Option(help="The parcel layer, if there are several polygon layers.")]
Context = Annotated[list[Path] | None, Option("--with", help="More layers, tables or rasters. May be repeated.")]
Joins = Annotated[
    list[str] | None,
    Option(metavar="TABLE:FIELD=PARCEL_FIELD", help="How a table relates to the parcels. May be repeated."),
]
RolesFile = Annotated[Path | None, Option(help="A JSON file that corrects what `geovec roles` prints.")]
Crs = Annotated[str | None, Option(help="The CRS of a file that has none, such as EPSG:25832.")]
Encoding = Annotated[
    list[str] | None, Option(metavar="[FILE=]NAME", help="A text file's or Shapefile's encoding. May be repeated.")
]
