"""The picture that the model is given: the user's own layers, drawn off-screen into the scene's window."""

from __future__ import annotations

from collections.abc import Collection
from typing import NamedTuple

from qgis.core import (
    Qgis,
    QgsAnnotationLayer,
    QgsCoordinateReferenceSystem,
    QgsCoordinateTransform,
    QgsExpressionContext,
    QgsExpressionContextUtils,
    QgsMapLayer,
    QgsMapRendererParallelJob,
    QgsMapSettings,
    QgsPointXY,
    QgsProject,
    QgsRectangle,
)
from qgis.PyQt.QtCore import QBuffer, QIODevice, QSize

from ..backend.replies import Scene
from ..common.flow import in_background, signalled
from ..project.crs import with_shifts

WORDLESS_ANNOTATIONS = ("marker", "linestring", "polygon")

# Each job with its layers, of which some are copies that nothing else holds.
_unfinished: dict[QgsMapRendererParallelJob, list[QgsMapLayer]] = {}


class Picture(NamedTuple):
    """`corners` are where it lies, in the parcels' CRS: north-west, north-east, south-east and south-west."""

    png: bytes
    corners: list[QgsPointXY]


async def render_scene(
    project: QgsProject,
    scene: Scene,
    parcel_crs: QgsCoordinateReferenceSystem,
    withheld: Collection[str],
    labels: bool,
) -> Picture:
    """The visible layers and the annotations, north-up, whatever the canvas's own extent and rotation."""
    frame = QgsCoordinateReferenceSystem.fromWkt(scene.crs)
    sources = [parcel_crs, *(layer.crs() for layer in project.layerTreeRoot().checkedLayers())]
    context = await in_background(with_shifts, project.transformContext(), sources, frame)
    layers = [layer if labels else _without_text(layer) for layer in _visible(project) if layer.id() not in withheld]
    settings = QgsMapSettings()
    settings.setLayers(layers)
    settings.setDestinationCrs(frame)
    settings.setTransformContext(context)
    settings.setEllipsoid(project.ellipsoid())
    settings.setOutputSize(QSize(scene.size, scene.size))
    settings.setOutputDpi(96)
    # Placed from the parcels' side, the picture fits the model's geometry even if QGIS shifts datums differently.
    centre = QgsCoordinateTransform(parcel_crs, frame, context).transform(*scene.centre)
    side = QgsRectangle(*scene.bounds).width()
    settings.setExtent(QgsRectangle.fromCenterAndSize(centre, side, side))
    settings.setBackgroundColor(project.backgroundColor())
    settings.setFlag(Qgis.MapSettingsFlag.DrawSelection, False)
    settings.setFlag(Qgis.MapSettingsFlag.DrawLabeling, labels)
    scopes = QgsExpressionContextUtils
    settings.setExpressionContext(
        QgsExpressionContext([scopes.globalScope(), scopes.projectScope(project), scopes.mapSettingsScope(settings)])
    )

    to_parcels = QgsCoordinateTransform(frame, parcel_crs, context)
    corners = [to_parcels.transform(QgsPointXY(corner)) for corner in settings.visiblePolygon()]
    return Picture(await _png(settings, layers), corners[:4])


def _visible(project: QgsProject) -> list[QgsMapLayer]:
    """From the top down. The main annotation layer is in no legend, and lies over all others."""
    tree = project.layerTreeRoot()
    checked = set(tree.checkedLayers())
    return [project.mainAnnotationLayer(), *(layer for layer in tree.layerOrder() if layer in checked)]


def _without_text(layer: QgsMapLayer) -> QgsMapLayer:
    if not isinstance(layer, QgsAnnotationLayer):
        return layer
    copy = layer.clone()
    for key, item in copy.items().items():
        if item.type() not in WORDLESS_ANNOTATIONS:
            copy.removeItem(key)
    return copy


async def _png(settings: QgsMapSettings, layers: list[QgsMapLayer]) -> bytes:
    job = QgsMapRendererParallelJob(settings)
    # Deleting a job that still runs would block until a slow basemap lets go.
    for ended in [other for other in _unfinished if not other.isActive()]:
        del _unfinished[ended]
    _unfinished[job] = layers
    job.start()
    try:
        await signalled(job.finished)
    finally:
        job.cancelWithoutBlocking()
    buffer = QBuffer()
    buffer.open(QIODevice.OpenModeFlag.WriteOnly)
    job.renderedImage().save(buffer, "PNG")
    return bytes(buffer.data())
