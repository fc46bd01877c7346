"""The local metric frame in which everything is measured."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
import shapely
from numpy.typing import NDArray
from pyproj import CRS, Geod, Transformer

from geovec.geometry.datum import WGS84 as WGS84
from geovec.geometry.datum import to_degrees as to_degrees

Geometries = NDArray[np.object_]
Floats = NDArray[np.float64]
Rows = NDArray[np.intp]
Mask = NDArray[np.bool_]

ELLIPSOID = Geod(ellps="WGS84")


def as_array(geometries: Any) -> Geometries:
    return np.atleast_1d(np.asarray(geometries, dtype=object))


@dataclass(frozen=True)
class LocalFrame:
    """Metres east and true north of a centre, by Lambert's azimuthal equal-area projection.

    Areas are those of the ellipsoid everywhere. Lengths are right to 2 parts in 100,000 within 80 km of the centre.
    """

    lon: float
    lat: float

    @classmethod
    def around(cls, geometries: Any, crs: CRS) -> Self:
        """The frame centred among these geometries, also where they straddle the antimeridian."""
        lon, lat = to_degrees(crs).transform(*shapely.get_coordinates(as_array(geometries)).T)
        return cls.among(lon, lat)

    @classmethod
    def among(cls, lon: Floats, lat: Floats) -> Self:
        east = (lon - lon[0] + 180) % 360 - 180
        middle = (lon[0] + (east.min() + east.max()) / 2 + 180) % 360 - 180
        return cls(round(float(middle), 7), round(float(lat.min() + lat.max()) / 2, 7))

    @property
    def definition(self) -> str:
        return f"+proj=laea +lat_0={self.lat} +lon_0={self.lon} +datum=WGS84 +units=m"

    @cached_property
    def crs(self) -> CRS:
        return CRS.from_proj4(self.definition)

    @cached_property
    def _projection(self) -> Transformer:
        # A bare pipeline skips PROJ's database search, which would cost more than projecting a scene.
        return Transformer.from_pipeline(f"+proj=laea +lat_0={self.lat} +lon_0={self.lon} +ellps=WGS84")

    def project(self, geometries: Any, crs: CRS) -> Geometries:
        """Geometries in `crs` as an array in this frame's metres."""
        return shapely.transform(as_array(geometries), lambda xy: self.project_coordinates(xy, crs))

    def unproject(self, geometries: Any, crs: CRS = WGS84) -> Geometries:
        return shapely.transform(as_array(geometries), lambda xy: self.unproject_coordinates(xy, crs))

    def project_coordinates(self, xy: Floats, crs: CRS) -> Floats:
        return np.column_stack(self._projection.transform(*to_degrees(crs).transform(xy[:, 0], xy[:, 1])))

    def unproject_coordinates(self, xy: Floats, crs: CRS = WGS84) -> Floats:
        lon, lat = self._projection.transform(xy[:, 0], xy[:, 1], direction="INVERSE")
        return np.column_stack(to_degrees(crs).transform(lon, lat, direction="INVERSE"))


def places_in(values: Rows, wanted: Rows) -> Rows:
    """Where each of `wanted` stands in `values`, which hold them all and need not be sorted."""
    order = np.argsort(values)
    return order[np.searchsorted(values, wanted, sorter=order)]
