"""The model's part of an answer: what it said, its overlays, and its explanation."""

from __future__ import annotations

from functools import partial

from qgis.PyQt.QtWidgets import QMenu, QVBoxLayout, QWidget

from ..ask.latest_answer import LatestAnswer
from ..ask.model_requests import ModelRequests
from ..common.messages import tr
from ..common.widgets import GREEN, PURPLE, add_action, button, menu_button, notice, row, text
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
    """Only the newest answer, `latest`, can still be put to the model."""

    def __init__(self, record: HistoryEntry, latest: LatestAnswer | None, model: ModelRequests) -> None:
        super().__init__()
        answer, working = record.answer, model.is_working_on(record)
        self.verdict = _verdict(record)
        self.explanation = notice(answer["explanation"] or "", PURPLE)
        self.legend = text(_overlays()[latest.overlay][1] if latest else "", quiet=True)
        waiting = tr("Model: working…") if answer["model"] else tr("Model: working… (it loads on the first question)")
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(4)
        for label in (self.verdict, self.explanation, self.legend, text(waiting if working else "", quiet=True)):
            if label.text():
                layout.addWidget(label)
        if latest and answer["model"] and not working:
            self.overlay = menu_button(tr("Overlay"), partial(_fill_overlays, latest, model))
            self.overlay.setToolTip(tr("Show on the map where the model looked"))
            self.explain = button(tr("Explain"), "", partial(model.explain, latest), tr("In the model's own words"))
            self.explain.setEnabled(not answer["explanation"])
            layout.addWidget(row(self.overlay, self.explain, None))
        if not layout.count():
            self.hide()


def _verdict(record: HistoryEntry) -> QWidget:
    said = record.answer["model"]
    if said is None or record.answer["source"] == "model":
        return text()
    if said["agrees"]:
        return notice(tr("Model: {text} (confidence {confidence:.1%}). It agrees.").format(**said), GREEN)
    return notice(tr("Model: {text} (confidence {confidence:.1%}). It disagrees.").format(**said))


def _fill_overlays(latest: LatestAnswer, model: ModelRequests, menu: QMenu) -> None:
    for kind, (title, _) in _overlays().items():
        action = add_action(menu, title, partial(model.show_overlay, latest, kind))
        action.setCheckable(True)
        action.setChecked(kind == latest.overlay)
