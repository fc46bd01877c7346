"""The dock on 100,000 parcels, beside the same jobs as chains of Processing algorithms. `make bench` runs it.

It also reports the longest time for which the main thread did not turn its event loop.
"""

import itertools
import random
import statistics
import sys
import tempfile
import time
from pathlib import Path

from osgeo import gdal, ogr, osr
from plugin.backend.connection import Connection
from plugin.backend.installer import Installation
from plugin.dock.dock import Dock
from qgis.analysis import QgsNativeAlgorithms
from qgis.core import QgsApplication, QgsProcessingFeatureSourceDefinition, QgsProject, QgsVectorLayer
from qgis.gui import QgsMapCanvas
from qgis.PyQt.QtCore import QEventLoop, QTimer

COLUMNS, ROWS = 400, 250
EAST, NORTH = 500_000, 5_000_000
SITE = COLUMNS * ROWS // 2 + COLUMNS // 2


def near(to, metres):
    measure = {"kind": "distance", "to": to}
    return {"kind": "compare", "measure": measure, "op": "<=", "value": {"value": metres, "unit": "m"}}


LARGE = {"kind": "compare", "measure": {"kind": "shape", "name": "area"}, "op": ">"}
DRY = {"kind": "not", "condition": {"kind": "related", "relation": "overlaps", "to": {"layer": "flood"}}}
NOTICE = {"subject": {"where": [near({"source": "selection"}, 100)]}}
SCREEN = {
    "subject": {"where": [{**LARGE, "value": {"value": 650, "unit": "m2"}}, DRY, near({"layer": "schools"}, 500)]}
}


def write_county(path):
    """Lots of 300 to 700 m², each with an id, a use and an owner; 40 flood zones; 30 schools."""
    gdal.UseExceptions()
    chance = random.Random(0)
    source = ogr.GetDriverByName("GPKG").CreateDataSource(str(path))
    crs = osr.SpatialReference()
    crs.ImportFromEPSG(32632)

    def write(name, kind, fields, rows):
        layer = source.CreateLayer(name, crs, kind)
        for field in fields:
            layer.CreateField(ogr.FieldDefn(field, ogr.OFTString))
        layer.StartTransaction()
        for geometry, *values in rows:
            feature = ogr.Feature(layer.GetLayerDefn())
            feature.SetGeometry(geometry)
            for field, value in zip(fields, values, strict=True):
                feature.SetField(field, value)
            layer.CreateFeature(feature)
        layer.CommitTransaction()

    def lot(n):
        x, y, depth = EAST + 20 * (n % COLUMNS), NORTH + 40 * (n // COLUMNS), chance.uniform(15, 35)
        ring = f"{x} {y},{x + 20} {y},{x + 20} {y + depth},{x} {y + depth},{x} {y}"
        return ogr.CreateGeometryFromWkt(f"POLYGON(({ring}))"), f"L{n}", f"use {n % 20}", f"Owner {n}"

    def spot():
        x, y = EAST + chance.uniform(0, 20 * COLUMNS), NORTH + chance.uniform(0, 40 * ROWS)
        return ogr.CreateGeometryFromWkt(f"POINT({x} {y})")

    write("parcels", ogr.wkbPolygon, ["lot_id", "use", "owner"], map(lot, range(COLUMNS * ROWS)))
    write("flood", ogr.wkbPolygon, [], [(spot().Buffer(300),) for _ in range(40)])
    write("schools", ogr.wkbPoint, [], [(spot(),) for _ in range(30)])


def chain(*steps, first):
    import processing

    start, layer = time.perf_counter(), first
    for algorithm, parameters in steps:
        layer = processing.run(f"native:{algorithm}", {"INPUT": layer, "OUTPUT": "memory:", **parameters})["OUTPUT"]
    return time.perf_counter() - start, layer.featureCount()


def wait_until(condition):
    """The longest pause between the ticks of a 2 ms timer."""
    loop, timer, ticks = QEventLoop(), QTimer(), [time.perf_counter()]
    timer.timeout.connect(lambda: (ticks.append(time.perf_counter()), condition() and loop.quit()))
    timer.start(2)
    loop.exec()
    return max(after - before for before, after in itertools.pairwise(ticks))


def in_dock(dock, query):
    """Seconds until the table and the highlight are shown, the number of features, and the longest pause."""
    session, start = dock.session, time.perf_counter()
    session.ask("Which parcels?", query)
    pause = wait_until(lambda: not session.busy and session.current.table)
    return time.perf_counter() - start, len(session.current.answer["features"]), pause


def main(folder):
    project = QgsProject.instance()
    write_county(folder / "county.gpkg")
    parcels, flood, schools = (
        project.addMapLayer(QgsVectorLayer(f"{folder}/county.gpkg|layername={name}", name))
        for name in ("parcels", "flood", "schools")
    )
    parcels.selectByIds([SITE])
    site = QgsProcessingFeatureSourceDefinition(parcels.id(), selectedFeaturesOnly=True)
    chains = {
        "notice list": [("extractwithindistance", {"REFERENCE": site, "DISTANCE": 100 * 0.9996})],
        "screen": [
            ("extractwithindistance", {"REFERENCE": schools, "DISTANCE": 500 * 0.9996}),
            ("extractbyexpression", {"EXPRESSION": "area($geometry) > 650 * 0.9996 ^ 2"}),
            ("extractbylocation", {"PREDICATE": [2], "INTERSECT": flood}),
        ],
    }
    canvas, connection = QgsMapCanvas(), Connection(Installation(folder))
    canvas.setDestinationCrs(parcels.crs())
    canvas.setExtent(parcels.extent())
    canvas.show()
    dock = Dock(project, canvas, connection)
    dock.show()
    wait_until(lambda: "Starting" not in dock.backend.text())

    print("| job | Processing | dock, first | dock, again | longest pause | features (Processing, dock) |")
    print("| --- | --- | --- | --- | --- | --- |")
    for name, query in (("notice list", NOTICE), ("screen", SCREEN)):
        seconds, count = min(chain(*chains[name], first=parcels) for _ in range(3))
        cold, *warm = (in_dock(dock, query) for _ in range(6))
        again, pause = statistics.median(run[0] for run in warm), max(run[2] for run in (cold, *warm))
        times = " | ".join(f"{one:.3f} s" for one in (seconds, cold[0], again))
        print(f"| {name} | {times} | {pause * 1000:.0f} ms | {count}, {cold[1]} |")
    dock.shut_down()
    connection.local.stop()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        application = QgsApplication([], True, temporary)
        application.initQgis()
        sys.path.append(f"{application.pkgDataPath()}/python/plugins")
        application.processingRegistry().addProvider(native := QgsNativeAlgorithms())
        main(Path(temporary))
        application.exitQgis()
