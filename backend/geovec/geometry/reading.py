"""Reading layers from any vector file that GDAL knows."""

import re
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import pyogrio
import shapely
from pyogrio.errors import DataLayerError, DataSourceError

from geovec.errors import GeoVecError
from geovec.geometry.layer import MAX_FEATURES, Layer
from geovec.geometry.wkb import parse_wkb

# GDAL's default of 4 degrees a chord loses 8 parts in 10,000 of a circle's area.
ARC_STEP_DEGREES = "0.25"
ZIPPED = (".shp", ".gpkg", ".geojson", ".fgb", ".gml", ".kml", ".tab", ".gdb")
CSV_SHAPES = {"GEOM_POSSIBLE_NAMES": "wkt,geometry,geom,the_geom,wkt_geom", "KEEP_GEOM_COLUMNS": "NO"}
CSV_DEGREES = {"X_POSSIBLE_NAMES": "lon,lng,long,longitude", "Y_POSSIBLE_NAMES": "lat,latitude"}
CSV_GRID = {"X_POSSIBLE_NAMES": "x,easting", "Y_POSSIBLE_NAMES": "y,northing"}


class Source(NamedTuple):
    """One layer of a file. `dataset` is what GDAL opens: the file, or a member of a zip."""

    path: Path
    dataset: str
    name: str


@contextmanager
def _gdal(path: Path) -> Iterator[None]:
    if not path.exists():
        raise GeoVecError(f"GeoVec cannot read {path}: there is no such file; check the path.")
    if path.is_file() and not path.stat().st_size:
        raise GeoVecError(f"GeoVec cannot read {path.name}: the file is empty; export or download it again.")
    if "!" in str(path) and pyogrio.util.vsi_path(path) != str(
        path
    ):  # pyogrio takes "!" for the end of an archive's name.
        raise GeoVecError(f"GeoVec cannot read {path}, as its path has a '!' in it; rename it.")
    pyogrio.set_gdal_config_options({"OGR_ARC_STEPSIZE": ARC_STEP_DEGREES})
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except UnicodeError as error:
        raise GeoVecError(
            f"GeoVec cannot read the text in {path.name}; save it as UTF-8, or give --encoding."
        ) from error
    except (DataSourceError, DataLayerError, zipfile.BadZipFile, LookupError, OSError) as error:
        # GDAL goes on to advise on its own settings, which are not the user's to change here.
        cause = re.split(r"; It might help|\. Set |\. You may", " ".join(str(error).split()))[0].rstrip(".")
        beside = ", with its .shx, .dbf and .prj" * (path.suffix.lower() == ".shp")
        raise GeoVecError(f"GeoVec cannot read {path} ({cause}); export or download it again{beside}.") from error


def _datasets(path: Path) -> list[str]:
    """GDAL looks only at the top of a zip, and people zip folders."""
    if path.suffix.lower() != ".zip":
        return [f"/vsigzip/{path}" if path.suffix.lower() == ".gz" else str(path)]
    with zipfile.ZipFile(path) as archive:
        members = [Path(name) for name in archive.namelist() if "__MACOSX" not in name]
    found = {part for member in members for part in (member, member.parent) if part.suffix.lower() in ZIPPED}
    return [f"/vsizip/{path}/{member.as_posix()}" for member in sorted(found)] or [str(path)]


def list_sources(path: str | Path) -> list[Source]:
    """The file's layers that may have geometry."""
    path = Path(path)
    with _gdal(path):
        return [
            Source(path, dataset, str(name))
            for dataset in _datasets(path)
            for name, geometry_type in pyogrio.list_layers(dataset)
            if geometry_type or _is_csv(dataset)
        ]


def _is_csv(dataset: str) -> bool:
    return dataset.lower().endswith((".csv", ".tsv"))


def _names_no_encoding(source: Source) -> bool:
    if source.dataset.lower().endswith(".shp"):
        return pyogrio.read_info(source.dataset)["encoding"] != "UTF-8"  # GDAL converts a code page that is named.
    return _is_csv(source.dataset)


def _csv_options(source: Source) -> dict[str, str]:
    """Outlines go before coordinates, as a table of parcels often has their centres too."""
    if _is_csv(source.path.name) and b"\0" in source.path.read_bytes():  # GDAL would drop such a row in silence.
        raise GeoVecError(f"GeoVec cannot read {source.path.name}, which holds NUL bytes; save it again as UTF-8 CSV.")
    for options in (CSV_SHAPES, CSV_DEGREES, CSV_GRID):
        if pyogrio.read_info(source.dataset, encoding="latin-1", **options)["geometry_type"]:
            return options
    raise GeoVecError(
        f"GeoVec cannot read any geometry in {source.path.name}; "
        "its first line must name a WKT column, or lon and lat, and the file must be UTF-8."
    )


def read_source(source: Source, crs: str | None = None, encoding: str | None = None) -> Layer:
    """`crs` is for a file that has none, or one that its coordinates cannot be in."""
    with _gdal(source.path):
        options = _csv_options(source) if _is_csv(source.dataset) else {}
        meta, ids, wkb, values = pyogrio.raw.read(
            source.dataset,
            layer=source.name,
            encoding=(encoding or "UTF-8") if _names_no_encoding(source) else None,
            return_fids=True,
            force_2d=True,
            datetime_as_string=True,
            max_features=MAX_FEATURES + 1,
            **options,
        )
    declared = meta["crs"] or ("EPSG:4326" if options is CSV_DEGREES else None)
    columns = {field.strip(): column for field, column in zip(meta["fields"], values, strict=True)}
    geometries = parse_wkb(source.name, wkb)
    if options in (CSV_DEGREES, CSV_GRID):
        # Tables of points use 0, 0 or a dash for "unknown", and GDAL reads both as the origin.
        geometries[shapely.equals_exact(geometries, shapely.Point(0, 0))] = None
    return Layer(source.name, geometries, declared, ids, columns, fallback_crs=crs)


def choose_source(sources: list[Source], name: str) -> Source:
    for matches in (lambda other: other == name, lambda other: other.casefold() == name.casefold()):
        if found := [source for source in sources if matches(source.name)]:
            return found[0]
    raise GeoVecError(f"There is no layer '{name}'; give one of {', '.join(source.name for source in sources)}.")


def read_layer(path: str | Path, name: str | None = None, crs: str | None = None) -> Layer:
    """The named layer, or the first."""
    sources = list_sources(path)
    if not sources:
        raise GeoVecError(f"{Path(path).name} is empty of layers with geometry; give a file of parcels.")
    return read_source(choose_source(sources, name) if name else sources[0], crs)
