"""Gathering the parcel layer, its context and its tables from files and data frames."""

import logging
from collections.abc import Iterable, Mapping
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from geovec.errors import GeoVecError
from geovec.geometry.column import Column
from geovec.geometry.layer import Layer
from geovec.geometry.raster import Raster
from geovec.geometry.records import Records
from geovec.geometry.table import Table
from geovec.io.contents import column_of, distinct_names
from geovec.io.rasters import is_raster, read_rasters
from geovec.io.sources import Source, choose_source, no_geometry, open_sources
from geovec.io.text_encodings import Encodings
from geovec.rules.roles import LayerRole, layer_role

logger = logging.getLogger(__name__)


def load_layers(
    data: Any,
    layer: str | None,
    context: Iterable[Any] | Mapping[str, Any],
    crs: str | None,
    encoding: str | Iterable[str] | None,
) -> tuple[list[Layer], list[Records], list[Raster]]:
    """Read the layers, with the parcels first, the tables that have no geometry, and the rasters.

    `data` and each of `context` is a path or a data frame; a mapping names the context.
    """
    encodings, rasters = Encodings(encoding), []
    if isinstance(data, str | PathLike):
        loaded = _from_data_file(Path(data), layer, crs, encodings)
    else:
        loaded = [_from_frame(layer or "parcels", data, crs)]
    _require_polygons(loaded[0])
    for name, item in context.items() if isinstance(context, Mapping) else ((None, item) for item in context):
        if isinstance(item, str | PathLike) and is_raster(Path(item)):
            rasters += read_rasters(Path(item), name, crs)
        elif isinstance(item, str | PathLike):
            loaded += _from_context_file(Path(item), name, _layers(loaded), crs, encodings)
        elif name is None:
            raise GeoVecError("A GeoDataFrame needs a name; give the context as {'schools': frame}.")
        else:
            loaded.append(_from_frame(name, item, crs))
    encodings.check_all_used()
    layers, tables = _layers(loaded), [one for one in loaded if not isinstance(one, Layer)]
    taken = [one.name for one in layers]
    names = distinct_names([*taken, *(f"{one.name} table" if one.name in taken else one.name for one in tables)])
    for table, name in zip(tables, names[len(layers) :], strict=True):
        table.name = name
    return layers, list(map(Records, tables)), rasters


def use_id_field(layer: Layer, field: str) -> None:
    """Call the features by a field's values, in place of GDAL's ids."""
    names = [name for name in layer.columns if name == field] or [
        name for name in layer.columns if name.casefold() == field.casefold()
    ]
    if not names:
        fields = ", ".join(layer.columns) or "none"
        raise GeoVecError(f"The layer '{layer.name}' has no field '{field}' for ids; its fields are: {fields}.")
    if layer.columns[names[0]].is_rounded:
        raise GeoVecError(
            f"The ids in '{field}' are stored as floating point, which has lost their last digits; "
            "store them as text, or give the original file."
        )
    layer.ids = layer.columns[names[0]].texts


def _layers(loaded: Iterable[Table]) -> list[Layer]:
    return [one for one in loaded if isinstance(one, Layer)]


def _from_frame(name: str, frame: Any, crs: str | None) -> Table:
    shapes = [field for field, kind in frame.dtypes.items() if kind.name == "geometry"]
    columns = {
        str(field): Column(values.to_numpy())
        if values.dtype.kind == "f"
        else column_of(values.astype(object).where(values.notna(), None).tolist())
        for field, values in frame.drop(columns=shapes).items()
    }
    if not shapes:
        return Table(name, frame.index.tolist(), columns)
    geometries = np.asarray(frame.geometry.array, dtype=object)
    return Layer(name, geometries, frame.crs, frame.index.tolist(), columns, fallback_crs=crs)


def _from_context_file(
    path: Path, name: str | None, earlier: list[Layer], crs: str | None, encodings: Encodings
) -> list[Table]:
    with open_sources(path, encodings) as sources:
        main = [source for source in sources if not source.is_table] or sources
        if not main:
            raise GeoVecError(f"{path.name} is empty of layers and tables; leave it out.")
        loaded = [source.read(crs) for source in main]
        taken = {one.name for one in earlier}
        for one in loaded:
            one.name = name if name and len(main) == 1 else one.name
            if isinstance(one, Layer) and one.name in taken:
                one.name = path.stem if len(main) == 1 else f"{path.stem} {one.name}"
            taken.add(one.name)
        return loaded + _read_or_leave_out((source for source in sources if source not in main), crs)


def _from_data_file(path: Path, name: str | None, crs: str | None, encodings: Encodings) -> list[Table]:
    with open_sources(path, encodings) as sources:
        spatial = [source for source in sources if not source.is_table]
        # Unless the parcels are named, a layer that cannot be read may be they, so another is never taken in its place.
        needed = [choose_source(spatial, name)] if name and spatial else spatial
        loaded = [source.read(crs) for source in needed]
        layers = _layers(loaded)
        if not layers:
            raise no_geometry(path)
        loaded += _read_or_leave_out((source for source in sources if source not in needed), crs)
    polygonal = [one for one in layers if len(one.polygon_rows)]
    named = [one for one in layers if one.name == "parcels"]
    by_role = [one for one in polygonal if layer_role(one.name, "polygon") is LayerRole.PARCELS]
    candidates = (
        named or [one for one in polygonal if one.name.casefold() == "parcels"] or by_role or polygonal or layers[:1]
    )
    if len(candidates) > 1:
        names = ", ".join(one.name for one in candidates)
        raise GeoVecError(f"{path.name} has several polygon layers; name the parcels' with --layer ({names}).")
    return sorted(loaded, key=lambda one: one is not candidates[0])


def _read_or_leave_out(sources: Iterable[Source], crs: str | None) -> list[Table]:
    loaded = []
    for source in sources:
        try:
            loaded.append(source.read(crs))
        except GeoVecError as error:
            logger.warning("Left out: %s", error)
    return loaded


def _require_polygons(layer: Table) -> None:
    if not isinstance(layer, Layer):
        raise GeoVecError(f"'{layer.name}' has no geometry; give the parcels as a GeoDataFrame.")
    if not len(layer):
        raise GeoVecError(f"The layer '{layer.name}' is empty, or its file is cut short; give a layer with parcels.")
    if not len(layer.shaped_rows):
        raise GeoVecError(f"The geometry of '{layer.name}' is empty, or GeoVec cannot read it; export it as polygons.")
    if layer.kind != "polygon":
        raise GeoVecError(f"There is no polygon layer: '{layer.name}' holds {layer.kind}s; give a layer of parcels.")
