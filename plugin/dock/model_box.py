"""The model's part of an answer: what it said, its overlays, and its explanation."""

from __future__ import annotations

from functools import partial

from qgis.PyQt.QtWidgets import QLabel, QMenu, QVBoxLayout, QWidget

from ..ask.latest_answer import LatestAnswer
from ..ask.model_requests import ModelRequests
from ..backend.replies import Answer
from ..common.messages import tr
from ..common.widgets import GREEN, PURPLE, add_action, notice, text
from ..project.state import HistoryEntry


def _overlays() -> dict[str, tuple[str, str]]:
    """Each one's title and legend."""
    return {
        "": (tr("None"), ""),
        "association": (tr("Association"), tr("Magenta marks what the model ties to the parcel in its picture.")),
        "attribution": (
            tr("Attribution (Grad × Activation)"),
            tr("Magenta marks the parts of the picture that most sway the model towards the parcel."),
        ),
    }


class ModelBox(QWidget):
    """Says nothing of a model that agrees: `mark` is for the card to put beside its buttons."""

    def __init__(self, record: HistoryEntry, latest: LatestAnswer | None, model: ModelRequests) -> None:
        super().__init__()
        answer, working = record.answer, model.is_working_on(record)
        self.mark = _agreement(answer)
        self.disagreement = _disagreement(answer)
        self.explanation = notice(answer.explanation or "", PURPLE)
        self.legend = text(_overlays()[latest.overlay][1] if latest else "", quiet=True)
        waiting = tr("Model: working…") if answer.model else tr("Model: working… (it loads on the first question)")
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(4)
        for label in (self.disagreement, self.explanation, self.legend, text(waiting if working else "", quiet=True)):
            if label.text():
                layout.addWidget(label)
        if not layout.count():
            self.hide()


def _disagreement(answer: Answer) -> QWidget:
    if answer.model is None or answer.model.agrees is not False:
        return text()
    return notice(tr("The model disagrees: {text} (confidence {confidence:.0%}).").format(**vars(answer.model)))


def _agreement(answer: Answer) -> QWidget | None:
    if answer.model is None or not answer.model.agrees:
        return None
    tip = tr("The model agrees ({confidence:.0%} confident)").format(confidence=answer.model.confidence)
    mark = QLabel("✓", toolTip=tip, accessibleName=tip)
    mark.setStyleSheet(f"QLabel {{ color: rgb({GREEN}); font-weight: bold; }}")
    return mark


def fill_model_menu(latest: LatestAnswer, model: ModelRequests, menu: QMenu) -> None:
    """What can still be asked of the model about the newest answer."""
    if latest.record.answer.model and not model.is_working_on(latest.record):
        _fill_overlays(latest, model, menu.addMenu(tr("Where the model looked")))
        explain = add_action(menu, tr("Explain the model's answer"), partial(model.explain, latest))
        explain.setEnabled(not latest.record.answer.explanation)


def _fill_overlays(latest: LatestAnswer, model: ModelRequests, menu: QMenu) -> None:
    for kind, (title, _) in _overlays().items():
        action = add_action(menu, title, partial(model.show_overlay, latest, kind))
        action.setCheckable(True)
        action.setChecked(kind == latest.overlay)
