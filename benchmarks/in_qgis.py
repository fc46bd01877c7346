"""What the benchmarks that run in QGIS share: the dock, Processing, and the timing of each."""

import itertools
import os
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
from qgis.core import QgsApplication, QgsProject, QgsVectorLayer
from qgis.gui import QgsMapCanvas
from qgis.PyQt.QtCore import QEventLoop, QTimer, qInstallMessageHandler


def process(algorithm, layer, output="OUTPUT", **parameters):
    import processing

    return processing.run(f"native:{algorithm}", {"INPUT": layer, output: "memory:", **parameters})[output]


def geopackage(path):
    """Gives a function that writes a layer to it."""
    gdal.UseExceptions()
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

    return write


def open_dock(parcels, folder):
    canvas = QgsMapCanvas()
    canvas.setDestinationCrs(parcels.crs())
    canvas.setExtent(parcels.extent())
    canvas.show()
    dock = Dock(QgsProject.instance(), canvas, Connection(Installation(folder)))
    dock.show()
    process(
        "centroids", QgsVectorLayer("Point?crs=EPSG:4326", "", "memory")
    )  # Processing's own start-up is no part of a job.

    return dock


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


def run_in_qgis(main):
    qInstallMessageHandler(lambda *_: None)  # Qt's remarks on having no screen would break up the table.
    with tempfile.TemporaryDirectory() as temporary:
        application = QgsApplication([], True, temporary)
        application.initQgis()
        sys.path.append(f"{application.pkgDataPath()}/python/plugins")
        native = QgsNativeAlgorithms()  # Python must hold it for as long as QGIS does.
        application.processingRegistry().addProvider(native)
        main(Path(temporary))
        application.exitQgis()
