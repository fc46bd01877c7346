"""The newest answer's rows, tied to the map."""

from __future__ import annotations

from functools import partial
from typing import Any

from qgis.core import QgsCoordinateTransform
from qgis.gui import QgsMapCanvas
from qgis.PyQt.QtCore import QAbstractTableModel, QModelIndex, Qt
from qgis.PyQt.QtWidgets import QAbstractItemView, QApplication, QMenu, QTableView, QVBoxLayout, QWidget

from ..ask.session import Session
from ..common.flow import Latest, in_background
from ..common.messages import tr
from ..common.saving import save_as
from ..common.widgets import add_action, button, menu_button, row
from ..results.table import Row, Table, available_columns


class TableModel(QAbstractTableModel):
    def __init__(self, table: Table, sorting: Latest, parent: QWidget) -> None:
        super().__init__(parent)
        self.table = table
        self._sorting = sorting

    def rowCount(self, parent: QModelIndex | None = None) -> int:
        return len(self.table.rows)

    def columnCount(self, parent: QModelIndex | None = None) -> int:
        return len(self.table.columns)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int) -> Any:
        shown = role == Qt.ItemDataRole.DisplayRole and orientation == Qt.Orientation.Horizontal
        return self.table.columns[section] if shown else None

    def data(self, index: QModelIndex, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        value = self.table.rows[index.row()].values[index.column()]
        if role == Qt.ItemDataRole.DisplayRole and isinstance(value, bool):
            return tr("yes") if value else tr("no")
        if role == Qt.ItemDataRole.DisplayRole and value is not None:
            return f"{value:,.2f}" if isinstance(value, float) else str(value)
        if role == Qt.ItemDataRole.TextAlignmentRole and isinstance(value, (int, float)):
            return int(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        return None

    def sort(self, column: int, order: Qt.SortOrder = Qt.SortOrder.AscendingOrder) -> None:
        if column >= 0:
            self._sorting.start(self._sort(column, order == Qt.SortOrder.DescendingOrder))

    async def _sort(self, column: int, descending: bool) -> None:
        rows = await in_background(self.table.sorted_rows, column, descending)
        self.beginResetModel()
        self.table.rows = rows
        self.endResetModel()


class ResultsBox(QWidget):
    """Select, Zoom and Copy take the marked rows, or all when none is marked."""

    def __init__(self, session: Session, canvas: QgsMapCanvas) -> None:
        super().__init__()
        self._session = session
        self._canvas = canvas
        self._exporting = Latest(session.report)
        self._sorting = Latest(session.report)
        self._zooming = Latest(session.report)
        self.view = QTableView()
        self.view.setAccessibleName(tr("Results"))
        self.view.setSelectionBehavior(QAbstractItemView.SelectionBehavior.SelectRows)
        self.view.setTabKeyNavigation(False)
        self.view.setWordWrap(False)
        self.view.verticalHeader().hide()
        self.view.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 5)
        self.view.horizontalHeader().setStretchLastSection(True)
        self.view.horizontalHeader().setResizeContentsPrecision(20)
        self.view.setSortingEnabled(True)
        self.view.activated.connect(self._zoom)
        self.select = button(tr("Select"), "", self._select, tr("Select these features in QGIS"))
        self.zoom = button(tr("Zoom"), "", self._zoom, tr("Zoom to these features"))
        self.columns = menu_button(tr("Columns"), self._fill_columns)
        self.export = menu_button(tr("Export"), self._fill_export)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(4)
        layout.addWidget(row(self.select, self.zoom, self.columns, self.export, None))
        layout.addWidget(self.view)
        session.table_changed.connect(self._show)

    @property
    def table(self) -> Table:
        return self.view.model().table

    def _show(self) -> None:
        table = self._session.latest and self._session.latest.table
        self.setVisible(bool(table and table.rows))
        if table and table.rows:
            self._sorting.cancel()
            old = self.view.model()
            self.view.horizontalHeader().setSortIndicator(-1, Qt.SortOrder.AscendingOrder)
            self.view.setModel(TableModel(table, self._sorting, self))
            self.view.resizeColumnsToContents()
            self.view.selectionModel().currentRowChanged.connect(self._flash)
            if old is not None:
                old.deleteLater()

    def _rows(self) -> list[Row]:
        spans = sorted((span.top(), span.bottom()) for span in self.view.selectionModel().selection())
        return [line for top, bottom in spans for line in self.table.rows[top : bottom + 1]] or self.table.rows

    def _flash(self, index: QModelIndex) -> None:
        if index.isValid() and (ref := self.table.rows[index.row()].feature) in self.table.geometries:
            self._canvas.flashGeometries([self.table.geometries[ref]], self.table.crs)

    def _select(self) -> None:
        self._session.subject.selection.replace(self.table.whole_features(self._rows()))

    def _zoom(self) -> None:
        self._zooming.start(self._zoom_to(self.table, list(self._rows())))

    async def _zoom_to(self, table: Table, rows: list[Row]) -> None:
        extent = await in_background(table.extent, rows)
        if extent is not None:
            crs = self._canvas.mapSettings().destinationCrs()
            transform = QgsCoordinateTransform(table.crs, crs, self._session.project)
            self._canvas.zoomToFeatureExtent(transform.transformBoundingBox(extent))

    def _fill_columns(self, menu: QMenu) -> None:
        session = self._session
        layer = session.project.mapLayer(session.latest.record.parcels) if session.latest else None
        if layer is None:
            return
        chosen = session.state.columns.setdefault(layer.id(), [])
        for title, column in available_columns(layer, session.project):
            action = add_action(menu, title, partial(self._toggle_column, chosen, column))
            action.setCheckable(True)
            action.setChecked(column in chosen)

    def _toggle_column(self, chosen: list[list[str]], column: list[str]) -> None:
        (chosen.remove if column in chosen else chosen.append)(column)
        self._session.save()
        self._session.rebuild_table()

    def _fill_export(self, menu: QMenu) -> None:
        add_action(menu, tr("Save as CSV…"), lambda: self._exporting.start(self._save(self.table)))
        add_action(menu, tr("Add as layer"), lambda: self._exporting.start(self._add_layer(self.table)))
        add_action(menu, tr("Copy"), lambda: self._exporting.start(self._copy(self.table, self._rows())))

    async def _save(self, table: Table) -> None:
        content = await in_background(table.as_csv, list(table.rows))
        save_as(self, "parcels.csv", content.encode("utf-8-sig"))  # Excel needs the mark to read UTF-8.

    async def _copy(self, table: Table, rows: list[Row]) -> None:
        QApplication.clipboard().setText(await in_background(table.as_csv, list(rows), "\t"))

    async def _add_layer(self, table: Table) -> None:
        session = self._session
        layer = await in_background(table.as_layer, session.state.history[0].question)
        # A result is no context for later questions, and the model must not see answers in its picture.
        session.state.withheld_layers.append(layer.id())
        session.save()
        session.project.addMapLayer(layer)
