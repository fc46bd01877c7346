"""Reading a layer from any vector file that GDAL knows."""

import io
import tempfile
from functools import partial
from pathlib import Path
from typing import Any

import pyogrio
import shapely

from geovec.errors import GeoVecError
from geovec.geometry.frame import Geometries
from geovec.geometry.layer import Layer
from geovec.geometry.limits import check_size
from geovec.geometry.wkb import parse_wkb
from geovec.io.geojson import check_all_read, entry_types
from geovec.io.numerals import Cells, coordinates, with_plain_numbers
from geovec.io.sources import TABLES, Source, choose_source, list_sources, reading_file
from geovec.io.tables import MAX_CELL_LENGTH, Header, tidy_table
from geovec.io.totals import rows_above_totals

GEOJSON = (".geojson", ".json", ".geojsonl", ".geojsons", ".jsonl", ".ndjson")


def read_layer(path: str | Path, name: str | None = None, crs: str | None = None) -> Layer:
    """The named layer, or the first."""
    sources = list_sources(path)
    if not sources:
        raise GeoVecError(f"{Path(path).name} is empty of layers with geometry; give a file of parcels.")
    return read_source(choose_source(sources, name) if name else sources[0], crs)


def read_source(source: Source, crs: str | None = None, encoding: str | None = None) -> Layer:
    """`crs` is for a file that has none, or one that its coordinates cannot be in."""
    with reading_file(source.path):
        read = _read_table if source.suffix in TABLES else _read_dataset
        return Layer(source.name, **read(source, encoding), fallback_crs=crs)


def _read(name: str, dataset: str | Path, **options: Any) -> dict[str, Any]:
    """A `Layer`'s arguments."""
    meta, ids, wkb, values = pyogrio.raw.read(
        dataset, return_fids=True, force_2d=True, datetime_as_string=True, **options
    )
    columns = {field.strip(): column for field, column in zip(meta["fields"], values, strict=True)}
    return {
        "geometries": None if wkb is None else parse_wkb(name, wkb),
        "crs": meta["crs"],
        "ids": ids,
        "columns": columns,
    }


def _read_dataset(source: Source, encoding: str | None) -> dict[str, Any]:
    if source.suffix in GEOJSON:
        with source.open() as file:
            types = entry_types(source.unpacked.name, file.read())
        check_size(source.name, features=len(types))
        layer = _read(source.name, source.dataset, layer=source.name)
        check_all_read(source.unpacked.name, types, len(layer["ids"]))
        return layer
    info = pyogrio.read_info(source.dataset, layer=source.name, force_feature_count=True)
    check_size(source.name, features=info["features"])
    names_no_encoding = source.suffix == ".shp" and info["encoding"] != "UTF-8"  # GDAL converts one that is named.
    encoding = (encoding or "UTF-8") if names_no_encoding else None
    # Only when it reads past the last feature does pyogrio report those that a file cut short lacks.
    return _read(source.name, source.dataset, layer=source.name, encoding=encoding, max_features=info["features"] + 1)


def _read_table(source: Source, encoding: str | None) -> dict[str, Any]:
    with source.open() as file, tempfile.TemporaryDirectory() as folder:
        text, tidied = io.TextIOWrapper(file, encoding or "utf-8", newline=""), Path(folder, "tidied.csv")
        lines = iter(partial(text.readline, 2 * MAX_CELL_LENGTH), "")
        header, crs = tidy_table(source.unpacked.name, lines, tidied)
        if (projection := source.path.with_suffix(".prj")).is_file():
            crs = projection.read_text(encoding="utf-8-sig")
        layer = _read(source.name, tidied, encoding="UTF-8", **header.gdal_options)
    cells, shapes = layer["columns"], layer["geometries"]
    rows = rows_above_totals(cells, len(layer["ids"]), lambda: shapes if header.has_shapes else _points(cells, header))
    columns = with_plain_numbers(source.unpacked.name, {name: cells[name][:rows] for name in cells}, header.delimiter)
    geometries = shapes[:rows] if header.has_shapes else _points(columns, header)
    return {"geometries": geometries, "crs": crs, "ids": layer["ids"][:rows], "columns": columns}


def _points(columns: dict[str, Cells], header: Header) -> Geometries:
    x, y = (coordinates(columns[header.names[place]]) for place in header.geometry)
    points = shapely.points(x, y)
    points[(x == 0) & (y == 0)] = None  # 0, 0 is for "unknown".
    return points
