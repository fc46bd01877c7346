"""Reading layers from any vector file that GDAL knows."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pyogrio
from pyogrio.errors import DataLayerError, DataSourceError

from geovec.errors import GeoVecError
from geovec.geometry.layer import MAX_FEATURES, Layer, parse_wkb

# GDAL's default of 4 degrees a chord loses 8 parts in 10,000 of a circle's area.
ARC_STEP_DEGREES = "0.25"


@contextmanager
def _gdal(path: Path) -> Iterator[None]:
    if not path.exists():
        raise GeoVecError(f"GeoVec cannot read {path}: there is no such file; check the path.")
    pyogrio.set_gdal_config_options({"OGR_ARC_STEPSIZE": ARC_STEP_DEGREES})
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except (DataSourceError, DataLayerError, UnicodeError) as error:
        cause = " ".join(str(error).split()).split("; It might help")[0].rstrip(".")
        raise GeoVecError(f"GeoVec cannot read {path.name} ({cause}); export or download it again.") from error


def layer_names(path: str | Path) -> list[str]:
    """The file's layers that have geometry."""
    with _gdal(Path(path)):
        return [str(name) for name, geometry_type in pyogrio.list_layers(path) if geometry_type]


def read_layer(path: str | Path, name: str | None = None, crs: str | None = None) -> Layer:
    """The named layer, or the first. `crs` is for a file that has none, or one that its coordinates cannot be in."""
    with _gdal(Path(path)):
        name = name or layer_names(path)[0]
        meta, ids, wkb, values = pyogrio.raw.read(
            path, layer=name, return_fids=True, force_2d=True, datetime_as_string=True, max_features=MAX_FEATURES + 1
        )
    return Layer(name, parse_wkb(name, wkb), meta["crs"], ids, dict(zip(meta["fields"], values, strict=True)), crs)
