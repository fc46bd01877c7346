"""The dock on 100,000 parcels, beside the same jobs as chains of Processing algorithms. `make bench` runs it.

Cold is a job's first run, on a running backend, with nothing of the layers read yet. Warm is the median of later runs,
each with another site or another threshold. The pause is the longest for which the main thread's event loop stood.
An argument gives another number of parcels.
"""

import itertools
import os
import random
import statistics
import sys
import tempfile
import time
from pathlib import Path

from osgeo import gdal, ogr, osr
from plugin.backend.connection import Connection
from plugin.backend.installation import Installation
from plugin.dock.dock import Dock
from qgis.analysis import QgsNativeAlgorithms
from qgis.core import QgsApplication, QgsProcessingFeatureSourceDefinition, QgsProject, QgsVectorLayer
from qgis.gui import QgsMapCanvas
from qgis.PyQt.QtCore import QEventLoop, QTimer, qInstallMessageHandler

PARCELS = int(sys.argv[1]) if sys.argv[1:] else 100_000
COLUMNS = round((1.6 * PARCELS) ** 0.5)
ROWS = PARCELS // COLUMNS
EAST, NORTH = 500_000, 5_000_000
SCALE = 0.9996  # UTM's, on its central meridian. GeoVec measures on the ground, and Processing on the map.
RUNS = 4


class NoticeList:
    """The parcels within 100 m of a site, but for the site, each with its distance."""

    def __init__(self, layers, run):
        self.parcels, self.site = layers["parcels"], COLUMNS * (ROWS // 2 + 2 * run) + COLUMNS // 2
        self.parcels.selectByIds([self.site])
        self.words = "Which parcels are within 100 m of A?"

    def exact_chain(self):
        site = QgsProcessingFeatureSourceDefinition(self.parcels.id(), selectedFeaturesOnly=True)
        near = process("extractwithindistance", self.parcels, REFERENCE=site, DISTANCE=100 * SCALE)
        others = process("extractbyexpression", near, EXPRESSION=f"fid <> {self.site}")
        distance = f"distance($geometry, geom_from_wkt('{self.parcels.getGeometry(self.site).asWkt()}'))"
        return process("fieldcalculator", others, FIELD_NAME="distance", FIELD_TYPE=0, FORMULA=distance)


class Screen:
    """The large parcels near a school and outside the flood zones."""

    def __init__(self, layers, run):
        self.layers, self.area = layers, 650 + run
        layers["parcels"].removeSelection()
        self.words = f"Which parcels are over {self.area} m2, outside the flood zone and within 500 m of a school?"

    def exact_chain(self):
        large = self._large(self.layers["parcels"])
        return self._dry(
            process("extractwithindistance", large, REFERENCE=self.layers["schools"], DISTANCE=500 * SCALE)
        )

    def buffer_chain(self):
        """Quicker, but a buffer's chords can miss a parcel at the limit."""
        zones = process("buffer", self.layers["schools"], DISTANCE=500 * SCALE, SEGMENTS=30)
        return self._dry(
            self._large(process("extractbylocation", self.layers["parcels"], PREDICATE=[0], INTERSECT=zones))
        )

    def _large(self, layer):
        large = process("extractbyexpression", layer, EXPRESSION=f"area($geometry) > {self.area * SCALE**2}")
        large.dataProvider().createSpatialIndex()
        return large

    def _dry(self, layer):
        layer.dataProvider().createSpatialIndex()
        return process("extractbylocation", layer, PREDICATE=[2], INTERSECT=self.layers["flood"])


def process(algorithm, layer, **parameters):
    import processing

    return processing.run(f"native:{algorithm}", {"INPUT": layer, "OUTPUT": "memory:", **parameters})["OUTPUT"]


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


def wait_until(condition):
    """The longest pause between the ticks of a 2 ms timer."""
    loop, timer, ticks = QEventLoop(), QTimer(), [time.perf_counter()]
    timer.timeout.connect(lambda: (ticks.append(time.perf_counter()), condition() and loop.quit()))
    timer.start(2)
    loop.exec()
    return max(after - before for before, after in itertools.pairwise(ticks))


def in_processing(chain):
    """Seconds, the number of features, and no pause."""
    start = time.perf_counter()
    count = chain().featureCount()
    return time.perf_counter() - start, count, None


def in_dock(session, words, query=None):
    """Seconds until the table and the highlight are shown, the number of features, and the longest pause."""
    wait_until(lambda: list(session.subject.names) == session.subject.selection.features)
    failures, start = [], time.perf_counter()
    session.failed.connect(failures.append)
    session.ask(words, query)
    pause = wait_until(lambda: failures or (not session.busy and session.latest.table))
    if failures or session.latest.answer.status != "answered":
        sys.exit(f"{words} {failures or session.latest.answer.text}")
    return time.perf_counter() - start, len(session.latest.answer.features), pause


def forget(dock, path):
    """A new backend holds no upload, and a file that was touched is read again."""
    os.utime(path)
    dock.session.connection.local.stop()
    dock.footer.greet()
    wait_until(lambda: "Starting" not in dock.footer.backend.text())


def report(job, way, runs):
    (cold, count, _), warm = runs[0], statistics.median(seconds for seconds, *_ in runs[1:])
    pause = f"{1000 * max(pause for *_, pause in runs):.0f} ms" if runs[0][2] else ""
    print(f"| {job} | {way} | {cold:.3f} s | {warm:.3f} s | {pause} | {count:,} |", flush=True)


def main(folder):
    project, path = QgsProject.instance(), folder / "county.gpkg"
    write_county(path)
    names = ("parcels", "flood", "schools")
    layers = {name: project.addMapLayer(QgsVectorLayer(f"{path}|layername={name}", name)) for name in names}
    canvas = QgsMapCanvas()
    canvas.setDestinationCrs(layers["parcels"].crs())
    canvas.setExtent(layers["parcels"].extent())
    canvas.show()
    dock = Dock(project, canvas, Connection(Installation(folder)))
    dock.show()
    process("centroids", layers["schools"])  # Processing's own start-up is no part of a job.

    print(f"| job, on {COLUMNS * ROWS:,} parcels | way | cold | warm | longest pause | features |")
    print("| --- | --- | --- | --- | --- | --- |")
    for title, job in (("notice list", NoticeList), ("screen", Screen)):
        forget(dock, path)
        typed, queries = [], []
        for run in range(RUNS):
            typed.append(in_dock(dock.session, job(layers, run).words))
            queries.append(dock.session.latest.answer.query)
        report(title, "dock, typed", typed)
        forget(dock, path)
        saved = [in_dock(dock.session, job(layers, run).words, query) for run, query in enumerate(queries)]
        report(title, "dock, saved", saved)
        for chain in filter(lambda name: hasattr(job, name), ("exact_chain", "buffer_chain")):
            runs = [in_processing(getattr(job(layers, run), chain)) for run in range(RUNS)]
            report(title, f"Processing, {chain.replace('_', ' ')}", runs)
    report("every parcel", "dock, saved", [in_dock(dock.session, "All", {"subject": {}}) for _ in range(2)])
    dock.shut_down()
    dock.session.connection.local.stop()


if __name__ == "__main__":
    qInstallMessageHandler(lambda *_: None)  # Qt's remarks on having no screen would break up the table.
    with tempfile.TemporaryDirectory() as temporary:
        application = QgsApplication([], True, temporary)
        application.initQgis()
        sys.path.append(f"{application.pkgDataPath()}/python/plugins")
        application.processingRegistry().addProvider(native := QgsNativeAlgorithms())
        main(Path(temporary))
        application.exitQgis()
