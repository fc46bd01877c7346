"""Slopes and walks on the sample, against GDAL's and QGIS's own tools."""

import numpy as np
import pytest
from osgeo import gdal
from qgis.analysis import (
    QgsGraphAnalyzer,
    QgsGraphBuilder,
    QgsNetworkDistanceStrategy,
    QgsVectorLayerDirector,
    QgsZonalStatistics,
)
from qgis.core import Qgis, QgsGeometry, QgsPointXY, QgsRasterLayer, QgsRasterRange

SLOPE = {"kind": "raster", "surface": {"raster": "elevation", "unit": "m", "slope": True}}
HEIGHT = {"kind": "raster", "surface": {"raster": "elevation", "unit": "m"}}


def values(subject, measure):
    return {"subject": subject, "output": {"kind": "values", "measures": [measure]}}


def by_id(answer):
    return {row[0]: row[-1] for row in answer.table.rows}


def zonal_mean(raster, geometry):
    mean = getattr(Qgis, "ZonalStatistic", None) or QgsZonalStatistics.Statistic
    cell = raster.rasterUnitsPerPixelX()
    return QgsZonalStatistics.calculateStatistics(raster.dataProvider(), geometry, cell, cell, 1, mean.Mean).popitem()[
        1
    ]


def test_slope_agrees_with_gdaldem_and_zonal_statistics(project, sample, dock, ask, tmp_path):
    (terrain,) = project.mapLayersByName("elevation")
    gdal.DEMProcessing(str(tmp_path / "slope.tif"), terrain.source(), "slope", slopeFormat="percent")
    # QGIS takes whole cells by their centres. On a grid eight times as fine, that comes to weighting by cover.
    gdal.Translate(str(tmp_path / "fine.tif"), str(tmp_path / "slope.tif"), xRes=0.5, yRes=0.5)
    slope, ours = QgsRasterLayer(str(tmp_path / "fine.tif")), by_id(ask(dock, values({}, SLOPE)))
    theirs = {
        lot.id(): zonal_mean(slope, lot.geometry()) for lot in sample["parcels"].getFeatures() if lot.id() % 5 == 0
    }
    assert max(theirs.values()) > 12
    assert {lot: ours[lot] for lot in theirs} == pytest.approx(theirs, abs=0.06)


def test_only_the_window_goes_and_the_users_no_data_counts(project, sample, dock, ask, select, queries, sent, tmp_path):
    (terrain,) = project.mapLayersByName("elevation")
    gdal.Translate(str(tmp_path / "fine.tif"), terrain.source(), xRes=0.5, yRes=0.5)
    expected = zonal_mean(
        fine := QgsRasterLayer(str(tmp_path / "fine.tif"), "elevation"), sample["parcels"].getGeometry(352)
    )
    project.removeMapLayer(terrain)
    project.addMapLayer(fine)
    select(dock, sample["parcels"], 352)
    assert ask(dock, values(queries.letters("A"), HEIGHT)).value == pytest.approx(expected, abs=0.01)
    assert sum(len(body) for method, _, body in sent if method == "PUT") < fine.width() * fine.height() * 4 / 4
    fine.dataProvider().setUserNoDataValue(1, [QgsRasterRange(0, 100)])
    assert ask(dock, values(queries.letters("A"), HEIGHT)).value is None


def test_walks_agree_with_network_analysis(sample, dock, ask, add_layer):
    roads, crs = sample["roads"], sample["roads"].crs()
    network = QgsGeometry.unaryUnion([road.geometry() for road in roads.getFeatures()])
    homes = [lot.geometry().pointOnSurface() for lot in sample["parcels"].getFeatures() if lot.id() % 40 == 0]
    add_layer("homes", [(home.asWkt(),) for home in homes], "Point", crs=crs.authid())
    stops = [stop.geometry() for stop in sample["bus_stops"].getFeatures()]

    director = QgsVectorLayerDirector(roads, -1, "", "", "", QgsVectorLayerDirector.Direction.DirectionBoth)
    director.addStrategy(QgsNetworkDistanceStrategy())
    builder = QgsGraphBuilder(crs, True, 0.01)
    tied = director.makeGraph(builder, [QgsPointXY(one.asPoint()) for one in (*stops, *homes)])
    graph, legs = builder.graph(), np.array([one.distance(network) for one in (*stops, *homes)])
    vertices = [graph.findVertex(point) for point in tied]
    costs = np.array([QgsGraphAnalyzer.dijkstra(graph, stop, 0)[1] for stop in vertices[: len(stops)]])
    theirs = (costs[:, vertices[len(stops) :]] + legs[: len(stops), None]).min(axis=0) + legs[len(stops) :]

    walk = {"kind": "walk", "to": {"layer": "bus_stops"}, "streets": {"layer": "roads"}}
    ours = by_id(ask(dock, values({"layer": "homes"}, walk)))
    assert [ours[f"homes:{at + 1}"] for at in range(len(homes))] == pytest.approx(theirs.tolist(), abs=0.1)
