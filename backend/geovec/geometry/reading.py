"""Reading a layer from any vector file that GDAL knows."""

import io
import tempfile
from functools import partial
from pathlib import Path
from typing import Any

import pyogrio
import shapely

from geovec.errors import GeoVecError
from geovec.geometry import limits
from geovec.geometry.geojson import check_all_read
from geovec.geometry.layer import Layer
from geovec.geometry.sources import TABLES, Source, choose_source, list_sources, reading_file
from geovec.geometry.tables import MAX_CELL_LENGTH, tidy_table
from geovec.geometry.wkb import parse_wkb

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
        dataset,
        return_fids=True,
        force_2d=True,
        datetime_as_string=True,
        max_features=limits.MAX_FEATURES + 1,
        **options,
    )
    columns = {field.strip(): column for field, column in zip(meta["fields"], values, strict=True)}
    return {"geometries": parse_wkb(name, wkb), "crs": meta["crs"], "ids": ids, "columns": columns}


def _read_dataset(source: Source, encoding: str | None) -> dict[str, Any]:
    if source.suffix in GEOJSON:
        layer = _read(source.name, source.dataset, layer=source.name)
        with source.open() as file:
            check_all_read(source.unpacked.name, file.read(), len(layer["ids"]))
        return layer
    info = pyogrio.read_info(source.dataset, layer=source.name)
    limits.check_size(source.name, features=info["features"])
    names_no_encoding = source.suffix == ".shp" and info["encoding"] != "UTF-8"  # GDAL converts one that is named.
    encoding = (encoding or "UTF-8") if names_no_encoding else None
    return _read(source.name, source.dataset, layer=source.name, encoding=encoding)


def _read_table(source: Source, encoding: str | None) -> dict[str, Any]:
    with source.open() as file, tempfile.TemporaryDirectory() as folder:
        text, tidied = io.TextIOWrapper(file, encoding or "utf-8", newline=""), Path(folder, "tidied.csv")
        lines = iter(partial(text.readline, 2 * MAX_CELL_LENGTH), "")
        header, crs = tidy_table(source.unpacked.name, lines, tidied)
        if (projection := source.path.with_suffix(".prj")).is_file():
            tidied.with_suffix(".prj").write_bytes(projection.read_bytes())
        layer = _read(source.name, tidied, encoding="UTF-8", **header.gdal_options)
    if len(header.geometry) == 2:
        # Tables of points use 0, 0 or a dash for "unknown", and GDAL reads both as the origin.
        layer["geometries"][shapely.equals_exact(layer["geometries"], shapely.Point(0, 0))] = None
    return layer | {"crs": layer["crs"] or crs}
