"""The sample: a made-up town with its records and terrain, styled as a map."""

from __future__ import annotations

from pathlib import Path

from qgis.core import (
    Qgis,
    QgsCoordinateReferenceSystem,
    QgsFillSymbol,
    QgsLineSymbol,
    QgsMarkerSymbol,
    QgsPalLayerSettings,
    QgsProject,
    QgsRasterLayer,
    QgsReferencedRectangle,
    QgsVectorLayer,
    QgsVectorLayerSimpleLabeling,
)
from qgis.gui import QgsMapCanvas
from qgis.PyQt.QtGui import QColor

from .crs import WGS84, with_shifts

SAMPLE = Path(__file__).parents[1] / "sample.gpkg"
SYMBOLS = {
    Qgis.GeometryType.Polygon: QgsFillSymbol,
    Qgis.GeometryType.Line: QgsLineSymbol,
    Qgis.GeometryType.Point: QgsMarkerSymbol,
}
# From the bottom of the map to the top.
STYLES = {
    "blocks": {"color": "#eceae4", "outline_style": "no"},
    "parcels": {"color": "#f5efe0", "outline_color": "#9a917f", "outline_width": "0.2"},
    "open_space": {"color": "132,190,120,110", "outline_style": "no"},
    "water": {"color": "#a9d0ea", "outline_style": "no"},
    "flood_100yr": {"color": "70,140,210,110", "style": "b_diagonal", "outline_color": "70,140,210,130"},
    "buildings": {"color": "#d9cfc0", "outline_style": "no"},
    "zoning": {"style": "no", "outline_color": "#a05cb0", "outline_width": "0.4", "outline_style": "dash"},
    "roads": {"color": "#c9c9c9", "width": "0.4"},
    "bus_stops": {"name": "square", "color": "#3b6ea5", "outline_color": "white", "size": "2.2"},
    "schools": {"name": "triangle", "color": "#2f7d4f", "outline_color": "white", "size": "4"},
    "subway_stations": {"name": "circle", "color": "#d0312d", "outline_color": "white", "size": "3.6"},
}
LABELS = {"roads": "Street", "schools": "SITE_NAME", "subway_stations": "STATION"}
HIDDEN = {"zoning", "elevation"}
TABLES = ("permits", "zoning_rules")


def add_sample(project: QgsProject, canvas: QgsMapCanvas, path: Path = SAMPLE) -> dict[str, QgsVectorLayer]:
    crs = QgsCoordinateReferenceSystem("EPSG:26986")
    project.setTransformContext(with_shifts(project.transformContext(), [crs], WGS84))
    project.setCrs(crs)
    options = QgsVectorLayer.LayerOptions(project.transformContext())
    layers = {name: QgsVectorLayer(f"{path}|layername={name}", name, "ogr", options) for name in [*STYLES, *TABLES]}
    project.viewSettings().setPresetFullExtent(QgsReferencedRectangle(layers["parcels"].extent(), crs))
    for name, layer in layers.items():
        layer.setReadOnly(True)
        if name in STYLES:
            layer.renderer().setSymbol(SYMBOLS[layer.geometryType()].createSimple(STYLES[name]))
        if name in LABELS:
            _label(layer, LABELS[name])
    terrain = QgsRasterLayer(str(path.with_name("elevation.tif")), "elevation")
    for name, layer in {**{name: layers[name] for name in TABLES}, "elevation": terrain, **layers}.items():
        project.addMapLayer(layer, False)
        project.layerTreeRoot().insertLayer(0, layer).setItemVisibilityChecked(name not in HIDDEN)
    canvas.setExtent(layers["parcels"].extent())
    return layers


def _label(layer: QgsVectorLayer, field: str) -> None:
    settings = QgsPalLayerSettings()
    settings.fieldName = field
    style = settings.format()
    style.setSize(8)
    style.setColor(QColor("#555555"))
    style.buffer().setEnabled(True)
    settings.setFormat(style)
    if layer.geometryType() == Qgis.GeometryType.Line:
        settings.placement = Qgis.LabelPlacement.Curved
        settings.lineSettings().setMergeLines(True)
        settings.lineSettings().setPlacementFlags(Qgis.LabelLinePlacementFlag.OnLine)
    else:
        settings.dist = 2
    layer.setLabeling(QgsVectorLayerSimpleLabeling(settings))
    layer.setLabelsEnabled(True)
