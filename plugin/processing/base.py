"""What GeoVec's algorithms share: the parcel layer, the backend, and a way to wait for it."""

from __future__ import annotations

from collections.abc import Coroutine, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

from qgis.core import (
    QgsProcessing,
    QgsProcessingAlgorithm,
    QgsProcessingContext,
    QgsProcessingException,
    QgsProcessingParameterVectorLayer,
    QgsVectorLayer,
)
from qgis.PyQt.QtCore import QEventLoop

from ..backend.connection import Connection
from ..common.flow import Flow
from ..common.messages import UserError, explain, tr

T = TypeVar("T")
Parameters = dict[str, Any]


class Algorithm(QgsProcessingAlgorithm):
    """`prepareAlgorithm` runs on the main thread, so that is where an algorithm takes its layers."""

    def __init__(self, connection: Connection) -> None:
        super().__init__()
        self.connection = connection

    def createInstance(self) -> Algorithm:
        return type(self)(self.connection)

    def parcels_parameter(self) -> QgsProcessingParameterVectorLayer:
        polygons = QgsProcessing.SourceType.TypeVectorPolygon
        return QgsProcessingParameterVectorLayer("PARCELS", tr("Parcel layer"), [polygons])

    def parcels(self, parameters: Parameters, context: QgsProcessingContext) -> QgsVectorLayer:
        layer = self.parameterAsVectorLayer(parameters, "PARCELS", context)
        if layer is None:
            raise QgsProcessingException(self.invalidSourceError(parameters, "PARCELS"))
        return layer


@contextmanager
def stopping_with_reason() -> Iterator[None]:
    try:
        yield
    except UserError as error:
        raise QgsProcessingException(str(error)) from error


def wait_for(coroutine: Coroutine[Any, None, T]) -> T:
    """Processing gives an algorithm a thread with no event loop, so it runs one of its own."""
    loop, flow = QEventLoop(), Flow(coroutine)
    flow.finished.connect(loop.quit)
    loop.exec()
    if error := flow.outcome.exception():
        raise QgsProcessingException(explain(error))
    return flow.outcome.result()
