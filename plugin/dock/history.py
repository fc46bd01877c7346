"""The answers so far, newest first."""

from __future__ import annotations

from qgis.gui import QgsMapCanvas
from qgis.PyQt.QtCore import Qt, QTimer
from qgis.PyQt.QtGui import QPalette
from qgis.PyQt.QtWidgets import QScrollArea

from ..ask.session import Session
from ..common.messages import tr
from ..common.widgets import button, column, row, text
from ..project.sample import add_sample
from ..project.state import HistoryEntry
from .card import Card


class History(QScrollArea):
    def __init__(self, session: Session, canvas: QgsMapCanvas) -> None:
        super().__init__()
        self._session = session
        self.cards: list[Card] = []
        steps = text(
            tr(
                "1. Press Pick parcels, and click a few on the map. They become A, B, C…\n\n"
                "2. Type a question, such as “Which is closer to C, A or B?”, or take one from Examples.\n\n"
                "You can also search the whole layer, with nothing selected: “Which parcels are over 2 acres?”"
            ),
            quiet=True,
        )
        self.sample = button(tr("Try it on the sample"), on_click=lambda: add_sample(session.project, canvas))
        self._welcome = column(steps, row(self.sample, None))
        self._welcome.layout().setContentsMargins(6, 6, 6, 6)
        self.setWidget(column(self._welcome, None))
        self.widget().layout().setContentsMargins(4, 4, 4, 4)
        self.setWidgetResizable(True)
        self.setBackgroundRole(QPalette.ColorRole.Base)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        session.state_replaced.connect(self._update)
        session.dismissed.connect(self._update)
        session.answered.connect(self._on_answer)
        session.model.changed.connect(self._update)
        session.project.layersAdded.connect(self._offer_sample)
        session.project.layersRemoved.connect(self._offer_sample)

    def _offer_sample(self) -> None:
        self.sample.setVisible(not self._session.project.count())

    def _reveal_editor(self) -> None:
        if self.cards and (editor := self.cards[0].editor):
            self.ensureWidgetVisible(editor.apply, 0, 8)

    def _on_answer(self) -> None:
        self._update(self.cards[0].record if self.cards else None)
        self.verticalScrollBar().setValue(0)

    def _update(self, changed: HistoryEntry | None = None) -> None:
        """Keep the cards that are still right, and make the rest."""
        layout = self.widget().layout()
        kept = {id(card.record): card for card in self.cards if card.record is not changed}
        cards = [kept.get(id(record)) or Card(record, self._session) for record in self._session.state.history]
        for card in self.cards:
            if card not in cards:
                card.hide()
                layout.removeWidget(card)
                card.deleteLater()
        for index, card in enumerate(cards):
            if card not in self.cards:
                layout.insertWidget(index, card)
                card.grown.connect(lambda: QTimer.singleShot(20, self._reveal_editor))
        self.cards = cards
        self._welcome.setVisible(not cards)
        self._offer_sample()
