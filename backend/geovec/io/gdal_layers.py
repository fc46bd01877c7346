"""Reading the layers and tables of a file through GDAL."""

import struct
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow
import pyarrow.compute
import pyogrio
from numpy.typing import NDArray

from geovec.geometry.column import Column, StoredType
from geovec.geometry.limits import check_size
from geovec.geometry.wkb import parse_wkb
from geovec.io.archives import DataFile
from geovec.io.contents import Contents, Part, distinct_names
from geovec.io.field_definitions import aliases_and_labels
from geovec.io.geojson import check_all_read, entry_types
from geovec.io.text_encodings import Encodings
from geovec.rules.arcs import may_hold_arcs, without_arcs
from geovec.rules.numbers import MAX_DIGITS

JSON = (".geojson", ".json", ".geojsonl", ".geojsons", ".jsonl", ".ndjson", ".esrijson", ".pjson")
DRIVERS_WITH_ARCS = ("GPKG", "OpenFileGDB", "GML", "SQLite", "FlatGeobuf", "CSV", "OGR_VRT")
# What QGIS and ArcGIS keep for themselves beside the data.
NOT_DATA = ("layer_styles", "qgis_projects", "__ATTACH")


def gdal_parts(file: DataFile, encodings: Encodings) -> list[Part]:
    return [
        Part(str(name), partial(_read_part, file, str(name), encodings), not geometry_type)
        for name, geometry_type in pyogrio.list_layers(file.dataset)
        if geometry_type or not name.endswith(NOT_DATA)
    ]


def read_dataset(name: str, dataset: str | Path, may_have_arcs: bool, **options: Any) -> Contents:
    """Read one layer, with the exact integers, booleans and arcs that pyogrio's arrays lose."""
    meta, ids, wkb, values = pyogrio.raw.read(
        dataset, return_fids=True, force_2d=True, datetime_as_string=True, **options
    )
    batches = partial(_arrow_batches, dataset, options)
    columns = []
    for field, dtype, ogr_type, cells in zip(meta["fields"], meta["dtypes"], meta["ogr_types"], values, strict=True):
        stored: StoredType | None = "date" if ogr_type in ("OFTDate", "OFTDateTime") else None
        if dtype == "bool":
            stored, cells = "boolean", np.where(np.isnan(cells), np.array(None), cells == 1)
        elif dtype == "int64" and cells.dtype.kind == "f" and (np.abs(cells) >= 10**MAX_DIGITS).any():
            cells = _exact_integers(ids, batches([field]))
        columns.append(Column(cells, stored_type=stored))
    if wkb is not None and may_have_arcs:
        _follow_arcs(name, ids, wkb, batches([]))
    named = dict(zip(distinct_names(field.strip() for field in meta["fields"]), columns, strict=True))
    return Contents(ids, named, None if wkb is None else parse_wkb(name, wkb), meta["crs"])


def _read_part(file: DataFile, name: str, encodings: Encodings) -> Contents:
    options: dict[str, Any] = {"layer": name, "encoding": encodings.named_for(file)}
    if file.suffix in JSON:
        with file.open() as content:
            types = entry_types(file.name, content.read())
        check_size(name, features=len(types))
        # GDAL parses the whole file each time that it opens it, and a file of typed features is plain GeoJSON.
        driver = "GeoJSON" if "Feature" in types else pyogrio.read_info(file.dataset, layer=name)["driver"]
        contents = read_dataset(name, file.dataset, False, **options)
        check_all_read(file.name, types, len(contents.ids))
    else:
        info = pyogrio.read_info(file.dataset, layer=name, force_feature_count=True)
        check_size(name, features=info["features"])
        if (driver := info["driver"]) == "ESRI Shapefile":
            options["ADJUST_TYPE"] = "YES"  # Or whole numbers in a field of 19 digits or more become floats.
            if not options["encoding"] and info["encoding"] != "UTF-8":  # GDAL converts one that the file names.
                records = (DataFile(file.path / f"{name}.shp") if file.path.is_dir() else file).sidecar(".dbf")
                options["encoding"] = encodings.general_for(records) if records else "UTF-8"
        elif driver != "DXF":
            options["encoding"] = None  # The other formats name their own.
        # Only when it reads past the last feature does pyogrio report those that a file cut short lacks.
        contents = read_dataset(
            name, file.dataset, driver in DRIVERS_WITH_ARCS, max_features=info["features"] + 1, **options
        )
    for field, alias, labels in aliases_and_labels(file.dataset, name, driver):
        if (column := contents.columns.get(field.strip())) is not None:
            column.alias, column.labels = alias, labels
    return contents


def _arrow_batches(dataset: str | Path, options: dict[str, Any], fields: list[str]) -> Iterator[tuple[Any, Any]]:
    """Yield the ids and the values of the one field, or else of the geometry, a batch at a time."""
    options = options | {"columns": fields, "read_geometry": not fields, "max_features": None, "encoding": None}
    with pyogrio.raw.open_arrow(dataset, return_fids=True, use_pyarrow=True, **options) as (_, reader):
        for batch in reader:
            yield batch.column(0), batch.column(batch.num_columns - 1)


def _exact_integers(ids: NDArray[Any], batches: Iterator[tuple[Any, Any]]) -> NDArray[np.object_]:
    """Beside a null, pyogrio holds whole numbers as floats, which round a long id."""
    by_id: dict[int, int | None] = {}
    for own_ids, values in batches:
        codes = values.indices if pyarrow.types.is_dictionary(values.type) else values
        by_id.update(zip(own_ids.to_pylist(), codes.to_pylist(), strict=True))
    return np.array([by_id[key] for key in ids.tolist()], dtype=object)


def _follow_arcs(name: str, ids: NDArray[Any], wkb: NDArray[np.object_], batches: Iterator[tuple[Any, Any]]) -> None:
    """Replace GDAL's chords in `wkb`, which all lie inside their arcs, by ones that keep the area."""
    order, size = np.argsort(ids), 0
    for own_ids, shapes in batches:
        shapes = getattr(shapes, "storage", shapes)
        heads = pyarrow.compute.binary_slice(shapes, 0, 5)
        curved = [head for head in heads.unique().drop_null().to_pylist() if may_hold_arcs(head)]
        chosen = pyarrow.compute.is_in(heads, pyarrow.array(curved, heads.type))
        rows = order[np.searchsorted(ids, own_ids.filter(chosen).to_numpy(), sorter=order)]
        for row, shape in zip(rows, shapes.filter(chosen).to_pylist(), strict=True):
            with suppress(struct.error, RecursionError):  # GDAL's reading of a damaged shape stands.
                wkb[row] = without_arcs(shape)
                check_size(name, vertices=(size := size + len(wkb[row])) // 16)
