"""Short ways to write queries, and to lay lots out on the ground."""

import numpy as np
import pytest
import shapely
from pyproj import CRS, Geod, Transformer
from rasterio import Affine

from geovec.answer import Layer, Project, Workspace, measure
from geovec.geometry.column import Column
from geovec.geometry.raster import Raster
from geovec.geometry.records import Records
from geovec.geometry.table import Table
from geovec.query import schema as q
from geovec.sample import SAMPLE


class Words:
    area = q.Shape(name="area")
    these = q.Features(source="selection")
    point = q.Features(source="point")
    a = q.Features(source="selection", letters=("A",))
    b = q.Features(source="selection", letters=("B",))

    def amount(self, value, unit="m"):
        return q.Quantity(value=value, unit=unit)

    def parcels(self, *where, rank=None):
        return q.Features(where=where, rank=rank)

    def layer(self, name, *where):
        return q.Features(layer=name, where=where)

    def compare(self, what, op, value, unit=None):
        return q.Compare(measure=what, op=op, value=self.amount(value, unit))

    def within(self, metres, to, op="<="):
        return self.compare(q.Distance(to=to), op, metres, "m")

    def related(self, relation, to):
        return q.Related(relation=relation, to=to)

    def use(self, *values):
        return q.FieldIs(field="use", values=values)

    def values(self, *measures):
        return q.Values(measures=measures)

    def check(self, *conditions, quantifier="all"):
        return q.Check(conditions=conditions, quantifier=quantifier)


class Ground:
    """Places shapes drawn in metres by walking geodesics from a centre, which shares no code with the product."""

    geod = Geod(ellps="WGS84")

    def __init__(self, lon=10.3, lat=59.9):
        self.lon, self.lat = lon, lat

    def at(self, lon, lat):
        return Ground(lon, lat)

    def degrees(self, xy):
        x, y = np.asarray(xy, dtype=float).T
        start = np.full(len(x), self.lon), np.full(len(x), self.lat)
        return np.column_stack(self.geod.fwd(*start, np.degrees(np.arctan2(x, y)), np.hypot(x, y))[:2])

    def layer(self, name, /, shapes, crs="EPSG:4326", ids=None, **columns):
        """A shape may be given as (west, south, east, north). Ids count from 1."""
        shapes = np.array([shapely.box(*one) if isinstance(one, tuple) else one for one in shapes], dtype=object)
        to_crs = Transformer.from_crs(4326, crs, always_xy=True).transform
        placed = shapely.transform(shapely.transform(shapes, self.degrees), to_crs, interleaved=False)
        return Layer(name, placed, crs, ids or range(1, len(shapes) + 1), columns)

    def table(self, name, join, /, **columns):
        ids = np.arange(1, len(next(iter(columns.values()))) + 1)
        return Records(Table(name, ids, {field: Column(cells) for field, cells in columns.items()}), join)

    def raster(self, name, height, bounds, crs, cell=2.0, unit="m"):
        """`height` takes metres east and north of the centre. `cell` is in the CRS's units."""
        corners = self.layer("", [bounds], crs).stored[0]
        west, south, east, north = corners.bounds
        xs, ys = np.meshgrid(np.arange(west, east, cell) + cell / 2, np.arange(north, south, -cell) - cell / 2)
        lon, lat = Transformer.from_crs(crs, 4326, always_xy=True).transform(xs, ys)
        bearing, _, far = self.geod.inv(np.full(xs.shape, self.lon), np.full(xs.shape, self.lat), lon, lat)
        cells = height(far * np.sin(np.radians(bearing)), far * np.cos(np.radians(bearing)))

        def read(window):
            return cells[window.top : window.bottom, window.left : window.right]

        return Raster(name, CRS(crs), Affine(cell, 0, west, 0, -cell, north), xs.shape[::-1], read, unit)

    def asker(self, *layers, **settings):
        def ask(subject, output=None, select=(), point=None, units=()):
            place = point and tuple(self.degrees([point])[0])
            selection = [(layers[0].name, one) if isinstance(one, int) else one for one in select]
            query = q.Query(subject=subject, output=output or q.Listing(), units=units)
            return measure(query, Workspace(layers, layers[0].name, selection, place, **settings))

        return ask


@pytest.fixture(scope="session")
def w():
    return Words()


@pytest.fixture(scope="session")
def ground():
    return Ground()


@pytest.fixture(scope="session")
def sample():
    return Project(SAMPLE)


@pytest.fixture(scope="session")
def town(ground):
    """Two rows of lots, 30 m deep, with Mill Lane between them. Lot 5 lies behind 2, and the marsh is to the east.

    . 5 . .      y = 30 to 60
    1 2 3 4      y = 0 to 30      x = 0, 20, 40, 70, 120
    Mill Lane    y = -6
    6 7 8        y = -42 to -12   x = 0, 20, 40, 60
    """
    lots = [(0, 0, 20, 30), (20, 0, 40, 30), (40, 0, 70, 30), (70, 0, 120, 30), (20, 30, 40, 60)]
    lots += [(x, -42, x + 20, -12) for x in (0, 20, 40)]
    uses = ["house", "vacant", "vacant", "shop", "vacant", "house", None, "house"]
    years = [1920, None, None, 1975, None, 1960, 1999, 1890]
    streets = [shapely.LineString([(-50, -6), (150, -6)]), shapely.LineString([(-8, -6), (-8, 100)])]
    return ground.asker(
        ground.layer("lots", lots, "EPSG:25832", use=uses, built=years),
        ground.layer("streets", streets, street=["Mill Lane", "High Road"]),
        ground.layer("marsh", [(69.7, -5, 100, 35)], "EPSG:3857"),
        ground.layer("zoning", [(-5, -50, 55, 70), (55, -50, 130, 70)], zone=["R1", "B2"]),
        ground.layer("schools", [shapely.Point(10, 130), shapely.Point(520, 15)], NAME=["North", "East"]),
    )
