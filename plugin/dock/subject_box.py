"""The top of the panel: the parcel layer, the lettered selection and the query point."""

from __future__ import annotations

from qgis.core import Qgis, QgsPointXY
from qgis.gui import QgsMapCanvas, QgsMapLayerComboBox
from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtGui import QKeySequence
from qgis.PyQt.QtWidgets import (
    QAbstractItemView,
    QAction,
    QLabel,
    QListWidget,
    QListWidgetItem,
    QSizePolicy,
    QVBoxLayout,
    QWidget,
)

from ..ask.session import Session
from ..canvas.tools import ClickTool
from ..common.messages import tr
from ..common.widgets import button, row, text
from ..project.features import LETTERS, FeatureRef

VISIBLE_LETTERS = 4


class SubjectBox(QWidget):
    def __init__(self, session: Session, canvas: QgsMapCanvas) -> None:
        super().__init__()
        self._session = session
        self._subject = subject = session.subject
        self.layer = QgsMapLayerComboBox()
        self.layer.setFilters(Qgis.LayerFilter.PolygonLayer)
        self.layer.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        caption = QLabel(tr("Parcel &layer"))
        caption.setBuddy(self.layer)
        caption.setFixedWidth(caption.sizeHint().width())
        self.settings = button("", "mActionOptions.svg", tip=tr("Settings: layers, fields, terms and the backend"))
        self.pick = button(tr("Pick parcels"), "mActionSelect.svg", tip=tr("Click parcels to add or remove them"))
        self.place = button(tr("Place point"), "mActionCapturePoint.svg", tip=tr("Click the map to ask about a spot"))
        self.clear = button(tr("Clear"), "", subject.clear, tr("Clear the selection, the point and the highlight"))
        self.letters = QListWidget()
        self.letters.setAccessibleName(tr("Selected features"))
        self.letters.setToolTip(tr("Drag a row, or press Ctrl+Up, to change its letter"))
        self.letters.setDragDropMode(QAbstractItemView.DragDropMode.InternalMove)
        self.letters.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.summary = text(quiet=True)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(4)
        for part in (row(caption, self.layer, self.settings), row(self.pick, self.place, self.clear, None)):
            layout.addWidget(part)
        layout.addWidget(self.letters)
        layout.addWidget(self.summary)

        self.pick_tool = ClickTool(canvas, self.pick)
        self.point_tool = ClickTool(canvas, self.place)
        self.pick_tool.clicked.connect(subject.toggle_parcel_at)
        self.point_tool.clicked.connect(self._place_point)
        self.layer.activated.connect(self._choose_layer)
        self.letters.model().rowsMoved.connect(self._reorder)
        self._add_shortcut("Ctrl+Up", -1)
        self._add_shortcut("Ctrl+Down", 1)
        subject.changed.connect(self._show)
        # Queued, so that the layer tree has caught up.
        for signal in (session.project.layersAdded, session.project.layersRemoved):
            signal.connect(self._show, Qt.ConnectionType.QueuedConnection)

    def _place_point(self, place: QgsPointXY) -> None:
        self._subject.set_point([place.x(), place.y()])

    def _choose_layer(self) -> None:
        self._session.state.parcels = self.layer.currentLayer().id()
        self._session.save()
        self._show()

    def _add_shortcut(self, keys: str, step: int) -> None:
        action = QAction(self.letters)
        action.setShortcut(QKeySequence(keys))
        action.setShortcutContext(Qt.ShortcutContext.WidgetShortcut)
        action.triggered.connect(lambda: self._move(step))
        self.letters.addAction(action)

    def _move(self, step: int) -> None:
        index = self.letters.currentRow()
        if index >= 0 and 0 <= index + step < self.letters.count():
            self.letters.insertItem(index + step, self.letters.takeItem(index))
            self.letters.setCurrentRow(index + step)
            self._reorder()

    def _reorder(self) -> None:
        items = map(self.letters.item, range(self.letters.count()))
        order = [FeatureRef(*item.data(Qt.ItemDataRole.UserRole)) for item in items]
        self._subject.selection.replace(order + self._subject.selection.features[len(order) :])

    def _show(self) -> None:
        project = self._session.project
        parcels = self._session.state.parcel_layer(project)
        self.layer.setLayer(parcels)
        current = self.letters.currentRow()
        self.letters.clear()
        for letter, (ref, name) in zip(LETTERS, self._subject.names.items()):
            layer = project.mapLayer(ref.layer)
            elsewhere = f"  ({layer.name()})" if layer is not None and layer is not parcels else ""
            item = QListWidgetItem(f"{letter}    {name}{elsewhere}", self.letters)
            item.setData(Qt.ItemDataRole.UserRole, list(ref))
        self.letters.setCurrentRow(current)
        shown = self.letters.count()
        self.letters.setVisible(shown > 0)
        self.letters.setFixedHeight(min(shown, VISIBLE_LETTERS) * self.letters.sizeHintForRow(0) + 6)

        selected, point = len(self._subject.selection.features), self._subject.point
        parts = [tr("{count:,} selected").format(count=selected) if selected else tr("Nothing selected")]
        if point:
            parts.append(tr("point at {lat:.5f}, {lon:.5f}").format(lon=point[0], lat=point[1]))
        self.summary.setText(" · ".join(parts))
        self.summary.setVisible(bool(point) or not 0 < selected <= VISIBLE_LETTERS)
