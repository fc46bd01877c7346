"""Run by grounding.py in QGIS's Python: renders views of a parcel file in QGIS's own styles, with what each shows."""

import json
import random
import sys
from pathlib import Path

from qgis import core
from qgis.PyQt.QtCore import QSize
from qgis.PyQt.QtGui import QColor

# Colours as SVG names them, and not the shades that training draws.
COLOURS = {
    "red": ["red", "crimson", "firebrick"],
    "orange": ["orange", "darkorange"],
    "yellow": ["yellow", "gold"],
    "green": ["green", "limegreen", "lightgreen"],
    "blue": ["blue", "royalblue", "lightskyblue"],
    "purple": ["purple", "mediumpurple"],
    "pink": ["pink", "hotpink"],
    "brown": ["saddlebrown", "sienna"],
}
PLAIN_FILLS = ["wheat", "antiquewhite", "lightgrey", "white", "transparent"]
SHAPES = ["circle", "circle", "circle", "star", "square", "triangle", "diamond", "cross_fill"]
MOST_IN_VIEW = 16


def view(parcels, rng):
    """A square that meets 4 to 16 parcels."""
    while True:
        centre = parcels.getFeature(rng.choice(parcels.allFeatureIds())).geometry().pointOnSurface().asPoint()
        side = rng.uniform(40, 300)
        extent = core.QgsRectangle.fromCenterAndSize(centre, side, side)
        request = core.QgsFeatureRequest(extent).setFlags(core.Qgis.FeatureRequestFlag.ExactIntersect)
        if 4 <= len(features := list(parcels.getFeatures(request))) <= MOST_IN_VIEW:
            return extent, features


def spot(extent, features, rng):
    """A parcel, drawn evenly from those in view, and a place in it that is clear of every boundary."""
    inner, margin = extent.buffered(-extent.width() / 50), extent.width() / 200
    while True:
        feature = rng.choice(features)
        box = feature.geometry().boundingBox().intersect(inner)
        for _ in range(0 if box.isEmpty() else 20):
            place = core.QgsPointXY(
                rng.uniform(box.xMinimum(), box.xMaximum()), rng.uniform(box.yMinimum(), box.yMaximum())
            )
            disc = core.QgsGeometry.fromPointXY(place).buffer(margin, 4)
            if feature.geometry().contains(disc) and sum(f.geometry().intersects(disc) for f in features) == 1:
                return feature.id(), place


def style_parcels(parcels, picked, colour, rng):
    plain, shade = (QColor(name).name(QColor.NameFormat.HexArgb) for name in (rng.choice(PLAIN_FILLS), colour))
    categories = [
        core.QgsRendererCategory(value, core.QgsFillSymbol.createSimple({"color": fill}), "")
        for value, fill in ((1, shade), (0, plain))
    ]
    parcels.setRenderer(core.QgsCategorizedSymbolRenderer(f"if($id = {picked}, 1, 0)", categories))
    labels = core.QgsPalLayerSettings()
    labels.fieldName, labels.isExpression = "$id", True
    parcels.setLabeling(core.QgsVectorLayerSimpleLabeling(labels))
    parcels.setLabelsEnabled(rng.random() < 0.5)


def marker_layer(crs, place, colour, rng):
    layer = core.QgsVectorLayer(f"Point?crs={crs.authid()}", "marker", "memory")
    feature = core.QgsFeature()
    feature.setGeometry(core.QgsGeometry.fromPointXY(place))
    layer.dataProvider().addFeature(feature)
    look = {"name": rng.choice(SHAPES), "color": colour, "size": str(rng.choice([2, 2, 3, 4, 5]))}
    layer.renderer().setSymbol(core.QgsMarkerSymbol.createSimple(look))
    return layer


def render(layers, extent, path):
    settings = core.QgsMapSettings()
    settings.setLayers(layers)
    settings.setDestinationCrs(layers[-1].crs())
    settings.setOutputSize(QSize(512, 512))
    settings.setOutputDpi(96)
    settings.setExtent(extent)
    job = core.QgsMapRendererSequentialJob(settings)
    job.start()
    job.waitForFinished()
    job.renderedImage().save(str(path))


def main(source, folder, count):
    rng = random.Random(0)
    parcels, roads = (core.QgsVectorLayer(f"{source}|layername={name}", name) for name in ("parcels", "roads"))
    roads.renderer().setSymbol(core.QgsLineSymbol.createSimple({"color": "dimgray", "width": "0.5"}))
    for number in range(count):
        extent, features = view(parcels, rng)
        (marked, place), (picked, _) = spot(extent, features, rng), spot(extent, features, rng)
        marker, fill = rng.sample(list(COLOURS), 2)
        style_parcels(parcels, picked, rng.choice(COLOURS[fill]), rng)
        path = folder / f"{number}.png"
        render([marker_layer(parcels.crs(), place, rng.choice(COLOURS[marker]), rng), roads, parcels], extent, path)
        bounds = extent.xMinimum(), extent.yMinimum(), extent.xMaximum(), extent.yMaximum()
        truth = {"marker": marker, "marked": marked, "fill": fill, "picked": picked}
        print(json.dumps({"path": str(path), "extent": bounds, **truth}))


if __name__ == "__main__":
    application = core.QgsApplication([], False)
    application.initQgis()
    main(sys.argv[1], Path(sys.argv[2]), int(sys.argv[3]))
