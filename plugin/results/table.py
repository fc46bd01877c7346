"""An answer as a table: its features and measures, joined here with source columns and related records."""

from __future__ import annotations

import csv
import io
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from qgis.core import (
    Qgis,
    QgsApplication,
    QgsCoordinateReferenceSystem,
    QgsCoordinateTransform,
    QgsFeature,
    QgsFields,
    QgsGeometry,
    QgsMemoryProviderUtils,
    QgsProject,
    QgsRectangle,
    QgsVectorLayer,
    QgsWkbTypes,
)

from ..backend.replies import Answer
from ..project.features import FeatureRef, by_layer
from ..project.layers import ProjectLayers, feature_name
from ..project.snapshot import Snapshot, plain
from ..rules.formulas import escape_formulas
from ..rules.numbers import as_text


class Row(NamedTuple):
    feature: FeatureRef | None
    values: list[Any]


@dataclass
class Table:
    """Geometries are in the parcel layer's CRS.

    A street or a parcel of several features has one row. Its geometry is that of them all, and `parts` lists them.
    """

    columns: list[str]
    rows: list[Row]
    geometries: dict[FeatureRef, QgsGeometry]
    crs: QgsCoordinateReferenceSystem
    parts: dict[FeatureRef, list[FeatureRef]] = field(default_factory=dict)

    def whole_features(self, rows: Sequence[Row]) -> list[FeatureRef]:
        refs = [row.feature for row in rows if row.feature]
        return list(dict.fromkeys(part for ref in refs for part in self.parts.get(ref, [ref])))

    def sorted_rows(self, column: int, descending: bool) -> list[Row]:
        """Numbers, then text, then blanks. Sorting them apart is quicker, and a sort holds up every thread."""
        numbers = [row for row in self.rows if isinstance(row.values[column], (int, float))]
        texts = [row for row in self.rows if isinstance(row.values[column], str)]
        numbers.sort(key=lambda row: row.values[column], reverse=descending)
        texts.sort(key=lambda row: row.values[column].casefold(), reverse=descending)
        return numbers + texts + [row for row in self.rows if not isinstance(row.values[column], (int, float, str))]

    def extent(self, rows: Sequence[Row]) -> QgsRectangle | None:
        boxes = [self.geometries[row.feature].boundingBox() for row in rows if row.feature in self.geometries]
        for box in boxes[1:]:
            boxes[0].combineExtentWith(box)
        return boxes[0] if boxes else None

    def as_csv(self, rows: Sequence[Row], delimiter: str = ",") -> str:
        stream = io.StringIO()
        lines = [self.columns, *(row.values for row in rows)]
        csv.writer(stream, delimiter=delimiter).writerows([escape_formulas(value) for value in line] for line in lines)
        return stream.getvalue()

    def as_layer(self, name: str) -> QgsVectorLayer:
        """A memory layer that belongs to the main thread, wherever it is made."""
        layer = QgsMemoryProviderUtils.createMemoryLayer(name, self.fields(), self.wkb_type(), self.crs)
        layer.dataProvider().addFeatures(self.features())
        layer.moveToThread(QgsApplication.instance().thread())
        return layer

    def fields(self) -> QgsFields:
        # QgsField's constructor takes one enum in QGIS 3.34 and another in QGIS 4; a memory layer's URI is the same.
        templates = QgsVectorLayer(
            "None?field=whole:long&field=real:double&field=text:string(0)", "", "memory"
        ).fields()
        fields = QgsFields()
        for index, name in enumerate(self.columns):
            kinds = {type(row.values[index]) for row in self.rows} - {type(None)}
            template = templates.field(
                "whole" if kinds == {int} else "real" if kinds and kinds <= {int, float} else "text"
            )
            template.setName(name)
            fields.append(template)
        return fields

    def wkb_type(self) -> Qgis.WkbType:
        first = next(iter(self.geometries.values()), None)
        if first is None:
            return Qgis.WkbType.NoGeometry if self.rows else Qgis.WkbType.MultiPolygon
        return QgsWkbTypes.multiType(first.wkbType())

    def features(self) -> list[QgsFeature]:
        fields, features = self.fields(), []
        for row in self.rows:
            feature = QgsFeature(fields)
            feature.setAttributes(row.values)
            if row.feature in self.geometries:
                geometry = QgsGeometry(self.geometries[row.feature])
                geometry.convertToMultiType()
                feature.setGeometry(geometry)
            features.append(feature)
        return features


class RelatedRecords:
    """Some fields of the records, such as owners, that a project relation ties to each parcel."""

    def __init__(self, project: QgsProject, relation_id: str, fields: list[str]) -> None:
        relation = project.relationManager().relation(relation_id)
        self.layer = Snapshot(relation.referencingLayer())
        self.fields = [name for name in fields if name in self.layer.fields.names()]
        self.keys: dict[str, str] = relation.fieldPairs()  # The record's field: the parcel's.

    def by_parcel(self) -> dict[tuple[str, ...], list[list[Any]]]:
        records = defaultdict(list)
        for record in self.layer.features([*self.keys, *self.fields], geometry=False):
            key = tuple(as_text(plain(record[name])) for name in self.keys)
            if all(key):
                records[key].append([plain(record[name]) for name in self.fields])
        return records


