"""Editors for the thresholds and choices in a typed query. The backend says which there are."""

from __future__ import annotations

import copy
from functools import reduce
from operator import getitem
from typing import Any

from qgis.PyQt.QtCore import Qt, pyqtSignal
from qgis.PyQt.QtWidgets import QComboBox, QDoubleSpinBox, QFormLayout, QLabel, QWidget

from ..backend.replies import Control, EditorRow
from ..common.messages import tr
from ..common.widgets import button, row
from ..rules.privacy import Json

TITLE_WIDTH = 290


class QueryEditor(QWidget):
    """Edits its own copy of the query."""

    applied = pyqtSignal(object)

    def __init__(self, query: Json, rows: list[EditorRow]) -> None:
        super().__init__()
        self.query = copy.deepcopy(query)
        form = QFormLayout(self)
        form.setContentsMargins(0, 0, 0, 0)
        form.setRowWrapPolicy(QFormLayout.RowWrapPolicy.WrapLongRows)
        for line in rows:
            label = QLabel(self.fontMetrics().elidedText(line.title, Qt.TextElideMode.ElideRight, TITLE_WIDTH))
            label.setTextFormat(Qt.TextFormat.PlainText)
            form.addRow(label, row(*map(self._editor, line.controls)))
        self.apply = button(tr("Measure again"), on_click=lambda: self.applied.emit(self.query))
        form.addRow(row(None, self.apply))

    def _editor(self, control: Control) -> QWidget:
        *parents, key = control.path
        node: Any = self.query
        return (_choice if control.kind == "choice" else _amount)(reduce(getitem, parents, node), str(key), control)


def _choice(node: Json, key: str, control: Control) -> QWidget:
    box = QComboBox()
    for word, title in control.options.items():
        box.addItem(title, word)
    box.setCurrentIndex(box.findData(node[key]))
    box.currentIndexChanged.connect(lambda: node.update({key: box.currentData()}))
    return box


def _amount(node: Json, key: str, control: Control) -> QWidget:
    whole = control.kind == "count"
    box = QDoubleSpinBox()
    box.setDecimals(0 if whole else 2)
    box.setRange(1 if whole else -1e12, 1e12)
    box.setFixedWidth(box.fontMetrics().horizontalAdvance("10000.00 sq ft") + 24)
    box.setValue(node[key])
    box.setSuffix(f" {control.unit}".rstrip())
    box.valueChanged.connect(lambda value: node.update({key: int(value) if whole else value}))
    return box
