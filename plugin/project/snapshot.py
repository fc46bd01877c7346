"""A layer as it is at one moment, readable from any thread, even after the layer is removed."""

from __future__ import annotations

import codecs
import glob
import math
from collections.abc import Hashable, Iterable, Iterator
from concurrent.futures import CancelledError
from pathlib import Path
from typing import Any

from qgis.core import (
    Qgis,
    QgsCoordinateTransform,
    QgsFeature,
    QgsFeatureRequest,
    QgsFeedback,
    QgsField,
    QgsFields,
    QgsGeometry,
    QgsProviderRegistry,
    QgsVariantUtils,
    QgsVectorLayer,
    QgsVectorLayerFeatureSource,
)
from qgis.PyQt.QtCore import QDate, QDateTime, Qt, QTime

from ..common.messages import UserError, tr
from ..rules.numbers import as_text
from .crs import WGS84, ProjectShift


class Snapshot:
    """Make it on the main thread. It sees the layer's filter, unsaved edits, joins and virtual fields."""

    def __init__(self, layer: QgsVectorLayer, name: str | None = None) -> None:
        self.id: str = layer.id()
        self.name: str = name or layer.name()
        self.crs = layer.crs() if layer.isSpatial() else layer.dataProvider().crs()  # As for geometry collections.
        self.shift: ProjectShift | None = None  # What its shapes go through on their way to the backend.
        self.geometry_type = layer.geometryType()
        self.is_table: bool = self.geometry_type == Qgis.GeometryType.Null
        self.fields = layer.fields()
        self.extent = layer.extent()
        # A provider's own row number says nothing about a feature, unless a relation goes by it.
        relations = layer.project().relationManager().referencedRelations(layer) if layer.project() else []
        keys = {name for relation in relations for name in relation.fieldPairs().values()}
        self.field_names: list[str] = [name for name in self.fields.names() if name != "fid" or name in keys]
        self._source = QgsVectorLayerFeatureSource(layer)
        self._to_degrees = QgsCoordinateTransform(self.crs, WGS84, layer.transformContext())
        path = _file(layer)
        self._state = _file_state(layer, path) if path else None
        # An unfiltered file knows its size. Any other layer might count its rows here, on the main thread.
        known = layer.featureCount() if self._state and not layer.subsetString() else 0
        self.count: int | None = known if known > 0 else None
        self._can_seek = not (path and _is_marked_geojson(layer, path))

    def features(
        self,
        fields: Iterable[str],
        request: QgsFeatureRequest | None = None,
        geometry: bool = True,
        feedback: QgsFeedback | None = None,
    ) -> Iterator[QgsFeature]:
        request = QgsFeatureRequest(request or QgsFeatureRequest())
        if not geometry:
            request.setFlags(QgsFeatureRequest.Flag.NoGeometry)
        request.setSubsetOfAttributes(list(fields), self.fields)
        for feature in self._source.getFeatures(request):
            if feedback is not None and feedback.isCanceled():
                raise CancelledError
            yield feature

    def by_id(self, ids: Iterable[int], fields: Iterable[str] = (), geometry: bool = True) -> dict[int, QgsFeature]:
        wanted = set(ids)
        request = QgsFeatureRequest().setFilterFids(list(wanted)) if self._can_seek else None
        return {feature.id(): feature for feature in self.features(fields, request, geometry) if feature.id() in wanted}

    def fingerprint(self, fields: Iterable[str]) -> Hashable | None:
        """Equal only while the geometry and these fields are unchanged. None where that cannot be known."""
        names = tuple(fields)
        stored = QgsFields.FieldOrigin.OriginProvider
        if self._state is None or any(self.fields.fieldOrigin(self.fields.indexOf(name)) != stored for name in names):
            return None
        return self._state, names

    def in_degrees(self, geometry: QgsGeometry) -> QgsGeometry:
        placed = QgsGeometry(geometry)
        placed.transform(self._to_degrees)
        return placed

    def label(self, field: str) -> str:
        """The name by which the user knows a field: its alias, unless another field goes by that."""
        alias = self.fields.field(field).displayName()
        taken = [other for other in self.fields if alias in (other.name(), other.displayName())]
        return alias if len(taken) == 1 else field

    def require_crs(self) -> None:
        if not (self.crs.isValid() or self.is_table):
            message = tr("The layer '{name}' has no CRS: set it under Layer Properties > Source.")
            raise UserError(message.format(name=self.name))


def code_labels(field: QgsField) -> dict[str, str]:
    """From the field's value map, which is also where QGIS puts a geodatabase's coded domain."""
    setup = field.editorWidgetSetup()
    listed = (setup.config().get("map") or []) if setup.type() == "ValueMap" else []
    entries = listed if isinstance(listed, list) else [listed]
    return {as_text(plain(code)): str(label) for entry in entries for label, code in entry.items()}


def _file(layer: QgsVectorLayer) -> Path | None:
    if layer.providerType() != "ogr":
        return None
    path = Path(QgsProviderRegistry.instance().decodeUri("ogr", layer.source()).get("path", ""))
    return path if path.is_file() else None


def _is_marked_geojson(layer: QgsVectorLayer, path: Path) -> bool:
    """GDAL can crash QGIS when it fetches by id from GeoJSON that starts with a byte order mark."""
    if layer.storageType() != "GeoJSON":
        return False
    with path.open("rb") as file:
        return file.read(3) == codecs.BOM_UTF8


def _file_state(layer: QgsVectorLayer, path: Path) -> Hashable | None:
    """Only a saved file can vouch for itself: a database or a memory layer changes without a signal."""
    stamps = None if layer.isEditable() else file_stamps(path)
    return stamps and (layer.source(), layer.subsetString(), layer.dataProvider().encoding(), stamps)


def file_stamps(path: Path) -> tuple[Hashable, ...] | None:
    if not path.is_file() or path.suffix.lower() == ".vrt":
        return None
    # Sidecars count, as .dbf and .gpkg-wal hold data. SQLite touches -shm and an empty -wal when it merely reads.
    files = sorted(file for file in path.parent.glob(f"{glob.escape(path.stem)}.*") if not file.name.endswith("-shm"))
    stats = [(file.name, file.stat()) for file in files]
    return tuple((name, stat.st_mtime_ns, stat.st_size) for name, stat in stats if stat.st_size)


def plain(value: Any) -> Any:
    """An attribute as None, a number or text."""
    if isinstance(value, (str, int)):
        return value
    if isinstance(value, float):
        return value if math.isfinite(value) else None  # JSON has no NaN or infinity.
    if value is None or QgsVariantUtils.isNull(value):
        return None
    if isinstance(value, (QDate, QDateTime, QTime)):
        return value.toString(Qt.DateFormat.ISODate)
    return str(value)
