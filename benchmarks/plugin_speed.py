"""The dock on 100,000 parcels, beside the same jobs as chains of Processing algorithms. `make bench` runs it.

Cold is a job's first run, on a running backend, with nothing of the layers read yet. Warm is the median of later runs,
each with another site or another threshold. The pause is the longest for which the main thread's event loop stood.
An argument gives another number of parcels.
"""

import random
import sys

from benchmarks.in_qgis import forget, geopackage, in_dock, in_processing, open_dock, process, report, run_in_qgis
from osgeo import ogr
from qgis.core import QgsProcessingFeatureSourceDefinition, QgsProject, QgsVectorLayer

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


def write_county(path):
    """Lots of 300 to 700 m², each with an id, a use and an owner; 40 flood zones; 30 schools."""
    chance, write = random.Random(0), geopackage(path)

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


def main(folder):
    project, path = QgsProject.instance(), folder / "county.gpkg"
    write_county(path)
    names = ("parcels", "flood", "schools")
    layers = {name: project.addMapLayer(QgsVectorLayer(f"{path}|layername={name}", name)) for name in names}
    dock = open_dock(layers["parcels"], folder)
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
    run_in_qgis(main)