class TableBuilder:
    """Make it on the main thread, and `build` in the background. `columns` are [relation id or "", field] pairs."""

    def __init__(self, project_layers: ProjectLayers, project: QgsProject, columns: Sequence[Sequence[str]]) -> None:
        self._project_layers = project_layers
        self._context = project.transformContext()
        chosen = defaultdict(list)
        for relation, name in columns:
            chosen[relation].append(name)
        others = set(project_layers.parcels.fields.names()) - {project_layers.id_fields[project_layers.parcels.id]}
        self._own = [name for name in chosen.pop("", []) if name in others]
        self._related = [
            RelatedRecords(project, relation, fields)
            for relation, fields in chosen.items()
            if project.relationManager().relation(relation).isValid()
        ]

    def build(self, answer: Answer) -> Table:
        measured, parcels = answer.table, self._project_layers.parcels
        if not measured:
            return Table([], [], {}, parcels.crs)
        if measured.columns[:1] != ["id"]:  # A breakdown, such as a count for each land use.
            return Table(measured.columns, [Row(None, values) for values in measured.rows], {}, parcels.crs)

        refs = [None if key == "point" else self._project_layers.feature(key) for key, *_ in measured.rows]
        feature = self._project_layers.feature
        parts = {feature(ids[0]): list(map(feature, ids)) for ids in answer.parts}
        features = self._read([part for ref in refs if ref for part in parts.get(ref, [ref])])
        columns = [
            self._project_layers.id_fields[next(filter(None, refs), FeatureRef(parcels.id, 0)).layer] or "id",
            *measured.columns[1:],
            *map(parcels.label, self._own),
        ]
        rows = []
        for ref, (key, *values) in zip(refs, measured.rows):
            if ref is None or ref not in features:
                rows.append(Row(None, [key, *values, *[None] * len(self._own)]))
                continue
            name = feature_name(features[ref], self._project_layers.id_fields[ref.layer])
            own = [plain(features[ref][one]) if ref.layer == parcels.id else None for one in self._own]
            rows.append(Row(ref, [name, *values, *own]))
        for related in self._related:
            columns += map(related.layer.label, related.fields)
            rows = self._with_records(rows, related, features)
        geometries = {ref: features[ref].geometry() for ref in refs if ref and ref in features}
        geometries = {ref: geometry for ref, geometry in geometries.items() if not geometry.isNull()}
        for ref in parts.keys() & geometries.keys():
            geometries[ref] = QgsGeometry.collectGeometry(
                [features[one].geometry() for one in parts[ref] if one in features]
            )
        return Table(_distinct(columns), rows, geometries, parcels.crs, parts)

    def _read(self, refs: list[FeatureRef]) -> dict[FeatureRef, QgsFeature]:
        parcels, features = self._project_layers.parcels, {}
        keys = [name for related in self._related for name in related.keys.values()]
        for layer_id, ids in by_layer(refs).items():
            layer = self._project_layers.layers[layer_id]
            fields = [self._project_layers.id_fields[layer_id], *([*self._own, *keys] if layer is parcels else [])]
            to_parcels = QgsCoordinateTransform(layer.crs, parcels.crs, self._context)
            for feature_id, feature in layer.by_id(ids, fields).items():
                if layer.crs != parcels.crs and not layer.is_table:
                    geometry = feature.geometry()
                    geometry.transform(to_parcels)
                    feature.setGeometry(geometry)
                features[FeatureRef(layer_id, feature_id)] = feature
        return features

    def _with_records(self, rows: list[Row], related: RelatedRecords, features: dict[Any, QgsFeature]) -> list[Row]:
        """A row for each record. A parcel with none keeps one row, so that it is not lost from a notice list."""
        records, joined = related.by_parcel(), []
        for ref, values in rows:
            keys = related.keys.values() if ref and ref.layer == self._project_layers.parcels.id else ()
            key = tuple(as_text(plain(features[ref][name])) for name in keys)
            joined += [Row(ref, [*values, *record]) for record in records.get(key, [[None] * len(related.fields)])]
        return joined


def _distinct(names: list[str]) -> list[str]:
    folded = [name.casefold() for name in names]
    repeats = [folded[:index].count(name) for index, name in enumerate(folded)]
    return [f"{name} {repeat + 1}" if repeat else name for name, repeat in zip(names, repeats)]


def available_columns(layer: QgsVectorLayer, project: QgsProject) -> list[tuple[str, list[str]]]:
    """Each column that a table can carry: its title and its [relation id or "", field] pair."""
    columns = [(one.displayName(), ["", one.name()]) for one in layer.fields()]
    for relation in project.relationManager().referencedRelations(layer):
        records = relation.referencingLayer()
        columns += [(f"{records.name()}: {f.displayName()}", [relation.id(), f.name()]) for f in records.fields()]
    return columns
