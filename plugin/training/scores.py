"""A checkpoint's scores before and after its training."""

from __future__ import annotations

from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtWidgets import QHeaderView, QTreeWidget, QTreeWidgetItem

from ..backend.replies import Report
from ..common.messages import tr


class Scores(QTreeWidget):
    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName(tr("Scores"))
        self.setHeaderLabels([tr("Right answers"), tr("Before"), tr("After")])
        self.header().setStretchLastSection(False)
        self.header().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        self.header().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)

    def show_report(self, report: Report | None) -> None:
        self.clear()
        if report is None:
            return
        for key, title in (("own", tr("Your layer")), ("original", tr("Original tasks"))):
            before, after = report.before.get(key), report.after.get(key)
            if before and after:
                counted = tr("{title} ({count} questions)").format(title=title, count=after.questions)
                total = _row(self, counted, before.accuracy, after.accuracy)
                for family, accuracy in after.family.items():
                    _row(total, family.replace("_", " "), before.family.get(family), accuracy)
                total.setExpanded(key == "own")


def _row(parent: QTreeWidget | QTreeWidgetItem, title: str, *accuracies: float | None) -> QTreeWidgetItem:
    item = QTreeWidgetItem(parent, [title, *("–" if share is None else f"{share:.1%}" for share in accuracies)])
    for column in (1, 2):
        item.setTextAlignment(column, Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
    return item
