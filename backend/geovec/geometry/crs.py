"""Deciding which CRS a layer is really in."""

import numpy as np
import shapely
from pyproj import CRS
from pyproj.exceptions import CRSError, ProjError

from geovec.errors import GeoVecError
from geovec.geometry.frame import Floats, Geometries, Mask, to_degrees

REMEDY = "set the layer's CRS in QGIS, or give it with --crs (such as --crs EPSG:25832)"
# Up to this share of features may be strays, which are left out. With more, the CRS itself is wrong.
MAX_STRAYS = 0.05


def parse_crs(text: str | CRS) -> CRS:
    try:
        return CRS(text.srs if isinstance(text, CRS) else text).to_2d()
    except CRSError as error:
        raise GeoVecError(f"'{str(text)[:60]}' is not a known CRS; give a code such as EPSG:25832.") from error


def settle_crs(name: str, geometries: Geometries, declared: str | CRS | None, given: str | CRS | None = None) -> CRS:
    """The declared CRS if the coordinates can be in it, else the given one."""
    fault = "has no CRS"
    for crs in (parse_crs(text) for text in (declared, given) if text):
        if not (crs.is_geographic or crs.is_projected) or crs.name.lower().startswith("undefined"):
            continue
        misfit = _misfit(geometries, crs)
        if misfit is None:
            return crs
        fault = f"is said to be in the CRS {crs.name}, but {misfit}"
    raise GeoVecError(f"The layer '{name}' {fault}; {REMEDY}.")


def off_the_globe(bounds: Floats, crs: CRS) -> Mask:
    """Which (west, south, east, north) boxes cannot be in this geographic CRS, whose unit may be grads."""
    degrees = np.abs(bounds) * np.degrees(crs.axis_info[0].unit_conversion_factor)
    return (degrees > np.array([360, 90, 360, 90]) + 1e-3).any(axis=1)


def _misfit(geometries: Geometries, crs: CRS) -> str | None:
    bounds = shapely.bounds(geometries)
    bounds = bounds[np.isfinite(bounds).all(axis=1)]
    if not len(bounds):
        return None
    x, y = np.abs(bounds[:, 0::2]).max(), np.abs(bounds[:, 1::2]).max()
    if crs.is_geographic and off_the_globe(bounds, crs).mean() > MAX_STRAYS:
        return "its coordinates are not longitudes and latitudes in degrees"
    size = np.median((bounds[:, 2:] - bounds[:, :2]).max(axis=1))
    if crs.is_projected and x <= 180 and y <= 90 and size < 0.1:
        return "its coordinates look like degrees"
    try:
        centre = to_degrees(crs).transform(*np.median(bounds[:, :2], axis=0))
    except ProjError:
        return "that CRS is not on the Earth"
    return None if np.isfinite(centre).all() else "its coordinates lie outside that CRS"


def lies_outside_area_of_use(crs: CRS, lon: float, lat: float, margin: float = 20.0) -> bool:
    """Whether a place is so many degrees from where `crs` is meant for that the CRS is probably the wrong one."""
    area = crs.area_of_use
    if area is None:
        return False
    span = area.east - area.west + 360 * (area.east < area.west)
    return (lon - area.west + margin) % 360 > span + 2 * margin or not area.south - margin <= lat <= area.north + margin
