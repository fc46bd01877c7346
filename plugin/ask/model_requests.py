"""What the panel asks of the model after an answer is shown: its own answer, its overlays and its explanation."""

from __future__ import annotations

from collections.abc import Coroutine
from typing import Any, TypeVar

from qgis.core import QgsProject
from qgis.PyQt.QtCore import QObject, pyqtSignal

from ..backend.client import Client
from ..backend.replies import Answer
from ..canvas.heat_map import HeatGrid
from ..canvas.overlay import Overlay
from ..common.flow import Flow
from ..common.messages import UserError, explain, tr
from ..export.render import Picture, render_scene
from ..project.state import HistoryEntry
from .latest_answer import LatestAnswer, summary
from .question_run import QuestionRun

T = TypeVar("T")


class ModelRequests(QObject):
    """`changed` carries the record for which the model has begun or ended some work."""

    changed = pyqtSignal(object)

    def __init__(self, project: QgsProject, overlay: Overlay, parent: QObject) -> None:
        super().__init__(parent)
        self._project = project
        self._overlay = overlay
        self._flows: dict[int, Flow] = {}  # By the id() of a record.
        self._on_map: LatestAnswer | None = None

    @property
    def busy(self) -> bool:
        return bool(self._flows)

    def is_working_on(self, record: HistoryEntry) -> bool:
        return id(record) in self._flows

    def stop(self) -> None:
        for flow in list(self._flows.values()):
            flow.cancel()

    async def render(self, run: QuestionRun, client: Client) -> Picture:
        if run.scene is None:
            raise UserError(tr("The model does not take this question: ask about a few selected parcels."))
        crs, withheld = run.project_layers.parcels.crs, run.project_layers.state.withheld_layers
        return await render_scene(self._project, run.scene, crs, withheld, client.address.local)

    def answer(self, asked: LatestAnswer) -> None:
        self._start(asked, self._answer(asked))

    def explain(self, asked: LatestAnswer) -> None:
        self._start(asked, self._explain(asked))

    def show_overlay(self, asked: LatestAnswer, kind: str) -> None:
        """`kind` is "association", "attribution", or "" for none."""
        self.clear_overlay()
        self._on_map = asked
        self._start(asked, self._show_overlay(asked, kind))

    def clear_overlay(self) -> None:
        shown, self._on_map = self._on_map, None
        self._overlay.show_heat(None)
        if shown is not None and shown.overlay:
            shown.overlay = ""
            self.changed.emit(shown.record)

    def _start(self, asked: LatestAnswer, work: Coroutine[Any, None, None]) -> None:
        record = asked.record
        self._flows[id(record)] = Flow(work)
        self._flows[id(record)].finished.connect(lambda: self._finish(record))
        self.changed.emit(record)

    def _finish(self, record: HistoryEntry) -> None:
        outcome = self._flows.pop(id(record)).outcome
        if not outcome.cancelled() and (error := outcome.exception()):  # What has been answered stands.
            record.answer.notes.append(tr("Nothing came from the model. {cause}").format(cause=explain(error)))
        self.changed.emit(record)

    async def _ask(self, asked: LatestAnswer, **wanted: bool) -> Answer:
        asked.picture = asked.picture or await self.render(asked.run, asked.client)
        return await asked.run.ask_model(asked.client, asked.picture.png, **wanted)

    async def _answer(self, asked: LatestAnswer) -> None:
        asked.record.answer = summary(await self._ask(asked))

    async def _explain(self, asked: LatestAnswer) -> None:
        answer = await self._ask(asked, explain=True)
        asked.record.answer.explanation = _given(answer.explanation, answer)

    async def _show_overlay(self, asked: LatestAnswer, kind: str) -> None:
        if kind and not asked.grids:
            answer = await self._ask(asked, overlays=True)
            asked.grids = _given(answer.overlays, answer)
        if kind and asked.grids and asked.picture and self._on_map is asked:
            asked.overlay = kind
            self._overlay.show_heat(
                HeatGrid(getattr(asked.grids, kind), asked.picture.corners, asked.run.project_layers.parcels.crs)
            )


def _given(part: T | None, answer: Answer) -> T:
    """When the model could not give it, the backend's last sentence says why."""
    if not part:
        raise UserError([answer.text, *answer.notes][-1])
    return part
