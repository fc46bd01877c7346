"""Reading a GeoParquet file, or a plain Parquet table."""

import json
from functools import partial
from typing import Any

import numpy as np
import pyarrow
import pyarrow.parquet
import shapely

from geovec.errors import GeoVecError
from geovec.geometry.column import Column
from geovec.geometry.frame import Geometries
from geovec.geometry.limits import check_size
from geovec.geometry.wkb import parse_wkb
from geovec.io.archives import DataFile
from geovec.io.contents import Contents, Part, column_of


def parquet_parts(file: DataFile) -> list[Part]:
    return [Part(file.unpacked.stem, partial(_read, file))]


def _read(file: DataFile) -> Contents:
    """The ids are GDAL's: those that it stored, or else the rows from 0."""
    with file.open() as content:
        stored = pyarrow.parquet.ParquetFile(content, arrow_extensions_enabled=True)
        groups = map(stored.metadata.row_group, range(stored.num_row_groups))
        check_size(file.name, stored.metadata.num_rows, file_bytes=sum(group.total_byte_size for group in groups))
        table = stored.read(use_threads=False)
    metadata = stored.metadata.metadata or {}
    id_field = json.loads(metadata.get(b"gdal:schema", "{}")).get("fid")
    ids = table[id_field].to_numpy() if id_field in table.column_names else np.arange(len(table))
    columns = {
        field.name.strip(): _column(values)
        for field, values in zip(table.schema, table.columns, strict=True)
        if _is_plain(field.type) and field.name != id_field and not field.name.startswith("__index_level_")
    }
    if not (primary := _primary_geometry(table.schema, metadata)):
        return Contents(ids, columns)
    name, encoding, crs = primary
    shapes = _geometries(file.name, table[name].combine_chunks(), encoding)
    return Contents(ids, columns, shapes, json.dumps(crs) if isinstance(crs, dict) else crs)


def _is_plain(kind: Any) -> bool:
    binary = (pyarrow.binary(), pyarrow.large_binary(), pyarrow.binary_view())
    return not (pyarrow.types.is_nested(kind) or getattr(kind, "storage_type", kind) in binary)


def _column(values: Any) -> Column:
    if pyarrow.types.is_floating(values.type):
        return Column(values.to_numpy())
    if pyarrow.types.is_timestamp(values.type):  # Python's times hold no nanoseconds.
        values = values.cast(pyarrow.timestamp("us", values.type.tz), safe=False)
    return column_of(values.to_pylist())


def _primary_geometry(schema: Any, metadata: dict[bytes, bytes]) -> tuple[str, str, Any] | None:
    """Find its name, encoding and CRS. A CRS that is left out is WGS 84, and one that is null is unknown."""
    if b"geo" in metadata:
        geo = json.loads(metadata[b"geo"])
        column = geo["columns"][geo["primary_column"]]
        return geo["primary_column"], column["encoding"], column.get("crs", "EPSG:4326")
    for field in schema:  # Parquet's own geometry type needs no such metadata.
        extension = field.metadata or {}
        if extension.get(b"ARROW:extension:name") == b"geoarrow.wkb":
            return field.name, "WKB", json.loads(extension.get(b"ARROW:extension:metadata") or "{}").get("crs")
    return None


def _geometries(name: str, values: Any, encoding: str) -> Geometries:
    values = getattr(values, "storage", values)
    if encoding == "WKB":
        return parse_wkb(name, values.to_numpy(zero_copy_only=False))
    if encoding.upper() not in shapely.GeometryType.__members__:
        raise GeoVecError(f"GeoVec cannot read the geometry of {name}, which is encoded as {encoding}; save it as WKB.")
    missing, offsets = values.is_null().to_numpy(zero_copy_only=False), []
    while not pyarrow.types.is_struct(values.type):  # GeoArrow nests lists of parts and rings round x and y.
        offsets.append(values.offsets.to_numpy())
        values = values.values
    xy = np.column_stack([values.field(axis).to_numpy(zero_copy_only=False) for axis in "xy"])
    shapes = shapely.from_ragged_array(shapely.GeometryType[encoding.upper()], xy, offsets[::-1] or None)
    shapes[missing] = None
    return shapes
