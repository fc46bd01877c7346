"""The loss as training goes on."""

from __future__ import annotations

import itertools

from qgis.PyQt.QtCore import QPointF, QRectF, Qt
from qgis.PyQt.QtGui import QColor, QPainter, QPalette, QPen, QPolygonF
from qgis.PyQt.QtWidgets import QSizePolicy, QWidget

from ..backend.replies import Loss
from ..common.messages import tr

COLOURS = ("#2f86d6", "#e8590c", "#2fa84f", "#aa46c8")  # They read on light and dark alike.


class LossPlot(QWidget):
    """Each stage has a loss of its own, and so a line of its own."""

    def __init__(self) -> None:
        super().__init__()
        self.losses: list[Loss] = []
        self.setAccessibleName(tr("Loss"))
        self.setMinimumHeight(100)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)

    def show_losses(self, losses: list[Loss]) -> None:
        self.losses = losses
        self.update()

    def paintEvent(self, _: object) -> None:
        line, margin = self.fontMetrics().height(), self.fontMetrics().horizontalAdvance("0.00000")
        area = QRectF(self.rect()).adjusted(margin, 1, -1, -line - 2)
        top = max([point.loss for point in self.losses] + [0]) * 1.05 or 1.0
        with QPainter(self) as painter:
            painter.fillRect(area, self.palette().color(QPalette.ColorRole.Base))
            self._draw_axes(painter, area, top)
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for index, (stage, points) in enumerate(itertools.groupby(self.losses, lambda point: point.stage)):
                painter.setPen(QPen(QColor(COLOURS[index % len(COLOURS)]), 1.5))
                places = [
                    QPointF(area.left() + area.width() * at.share, area.bottom() - area.height() * at.loss / top)
                    for at in points
                ]
                painter.drawPolyline(QPolygonF(places))
                painter.drawEllipse(places[-1], 1.5, 1.5)
                painter.drawText(area.adjusted(0, 2 + index * line, -6, 0), Qt.AlignmentFlag.AlignRight, stage)

    def _draw_axes(self, painter: QPainter, area: QRectF, top: float) -> None:
        align = Qt.AlignmentFlag
        beside = QRectF(0, area.top(), area.left() - 4, area.height())
        below = QRectF(area.left(), area.bottom() + 2, area.width(), self.fontMetrics().height())
        for box, place, label in (
            (beside, align.AlignRight | align.AlignTop, f"{top:.3g}" if self.losses else ""),
            (beside, align.AlignRight | align.AlignVCenter, tr("Loss")),
            (beside, align.AlignRight | align.AlignBottom, "0"),
            (below, align.AlignLeft, tr("Start")),
            (below, align.AlignRight, tr("End")),
        ):
            painter.drawText(box, int(place), label)
        painter.setPen(self.palette().color(QPalette.ColorRole.Mid))
        painter.drawRect(area)
