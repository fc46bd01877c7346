"""Raster files, whose bands are read by window when a question needs them."""

import warnings
from functools import partial
from pathlib import Path

import numpy as np
import rasterio
from pyproj import CRS
from rasterio.enums import ColorInterp
from rasterio.errors import RasterioError

from geovec.errors import GeoVecError
from geovec.geometry.frame import Floats
from geovec.geometry.raster import Raster, Window

SUFFIXES = {
    ".tif",
    ".tiff",
    ".asc",
    ".img",
    ".vrt",
    ".dem",
    ".bil",
    ".flt",
    ".hgt",
    ".jp2",
    ".nc",
    ".sdat",
    ".adf",
    ".dt2",
}


def is_raster(path: Path) -> bool:
    if path.suffix.lower() == ".vrt" and path.is_file():  # It may describe vector layers instead.
        return b"<VRTDataset" in path.read_bytes()
    return path.suffix.lower() in SUFFIXES


def read_rasters(path: Path, name: str | None, fallback_crs: str | None) -> list[Raster]:
    """One for each band."""
    try:
        with warnings.catch_warnings(action="ignore"), rasterio.open(path) as file:
            if ColorInterp.red in file.colorinterp:
                raise GeoVecError(f"{path.name} is a photograph, and has no values to measure; give it with --picture.")
            if file.transform.is_identity or not (crs := file.crs.to_wkt() if file.crs else fallback_crs):
                raise GeoVecError(f"The raster {path.name} has no CRS or no place; set them in QGIS, or give --crs.")
            own, name = CRS.from_user_input(crs), name or path.stem
            heights = own.axis_info[2].unit_name if len(own.axis_info) > 2 else None
            return [
                Raster(
                    name if file.count == 1 else f"{name} {file.descriptions[band - 1] or f'band {band}'}",
                    own.to_2d(),
                    file.transform,
                    (file.width, file.height),
                    partial(_read, path.resolve(), band),
                    file.units[band - 1] or heights,
                )
                for band in file.indexes
            ]
    except RasterioError as error:
        raise GeoVecError(f"GeoVec cannot read the raster {path} ({error}); export it as a GeoTIFF.") from error


def _read(path: Path, band: int, window: Window) -> Floats:
    try:
        with rasterio.open(path) as file:
            cells = file.read(band, window=((window.top, window.bottom), (window.left, window.right)), masked=True)
            return cells.astype(float).filled(np.nan) * file.scales[band - 1] + file.offsets[band - 1]
    except RasterioError as error:
        raise GeoVecError(f"GeoVec cannot read a part of the raster {path.name}; copy or download it again.") from error
