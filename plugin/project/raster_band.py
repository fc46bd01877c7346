"""One band of a raster layer, readable by window from any thread."""

from __future__ import annotations

from pathlib import Path

import numpy as np
from osgeo import gdal
from qgis.core import Qgis, QgsMapLayer, QgsRasterLayer, QgsRectangle

from ..common.messages import UserError, tr
from .snapshot import file_stamps


def holds_values(layer: QgsMapLayer | None) -> bool:
    """A photograph or a web map holds only colours."""
    if not (isinstance(layer, QgsRasterLayer) and layer.isValid() and layer.providerType() == "gdal"):
        return False
    meanings = [layer.dataProvider().colorInterpretation(band + 1) for band in range(layer.bandCount())]
    return Qgis.RasterColorInterpretation.RedBand not in meanings


class RasterBand:
    """Make it on the main thread. It sees the layer's own CRS and no-data values, which the user may have set."""

    def __init__(self, layer: QgsRasterLayer, band: int, name: str) -> None:
        self.id: str = layer.id()
        self.name = name
        self.crs = layer.crs()
        self.extent = extent = layer.extent()
        self.size: tuple[int, int] = (layer.width(), layer.height())
        self.cell: tuple[float, float] = (extent.width() / self.size[0], extent.height() / self.size[1])
        self._band = band
        self._provider = layer.dataProvider().clone()
        self._provider.enableProviderResampling(False)
        self.unit = _unit(layer.source(), band)
        provider, state = layer.dataProvider(), file_stamps(Path(layer.source()))
        no_data = (
            provider.useSourceNoDataValue(band),
            *((one.min(), one.max()) for one in provider.userNoDataValues(band)),
        )
        # Equal only while the cells are unchanged. None where that cannot be known.
        self.fingerprint = state and (layer.source(), band, no_data, state)

    def place(self, x: float, y: float) -> tuple[float, float]:
        """The column and the row."""
        return (x - self.extent.xMinimum()) / self.cell[0], (self.extent.yMaximum() - y) / self.cell[1]

    def cells(self, left: int, top: int, right: int, bottom: int) -> bytes:
        """Little-endian float32, row by row, with NaN where there is no data."""
        (wide, high), west, north = self.cell, self.extent.xMinimum(), self.extent.yMaximum()
        box = QgsRectangle(west + left * wide, north - bottom * high, west + right * wide, north - top * high)
        block = self._provider.block(self._band, box, right - left, bottom - top)
        if not (block.isValid() and block.convert(Qgis.DataType.Float64)):
            raise UserError(tr("QGIS cannot read the raster '{name}': repair its source.").format(name=self.name))
        values = np.frombuffer(block.data().data(), np.float64).copy()
        if block.hasNoDataValue():
            values[np.isclose(values, block.noDataValue(), rtol=1e-7, atol=0)] = np.nan
        elif block.hasNoData():
            values[[block.isNoData(at) for at in range(len(values))]] = np.nan
        return values.astype("<f4").tobytes()


def band_names(layer: QgsRasterLayer) -> dict[int, str]:
    count = layer.bandCount()
    return {band: layer.name() + f" band {band}" * (count > 1) for band in range(1, count + 1)}


def _unit(source: str, band: int) -> str | None:
    """QGIS does not pass on a band's unit. GDAL takes it from the band, or from the CRS's heights."""
    dataset = gdal.Open(source)
    return (dataset and dataset.GetRasterBand(band).GetUnitType()) or None
