"""Sending the part of a raster that lies under the features of a question."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import islice

from qgis.core import QgsCoordinateTransform, QgsCoordinateTransformContext, QgsCsException

from ..backend.client import Client
from ..common.flow import in_background
from ..common.messages import UserError, tr
from ..project.cache import RecentCache
from ..project.crs import wkt
from ..project.raster_band import RasterBand
from ..rules.privacy import Json
from ..rules.rasters import MAX_TILES, TOO_MANY_TILES, tiles
from .extent import Box
from .upload import missing, upload

TILES_AT_ONCE = 16

_digests: RecentCache[list[str]] = RecentCache(32)


async def upload_raster(
    client: Client, raster: RasterBand, boxes: Sequence[Box], context: QgsCoordinateTransformContext
) -> Json:
    if not raster.crs.isValid():
        raise UserError(tr("The raster '{name}' has no CRS: set it under Layer Properties.").format(name=raster.name))
    try:
        placed = [QgsCoordinateTransform(crs, raster.crs, context).transformBoundingBox(box) for box, crs in boxes]
    except QgsCsException as error:
        message = tr("The raster '{name}' is far from the parcels: check its CRS.")
        raise UserError(message.format(name=raster.name)) from error
    corners = [(box.xMinimum(), box.yMinimum()) for box in placed] + [
        (box.xMaximum(), box.yMaximum()) for box in placed
    ]
    columns, rows = zip(*(raster.place(*corner) for corner in corners))
    windows = list(islice(tiles(columns, rows, raster.size), MAX_TILES + 1))
    if len(windows) > MAX_TILES:
        raise UserError(TOO_MANY_TILES.format(name=raster.name))

    def read(first: int) -> list[bytes]:
        return [raster.cells(*window) for window in windows[first : first + TILES_AT_ONCE]]

    key = raster.fingerprint and (raster.fingerprint, *windows)
    digests = _digests.get(key)
    if digests is None or await missing(client, digests):
        digests = []
        for first in range(0, len(windows), TILES_AT_ONCE):
            digests += await upload(client, await in_background(read, first))
        _digests.put(key, digests)
    return {
        "name": raster.name,
        "crs": wkt(raster.crs),
        "transform": [raster.cell[0], 0, raster.extent.xMinimum(), 0, -raster.cell[1], raster.extent.yMaximum()],
        "size": raster.size,
        "tiles": [(*window[:2], digest) for window, digest in zip(windows, digests)],
    }
