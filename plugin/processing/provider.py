"""The provider that lists GeoVec's algorithms."""

from qgis.core import QgsProcessingProvider
from qgis.PyQt.QtGui import QIcon

from ..backend.connection import Connection
from .ask import AskQuestion, RunSavedQuestion
from .finetune import FineTune


class Provider(QgsProcessingProvider):
    def __init__(self, connection: Connection, icon: QIcon) -> None:
        super().__init__()
        self._connection = connection
        self._icon = icon

    def id(self) -> str:
        return "geovec"

    def name(self) -> str:
        return "GeoVec"

    def icon(self) -> QIcon:
        return self._icon

    def loadAlgorithms(self) -> None:
        for algorithm in (AskQuestion, RunSavedQuestion, FineTune):
            self.addAlgorithm(algorithm(self._connection))
