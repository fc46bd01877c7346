"""The conversation behind the panel: questions in flight, their answers, and what the map shows of them."""

from __future__ import annotations

from qgis.core import QgsFeedback, QgsProject
from qgis.PyQt.QtCore import QObject, pyqtSignal

from ..backend.connection import Connection
from ..canvas.selection import FeatureRef
from ..canvas.subject import Subject
from ..common.flow import Latest, in_background
from ..common.messages import UserError, explain, tr
from ..project.layers import Sources
from ..project.state import ProjectState, Record
from ..results.table import TableBuilder
from .inquiry import Inquiry, Question
from .latest_answer import Current, summary
from .model_requests import Consulting
from .queries import Node, holds_pick


class Session(QObject):
    busy_changed = pyqtSignal()
    looking = pyqtSignal()
    failed = pyqtSignal(str)
    answered = pyqtSignal(object)
    table_changed = pyqtSignal()
    state_replaced = pyqtSignal()

    def __init__(self, project: QgsProject, subject: Subject, connection: Connection, parent: QObject) -> None:
        super().__init__(parent)
        self.project = project
        self.subject = subject
        self.connection = connection
        self.state = ProjectState()
        self.model = Consulting(project, subject.overlay, self)
        self.current: Current | None = None
        self._last_answered: Current | None = None
        self._may_save = True
        self._asking = Latest(self.report)
        self._tabulating = Latest(self.report)
        self._reading_ahead = Latest(lambda _: None)  # The question meets the same fault, and reports it.
        self.model.changed.connect(self.save)
        self.model.changed.connect(self.busy_changed)
        subject.cleared.connect(self.model.clear_overlay)
        project.readProject.connect(self.load)
        project.cleared.connect(self.load)

    @property
    def measuring(self) -> bool:
        return self._asking.running

    @property
    def busy(self) -> bool:
        return self.measuring or self.model.busy

    def load(self) -> None:
        self._may_save = False  # Stopping the model would save the last project's answers into this one.
        self.stop()
        self.model.clear_overlay()
        self._tabulating.cancel()
        self.current = self._last_answered = None
        self.subject.set_point(None)
        self.subject.overlay.show_answer([], [])
        try:
            self.state, self._may_save = ProjectState.load(self.project), True
        except UserError as error:  # What a newer GeoVec stored is left as it is.
            self.state = ProjectState()
            self.report(error)
        self.subject.use_state(self.state)
        self.state_replaced.emit()
        self.table_changed.emit()

    def save(self) -> None:
        if self._may_save:
            self.state.save(self.project)

    def read_ahead(self) -> None:
        """Reads the layers' values while a question is still being typed."""
        if not self._reading_ahead.running:
            self._reading_ahead.start(self._read_ahead())

    def ask(self, text: str, query: Node | None = None, adjusted: bool = False, means: str = "") -> None:
        """An `adjusted` query no longer says what the text does, so the model, which reads the text, is not asked.

        `means` is a plainer wording. If that is answered, the pair is kept as a correction.
        """
        subject = self.subject
        selection = list(subject.selection.features)
        question = Question(text, selection, subject.point, query, self._previous(), means, subject.view())
        self._asking.start(self._answer(question, adjusted)).finished.connect(self.busy_changed)
        self.busy_changed.emit()

    def ask_again(self, record: Record, query: Node | None = None) -> None:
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
        self._reading_ahead.cancel()
        self.model.stop()

    def clear_history(self) -> None:
        self.state.history.clear()
        self.save()
        self.load()

    def rebuild_table(self) -> None:
        if self.current is not None:
            self._tabulating.start(self._tabulate(self.current))

    def report(self, error: BaseException) -> None:
        self.failed.emit(explain(error))

    def _previous(self) -> Node | None:
        """What a follow-up goes on from. Once the user has chosen anew, "it" no longer means the model's pick."""
        last = self._last_answered
        if last is None:
            return None
        same_layer = self.project.mapLayer(last.record.parcels) is self.state.parcel_layer(self.project)
        same_subject = same_layer and last.inquiry.question.selection == self.subject.selection.features
        return last.answer["query"] if same_subject or not holds_pick(last.answer["query"]) else None

    async def _read_ahead(self) -> None:
        feedback = QgsFeedback()
        try:
            await in_background(Sources.of_project(self.project, self.state).read_ahead, feedback)
        finally:
            feedback.cancel()

    async def _answer(self, question: Question, adjusted: bool) -> None:
        inquiry = Inquiry(question, Sources.of_project(self.project, self.state))
        client = await self.connection.client()
        answer, picture = await inquiry.measure(client), None
        if answer is None:
            self.looking.emit()
            picture = await self.model.render(inquiry, client)
            answer = await inquiry.ask_model(client, picture.png)
        if answer["status"] == "error":
            raise UserError(answer["text"])
        if answer["status"] == "answered" and question.means:
            self.state.correct(question.text, question.means)
        letters, selected = inquiry.letters(), len(question.selection)
        parcels = inquiry.sources.parcels.id
        record = Record(question.text, summary(answer), parcels, letters, selected, question.point, adjusted)
        self._show(Current(record, inquiry, client, answer, picture, grids=answer["overlays"]))

    def _show(self, current: Current) -> None:
        record, inquiry = current.record, current.inquiry
        self.model.clear_overlay()
        self.current = current
        if current.answer["status"] == "answered":
            self._last_answered = current
        self.state.remember(record)
        self.save()
        self.answered.emit(record)
        self.table_changed.emit()
        self.rebuild_table()
        if inquiry.scene and current.picture is None and not record.adjusted:
            self.model.answer(current)

    async def _tabulate(self, current: Current) -> None:
        columns = self.state.columns.get(current.record.parcels, [])
        table = await in_background(TableBuilder(current.inquiry.sources, self.project, columns).build, current.answer)
        self.subject.overlay.show_answer(*await in_background(current.drawing, table), table.crs)
        current.table = table
        self.table_changed.emit()
