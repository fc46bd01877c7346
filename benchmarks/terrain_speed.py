"""Slopes, walks and fields on 100,000 parcels, in the dock and as chains of Processing algorithms.

Cold and warm are as in plugin_speed.py. An argument gives another number of parcels.
"""

import random
import re
import sys
from pathlib import Path

import numpy as np
from benchmarks.in_qgis import forget, geopackage, in_dock, in_processing, open_dock, process, report, run_in_qgis
from osgeo import gdal, ogr
from qgis.core import QgsProject, QgsRasterLayer, QgsVectorLayer

PARCELS = int(sys.argv[1]) if sys.argv[1:] else 100_000
BLOCKS = round((PARCELS / 40) ** 0.5)  # Across, and twice as many up. A block is two rows of ten lots.
WIDE, HIGH, CELL = 212, 72, 2
EAST, NORTH = 500_000, 5_000_000
RUNS = 4


class Slope:
    def __init__(self, layers, run):
        self.layers, self.limit = layers, 19 + run / 10
        self.words = f"Which parcels have a mean slope over {self.limit}%?"

    def chain(self):
        slope = process("slope", self.layers["elevation"], OUTPUT="TEMPORARY_OUTPUT")
        means = process("zonalstatisticsfb", self.layers["parcels"], INPUT_RASTER=slope, STATISTICS=[2])
        return process("extractbyexpression", means, EXPRESSION=f'tan(radians("_mean")) > {self.limit / 100}')


class Walk:
    """The chain takes the lots beside the streets that are reached, and so leaves out the legs to those streets."""

    def __init__(self, layers, run):
        self.layers, self.minutes = layers, 10 + run / 10
        self.words = f"How many parcels are within a {self.minutes:g} minute walk of a bus stop?"

    def chain(self):
        starts = {"START_POINTS": self.layers["bus_stops"], "TRAVEL_COST2": 80 * self.minutes, "STRATEGY": 0}
        reached = process("serviceareafromlayer", self.layers["roads"], "OUTPUT_LINES", **starts)
        beside = process("buffer", process("multiparttosingleparts", reached), DISTANCE=6.5, SEGMENTS=2)
        return process("extractbylocation", self.layers["parcels"], PREDICATE=[0], INTERSECT=beside)


class Fields:
    def __init__(self, layers, run):
        self.layers, self.value = layers, 980_000 + run
        self.words = f"Which parcels were built before 1920 and have a land value over {self.value}?"

    def chain(self):
        test = f"to_int(YEAR_BUILT) < 1920 and to_int(LAND_VAL) > {self.value}"
        return process("extractbyexpression", self.layers["parcels"], EXPRESSION=test)


def write_town(path):
    chance, write, shape = random.Random(0), geopackage(path), ogr.CreateGeometryFromWkt
    corners = [(column, row) for row in range(2 * BLOCKS + 1) for column in range(BLOCKS + 1)]

    def at(column, row, east=0, north=0):
        return f"{EAST + WIDE * column + east} {NORTH + HIGH * row + north}"

    def lots():
        for column, row in (corner for corner in corners if corner[0] < BLOCKS and corner[1] < 2 * BLOCKS):
            for x, y in ((x, y) for y in (6, 36) for x in range(6, 206, 20)):
                ring = ",".join(at(column, row, x + a, y + b) for a, b in ((0, 0), (20, 0), (20, 30), (0, 30), (0, 0)))
                yield shape(f"POLYGON(({ring}))"), str(chance.randint(1880, 2020)), str(chance.randint(1, 10**6))

    streets = [((c, r), (c + 1, r), f"Street {r}") for c, r in corners if c < BLOCKS]
    streets += [((c, r), (c, r + 1), f"Avenue {c}") for c, r in corners if r < 2 * BLOCKS]
    write("parcels", ogr.wkbPolygon, ["YEAR_BUILT", "LAND_VAL"], lots())
    write("roads", ogr.wkbLineString, ["name"], [(shape(f"LINESTRING({at(*a)},{at(*b)})"), n) for a, b, n in streets])
    write("bus_stops", ogr.wkbPoint, [], [(shape(f"POINT({at(*chance.choice(corners), 0, 0)})"),) for _ in range(100)])


def write_terrain(path):
    east, north = np.arange(0, WIDE * BLOCKS, CELL), np.arange(0, 2 * HIGH * BLOCKS, CELL)[:, None]
    file = gdal.GetDriverByName("GTiff").Create(str(path), len(east), len(north), 1, gdal.GDT_Float32, ["TILED=YES"])
    file.SetGeoTransform([EAST, CELL, 0, NORTH + CELL * len(north), 0, -CELL])
    file.SetProjection("EPSG:32632")
    file.GetRasterBand(1).SetUnitType("m")
    file.GetRasterBand(1).WriteArray(
        100 + 40 * np.sin(east / 310) * np.cos(north / 270) + 5 * np.sin((east + north) / 90)
    )


def backends_peak(dock):
    status = Path(f"/proc/{dock.session.connection.local.process.pid}/status").read_text()
    return int(re.search(r"VmHWM:\s+(\d+)", status)[1]) / 1e6


def main(folder):
    project, path = QgsProject.instance(), folder / "town.gpkg"
    write_town(path)
    write_terrain(folder / "elevation.tif")
    layers = {name: QgsVectorLayer(f"{path}|layername={name}", name) for name in ("parcels", "roads", "bus_stops")}
    layers["elevation"] = QgsRasterLayer(str(folder / "elevation.tif"), "elevation")
    project.addMapLayers(layers.values())
    dock = open_dock(layers["parcels"], folder)
    print(f"| job, on {layers['parcels'].featureCount():,} parcels | way | cold | warm | longest pause | features |")
    print("| --- | --- | --- | --- | --- | --- |")
    for title, job in (("mean slope", Slope), ("ten-minute walk", Walk), ("two fields", Fields)):
        forget(dock, path)
        runs = [in_dock(dock.session, job(layers, run).words) for run in range(RUNS)]
        report(title, f"dock, {backends_peak(dock):.1f} GB in the backend", runs)
        report(title, "Processing", [in_processing(job(layers, run).chain) for run in range(RUNS)])
    dock.shut_down()
    dock.session.connection.local.stop()


if __name__ == "__main__":
    run_in_qgis(main)
