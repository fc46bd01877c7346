"""The picture that the model is given: the user's own layers, drawn off-screen into the scene's window."""

from __future__ import annotations

from collections.abc import Collection
from typing import Any

from qgis.core import (
    Qgis,
    QgsCoordinateReferenceSystem,
    QgsCoordinateTransform,
    QgsExpressionContext,
    QgsExpressionContextUtils,
    QgsMapRendererParallelJob,
    QgsMapSettings,
    QgsProject,
    QgsRectangle,
)
from qgis.PyQt.QtCore import QBuffer, QIODevice, QSize

from ..flow import in_background, signalled
from .extent import with_shifts

_unfinished: set[QgsMapRendererParallelJob] = set()


async def render_scene(
    project: QgsProject,
    scene: dict[str, Any],
    parcel_crs: QgsCoordinateReferenceSystem,
    withheld: Collection[str],
    labels: bool,
) -> bytes:
    """A north-up PNG of the visible layers, whatever the canvas's own extent and rotation."""
    frame = QgsCoordinateReferenceSystem.fromWkt(scene["crs"])
    sources = [parcel_crs, *(layer.crs() for layer in project.layerTreeRoot().checkedLayers())]
    context = await in_background(with_shifts, project.transformContext(), sources, frame)
    tree = project.layerTreeRoot()
    visible = set(tree.checkedLayers())
    settings = QgsMapSettings()
    settings.setLayers([layer for layer in tree.layerOrder() if layer in visible and layer.id() not in withheld])
    settings.setDestinationCrs(frame)
    settings.setTransformContext(context)
    settings.setEllipsoid(project.ellipsoid())
    settings.setOutputSize(QSize(scene["size"], scene["size"]))
    settings.setOutputDpi(96)
    # Placed from the parcels' side, the picture fits the model's geometry even if QGIS shifts datums differently.
    centre = QgsCoordinateTransform(parcel_crs, frame, context).transform(*scene["centre"])
    side = QgsRectangle(*scene["bounds"]).width()
    settings.setExtent(QgsRectangle.fromCenterAndSize(centre, side, side))
    settings.setBackgroundColor(project.backgroundColor())
    settings.setFlag(Qgis.MapSettingsFlag.DrawSelection, False)
    settings.setFlag(Qgis.MapSettingsFlag.DrawLabeling, labels)
    scopes = QgsExpressionContextUtils
    settings.setExpressionContext(
        QgsExpressionContext([scopes.globalScope(), scopes.projectScope(project), scopes.mapSettingsScope(settings)])
    )

    job = QgsMapRendererParallelJob(settings)
    # Deleting a job that still runs would block until a slow basemap lets go.
    _unfinished.difference_update([other for other in _unfinished if not other.isActive()])
    _unfinished.add(job)
    job.start()
    try:
        await signalled(job.finished)
    finally:
        job.cancelWithoutBlocking()
    buffer = QBuffer()
    buffer.open(QIODevice.OpenModeFlag.WriteOnly)
    job.renderedImage().save(buffer, "PNG")
    return bytes(buffer.data())
