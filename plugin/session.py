"""The conversation behind the panel: questions in flight, their answers, and what the map shows of them."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from qgis.core import QgsGeometry, QgsProject
from qgis.PyQt.QtCore import QObject, pyqtSignal

from .backend.client import Client
from .backend.connection import Connection
from .canvas.evidence import evidence_shape
from .canvas.selection import FeatureRef
from .canvas.subject import Subject
from .export.render import render_scene
from .flow import Flow, Latest, in_background
from .inquiry import Inquiry, Question
from .messages import UserError, explain, tr
from .results import Table, TableBuilder
from .state import ProjectState, Record

MAX_HIGHLIGHTED = 1000


@dataclass
class Current:
    """The newest answer, with what is too large or too perishable for the history."""

    record: Record
    inquiry: Inquiry
    answer: dict[str, Any]
    table: Table | None = None
    picture: bytes | None = None


class Session(QObject):
    busy_changed = pyqtSignal()
    failed = pyqtSignal(str)
    answered = pyqtSignal(object)
    model_answered = pyqtSignal(object)
    table_changed = pyqtSignal()
    state_replaced = pyqtSignal()

    def __init__(self, project: QgsProject, subject: Subject, connection: Connection, parent: QObject) -> None:
        super().__init__(parent)
        self.project = project
        self.subject = subject
        self.connection = connection
        self.state = ProjectState()
        self.current: Current | None = None
        self.waiting_for_model: dict[int, Flow] = {}  # By the id() of a record.
        self._previous: dict[str, Any] | None = None
        self._unreadable = False
        self._asking = Latest(self.report)
        self._tabulating = Latest(self.report)
        project.readProject.connect(self.load)
        project.cleared.connect(self.load)

    @property
    def measuring(self) -> bool:
        return self._asking.running

    @property
    def busy(self) -> bool:
        return self.measuring or bool(self.waiting_for_model)

    def load(self) -> None:
        self.stop()
        self._tabulating.cancel()
        self.current = self._previous = None
        self.subject.set_point(None)
        self.subject.overlay.show_answer([], [])
        try:
            self.state, self._unreadable = ProjectState.load(self.project), False
        except UserError as error:
            self.state, self._unreadable = ProjectState(), True
            self.report(error)
        self.subject.use_state(self.state)
        self.state_replaced.emit()
        self.table_changed.emit()

    def save(self) -> None:
        if not self._unreadable:  # What a newer GeoVec stored is left as it is.
            self.state.save(self.project)

    def ask(self, text: str, query: dict[str, Any] | None = None, adjusted: bool = False) -> None:
        """An `adjusted` query no longer says what the text does, so the model, which reads the text, is not asked."""
        question = Question(text, list(self.subject.selection.features), self.subject.point, query, self._previous)
        self._asking.start(self._answer(question, adjusted)).finished.connect(self.busy_changed)
        self.busy_changed.emit()

    def ask_again(self, record: Record, query: dict[str, Any] | None = None) -> None:
        """With the record's own letters and point, on the layers as they are now."""
        letters = [FeatureRef(layer, feature) for layer, feature, _ in record.letters]
        if self.current is not None and self.current.record is record:
            letters = self.current.inquiry.question.selection
        if len(letters) < record.selected:
            self.failed.emit(tr("That selection was too large to keep: select it again and type the question."))
        elif not all(map(self.project.mapLayer, [record.parcels, *(ref.layer for ref in letters)])):
            self.failed.emit(tr("A layer of that answer has left the project: select again and type the question."))
        else:
            self.state.parcels = record.parcels
            self.subject.selection.replace(letters)
            self.subject.set_point(record.point)
            self.ask(record.question, query or record.answer["query"], record.adjusted or query is not None)

    def stop(self) -> None:
        self._asking.cancel()
        for flow in list(self.waiting_for_model.values()):
            flow.cancel()

    def clear_history(self) -> None:
        self.state.history.clear()
        self.save()
        self.load()

    def rebuild_table(self) -> None:
        if self.current is not None:
            self._tabulating.start(self._tabulate(self.current))

    async def _answer(self, question: Question, adjusted: bool) -> None:
        state = self.state
        inquiry = Inquiry(question, state, state.parcel_layer(self.project), state.usable_layers(self.project))
        client = await self.connection.client()
        answer = await inquiry.measure(client)
        if answer["status"] == "error":
            raise UserError(answer["text"])
        if answer["status"] == "answered":
            self._previous = answer["query"]
        record = Record(
            question.text,
            _summary(answer),
            inquiry.parcels.id,
            inquiry.letters(),
            len(question.selection),
            question.point,
            adjusted,
        )
        self.current = Current(record, inquiry, answer)
        self.state.remember(record)
        self.save()
        if inquiry.scene and not adjusted:
            flow = self.waiting_for_model[id(record)] = Flow(self._ask_model(self.current, inquiry.scene, client))
            flow.finished.connect(lambda: self._model_finished(record))
        self.answered.emit(record)
        self.table_changed.emit()
        self.rebuild_table()

    async def _ask_model(self, asked: Current, scene: dict[str, Any], client: Client) -> None:
        try:
            asked.picture = await render_scene(
                self.project, scene, asked.inquiry.parcels.crs, self.state.withheld_layers, client.address.local
            )
            asked.record.answer = _summary(await asked.inquiry.ask_model(client, asked.picture))
        except Exception as error:  # The measured answer stands, whatever became of the model's.
            asked.record.answer["notes"].append(tr("No answer from the model. {cause}").format(cause=explain(error)))
        self.save()

    def _model_finished(self, record: Record) -> None:
        del self.waiting_for_model[id(record)]
        self.model_answered.emit(record)
        self.busy_changed.emit()

    async def _tabulate(self, current: Current) -> None:
        builder = TableBuilder(current.inquiry, self.project, self.state.columns.get(current.record.parcels, []))
        table = await in_background(builder.build, current.answer)
        self.subject.overlay.show_answer(*await in_background(_drawing, current, table), table.crs)
        current.table = table
        self.table_changed.emit()

    def report(self, error: BaseException) -> None:
        self.failed.emit(explain(error))


def _summary(answer: dict[str, Any]) -> dict[str, Any]:
    """What the history keeps of an answer: its words, and none of its rows."""
    kept = {key: answer[key] for key in ("status", "text", "reading", "notes", "query", "choices", "steps", "model")}
    if len(answer["features"]) > MAX_HIGHLIGHTED:
        note = tr("The map marks the first {count:,}: press Select or Add as layer to see them all.")
        kept["notes"] = [*kept["notes"], note.format(count=MAX_HIGHLIGHTED)]
    return kept


def _drawing(current: Current, table: Table) -> tuple[list[QgsGeometry], list[QgsGeometry]]:
    refs = map(current.inquiry.feature, current.answer["features"][:MAX_HIGHLIGHTED])
    features = [table.geometries[ref] for ref in refs if ref in table.geometries]
    return features, list(map(evidence_shape, current.answer["evidence"][:MAX_HIGHLIGHTED]))
