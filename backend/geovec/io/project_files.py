"""Gathering the parcel layer and its context from files and GeoDataFrames."""

import logging
from collections.abc import Iterable, Mapping
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from geovec.errors import GeoVecError
from geovec.geometry.layer import Layer
from geovec.io.sources import choose_source, list_sources
from geovec.io.vector_files import read_source

logger = logging.getLogger(__name__)


def load_layers(
    data: Any, layer: str | None, context: Iterable[Any] | Mapping[str, Any], crs: str | None, encoding: str | None
) -> list[Layer]:
    """The parcel layer first. `data` and each of `context` is a path or a GeoDataFrame; a mapping names the context."""
    if isinstance(data, str | PathLike):
        layers = _from_data_file(Path(data), layer, crs, encoding)
    else:
        layers = [_from_frame(layer or "parcels", data, crs)]
    _require_polygons(layers[0])
    for name, item in context.items() if isinstance(context, Mapping) else ((None, item) for item in context):
        if not isinstance(item, str | PathLike):
            if name is None:
                raise GeoVecError("A GeoDataFrame needs a name; give the context as {'schools': frame}.")
            layers.append(_from_frame(name, item, crs))
            continue
        sources = list_sources(Path(item))
        if not sources:
            raise GeoVecError(f"{Path(item).name} is empty of layers with geometry; leave it out.")
        for source in sources:
            extra = read_source(source, crs, encoding)
            extra.name = name if name and len(sources) == 1 else extra.name
            if any(extra.name == other.name for other in layers):
                extra.name = source.path.stem if len(sources) == 1 else f"{source.path.stem} {extra.name}"
            layers.append(extra)
    return layers


def _from_frame(name: str, frame: Any, crs: str | None) -> Layer:
    table = frame.drop(columns=frame.geometry.name)
    columns = {
        str(field): values.to_numpy() if values.dtype.kind == "f" else values.to_numpy(dtype=object, na_value=None)
        for field, values in table.items()
    }
    geometries = np.asarray(frame.geometry.array, dtype=object)
    return Layer(name, geometries, frame.crs, frame.index.tolist(), columns, fallback_crs=crs)


def _from_data_file(path: Path, name: str | None, crs: str | None, encoding: str | None) -> list[Layer]:
    sources = list_sources(path)
    chosen = choose_source(sources, name) if name and sources else None
    layers, faults = [], []
    for source in sources:
        try:
            layers.append(read_source(source, crs, encoding))
        except GeoVecError as error:
            if source == chosen:
                raise
            faults.append(error)
    polygonal = [one for one in layers if len(one.polygon_rows)]
    # A layer that could not be read may be the parcels, so another is never taken in its place.
    if faults and chosen is None:
        raise faults[0]
    for fault in faults:
        logger.warning("Left out: %s", fault)
    if not layers:
        raise GeoVecError(f"{path.name} is empty of layers with geometry; give a file of parcels.")
    wanted = chosen.name if chosen else "parcels"
    candidates = [one for one in layers if one.name == wanted] or polygonal or layers[:1]
    if len(candidates) > 1:
        names = ", ".join(one.name for one in candidates)
        raise GeoVecError(f"{path.name} has several polygon layers; name the parcels' with --layer ({names}).")
    return sorted(layers, key=lambda one: one is not candidates[0])


def _require_polygons(layer: Layer) -> None:
    if not len(layer):
        raise GeoVecError(f"The layer '{layer.name}' is empty, or its file is cut short; give a layer with parcels.")
    if not len(layer.shaped_rows):
        raise GeoVecError(f"The geometry of '{layer.name}' is empty, or GeoVec cannot read it; export it as polygons.")
    if layer.kind != "polygon":
        raise GeoVecError(f"There is no polygon layer: '{layer.name}' holds {layer.kind}s; give a layer of parcels.")


def use_id_field(layer: Layer, field: str) -> None:
    """Call the features by a field's values, in place of GDAL's ids."""
    names = [name for name in layer.columns if name == field] or [
        name for name in layer.columns if name.casefold() == field.casefold()
    ]
    if not names:
        fields = ", ".join(layer.columns) or "none"
        raise GeoVecError(f"The layer '{layer.name}' has no field '{field}' for ids; its fields are: {fields}.")
    layer.ids = layer.columns[names[0]].texts
