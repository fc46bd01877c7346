"""Editors for the thresholds and choices in a typed query."""

from __future__ import annotations

import copy
from collections.abc import Iterator
from typing import Any

from qgis.PyQt.QtCore import Qt, pyqtSignal
from qgis.PyQt.QtWidgets import QComboBox, QDoubleSpinBox, QFormLayout, QLabel, QWidget

from ..ask.queries import Node, nodes
from ..common.messages import tr
from ..common.widgets import button, row

UNIT_LABELS = {"m2": "m²", "km2": "km²", "ft2": "sq ft", "yd2": "sq yd", "mi2": "sq mi", "percent": "%"}


def _alternatives() -> list[tuple[str, dict[str, str]]]:
    """Keys of a query whose words can stand in for one another."""
    return [
        ("op", {"<": "<", "<=": "≤", "=": "=", ">=": "≥", ">": ">"}),
        ("relation", {"overlaps": tr("partly in"), "mostly_in": tr("mostly in"), "inside": tr("entirely in")}),
        ("relation", {"borders": tr("shares a side"), "touches": tr("side or corner")}),
        ("between", {"edges": tr("edge to edge"), "centres": tr("centre to centre"), "boundary": tr("to boundary")}),
    ]


def _title(node: Node) -> str:
    """A word or two for what a node is about: the field, the measure, or the layer it refers to."""
    about = node.get("measure") or node.get("by") or node
    target = about.get("to", {})
    return about.get("field") or about.get("name") or target.get("layer") or about.get("kind", "").replace("_", " ")


class QueryEditor(QWidget):
    """Edits its own copy of the query."""

    applied = pyqtSignal(object)

    def __init__(self, query: Node) -> None:
        super().__init__()
        self.query = copy.deepcopy(query)
        form = QFormLayout(self)
        form.setContentsMargins(0, 0, 0, 0)
        form.setRowWrapPolicy(QFormLayout.RowWrapPolicy.WrapLongRows)
        negated = {id(node["condition"]) for node in nodes(self.query) if node.get("kind") == "not"}
        for node in nodes(self.query):
            for title, editors in self._rows(node):
                label = QLabel(f"{tr('not')} {title[:18]}" if id(node) in negated else title[:18])
                label.setTextFormat(Qt.TextFormat.PlainText)
                form.addRow(label, row(*editors))
        self.empty = not form.rowCount()
        self.apply = button(tr("Measure again"), on_click=lambda: self.applied.emit(self.query))
        form.addRow(row(None, self.apply))

    def _rows(self, node: Node) -> Iterator[tuple[str, list[QWidget]]]:
        editors = [_choice(node, key, words) for key, words in _alternatives() if str(node.get(key)) in words]
        editors += [_amount(node[key]) for key in ("value", "relation") if _is_quantity(node.get(key))]
        if node.get("limit"):
            editors.append(_amount(node, "limit"))
        if editors:
            yield _title(node), editors
        for key in ("setback", "buffer", "width", "length", "area"):
            if _is_quantity(node.get(key)):
                yield key, [_amount(node[key])]


def _is_quantity(value: Any) -> bool:
    return isinstance(value, dict) and "value" in value


def _choice(node: Node, key: str, words: dict[str, str]) -> QWidget:
    box = QComboBox()
    for word, title in words.items():
        box.addItem(title, word)
    box.setCurrentIndex(box.findData(node[key]))
    box.currentIndexChanged.connect(lambda: node.update({key: box.currentData()}))
    return box


def _amount(node: Node, key: str = "value") -> QWidget:
    whole = key == "limit"
    box = QDoubleSpinBox()
    box.setDecimals(0 if whole else 2)
    box.setRange(1 if whole else -1e12, 1e12)
    box.setFixedWidth(box.fontMetrics().horizontalAdvance("10000.00 sq ft") + 24)
    box.setValue(node[key])
    if unit := node.get("unit"):
        box.setSuffix(f" {UNIT_LABELS.get(unit, unit)}")
    box.valueChanged.connect(lambda value: node.update({key: int(value) if whole else value}))
    return box
