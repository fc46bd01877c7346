"""The conversation behind the panel: questions in flight, their answers, and what the map shows of them."""

from __future__ import annotations

from dataclasses import replace

from qgis.core import QgsFeedback, QgsProject
from qgis.PyQt.QtCore import QObject, pyqtSignal

from ..backend.connection import Connection
from ..backend.replies import Choice
from ..canvas.subject import Subject
from ..common.flow import Latest, in_background
from ..common.messages import UserError, explain, tr
from ..export.catalogue import read_ahead
from ..project.features import FeatureRef
from ..project.layers import ProjectLayers
from ..project.state import HistoryEntry, ProjectState
from ..results.table import TableBuilder
from ..rules.privacy import Json
from ..rules.replies import resolve_reply
from .latest_answer import LatestAnswer, summary
from .model_requests import ModelRequests
from .queries import holds_pick
from .question_run import Question, QuestionRun


class Session(QObject):
    busy_changed = pyqtSignal()
    looking = pyqtSignal()
    failed = pyqtSignal(str)
    answered = pyqtSignal(object)
    dismissed = pyqtSignal()
    table_changed = pyqtSignal()
    state_replaced = pyqtSignal()

    def __init__(self, project: QgsProject, subject: Subject, connection: Connection, parent: QObject) -> None:
        super().__init__(parent)
        self.project = project
        self.subject = subject
        self.connection = connection
        self.state = ProjectState()
        self.model = ModelRequests(project, subject.overlay, self)
        self.latest: LatestAnswer | None = None
        self._last_answered: LatestAnswer | None = None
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
        self.latest = self._last_answered = None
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

    def ask(self, text: str, query: Json | None = None, adjusted: bool = False) -> None:
        """An `adjusted` query no longer says what the text does, so the model, which reads the text, is not asked."""
        self._start(Question(text, query=query), adjusted)

    def ask_verbatim(self, text: str) -> None:
        """Asks the latest question again, without the project's corrections and terms."""
        self._start(Question(text, verbatim=True), instead=True)

    def correct(self, text: str, means: str) -> None:
        """Asks a plainer wording in place of the latest question. If that is answered, the pair is kept."""
        self._start(Question(text, means=means, correction=(text, means)), instead=True)

    def submit(self, text: str) -> None:
        """What is typed after an ask-back may be a reply to it."""
        asked = self.latest.answer if self.latest and not self.latest.answer.answered else None
        reply = asked and resolve_reply(text, [choice.label for choice in asked.choices], asked.blank)
        if not (asked and reply):
            self.ask(text)
        elif reply.choice is not None:
            self.choose(asked.choices[reply.choice])
        elif reply.question:
            self.choose(Choice(text, reply.question))
        else:
            self._dismiss()

    def choose(self, choice: Choice) -> None:
        """Takes one of the latest answer's choices."""
        if self.latest is None:
            return
        run = self.latest.run
        if choice.keep:
            run.project_layers.keep(choice.keep)
        if choice.query:
            self.ask_again(self.latest.record, choice.query, choice.ignored)
        else:  # Its words have been rewritten once already.
            text, taught = choice.question or choice.label, run.question.correction
            question = Question(text, verbatim=True, notes=run.notes, correction=taught and (taught[0], text))
            self._start(question, instead=True)

    def adjust(self, record: HistoryEntry, query: Json) -> None:
        """The earlier subject goes along, so that the next question can ask what changed."""
        earlier = (record.answer.query or query)["subject"]
        self.ask_again(record, query if earlier == query["subject"] else {**query, "before": earlier})

    def ask_again(self, record: HistoryEntry, query: Json | None = None, ignored: list[str] | None = None) -> None:
        """With the record's own letters and point, on the layers as they are now."""
        letters = [FeatureRef(layer, feature) for layer, feature, _ in record.letters]
        question = Question(record.question, query=query or record.answer.query)
        if self.latest is not None and self.latest.record is record:
            run, answer = self.latest.run, self.latest.answer
            letters = run.question.selection
            question.notes, question.ignored = run.notes, ignored or answer.ignored
            question.correction = None if answer.answered else run.question.correction
        if len(letters) < record.selected:
            self.failed.emit(tr("That selection was too large to keep: select it again and type the question."))
        elif not all(map(self.project.mapLayer, [record.parcels, *(ref.layer for ref in letters)])):
            self.failed.emit(tr("A layer of that answer has left the project: select again and type the question."))
        else:
            self.state.parcels = record.parcels
            self.subject.selection.replace(letters)
            self.subject.set_point(record.point)
            self._start(question, record.adjusted or query is not None)

    def share_and_ask(self, asked: LatestAnswer) -> None:
        """Lets the server have the fields that it asked for, from now on."""
        self.state.shared_fields.setdefault(asked.client.address.url, []).extend(asked.run.unshared)
        self.save()
        self.ask_again(asked.record)

    def stop(self) -> None:
        self._asking.cancel()
        self._reading_ahead.cancel()
        self.model.stop()

    def clear_history(self) -> None:
        self.state.history.clear()
        self.save()
        self.load()

    def rebuild_table(self) -> None:
        if self.latest is not None:
            self._tabulating.start(self._tabulate(self.latest))

    def report(self, error: BaseException) -> None:
        self.failed.emit(explain(error))

    def _start(self, question: Question, adjusted: bool = False, instead: bool = False) -> None:
        """A question that is asked `instead` of the latest goes on from what that went on from."""
        subject = self.subject
        previous = self.latest.run.question.previous if instead and self.latest else self._previous()
        selection = list(subject.selection.features)
        question = replace(question, selection=selection, point=subject.point, previous=previous, view=subject.view())
        self._asking.start(self._answer(question, adjusted)).finished.connect(self.busy_changed)
        self.busy_changed.emit()

    def _dismiss(self) -> None:
        """Drops the latest ask-back. A follow-up still goes on from the answer before it."""
        self.state.history = [
            record for record in self.state.history if not self.latest or record is not self.latest.record
        ]
        self.latest = None
        self.save()
        self.dismissed.emit()
        self.table_changed.emit()

    def _previous(self) -> Json | None:
        """What a follow-up goes on from. Once the user has chosen anew, "it" no longer means the model's pick."""
        last = self._last_answered
        if last is None:
            return None
        same_layer = self.project.mapLayer(last.record.parcels) is self.state.parcel_layer(self.project)
        same_subject = same_layer and last.run.question.selection == self.subject.selection.features
        return last.answer.query if same_subject or not holds_pick(last.answer.query or {}) else None

    async def _read_ahead(self) -> None:
        feedback = QgsFeedback()
        try:
            await in_background(read_ahead, ProjectLayers.of_project(self.project, self.state), feedback)
        finally:
            feedback.cancel()

    async def _answer(self, question: Question, adjusted: bool) -> None:
        run = QuestionRun(question, ProjectLayers.of_project(self.project, self.state))
        client = await self.connection.client()
        answer, picture = await run.measure(client), None
        if answer is None:
            self.looking.emit()
            picture = await self.model.render(run, client)
            answer = await run.ask_model(client, picture.png)
        if answer.status == "error":
            raise UserError(answer.text)
        if question.correction and answer.answered:
            self.state.wordings.correct(*question.correction)
        letters, selected = run.letters(), len(question.selection)
        parcels = run.project_layers.parcels.id
        record = HistoryEntry(question.text, summary(answer), parcels, letters, selected, question.point, adjusted)
        self._show(LatestAnswer(record, run, client, answer, picture, grids=answer.overlays))

    def _show(self, latest: LatestAnswer) -> None:
        record, run = latest.record, latest.run
        self.model.clear_overlay()
        self.latest = latest
        if latest.answer.answered:
            self._last_answered = latest
        self.state.remember(record)
        self.save()
        self.answered.emit(record)
        self.table_changed.emit()
        self.rebuild_table()
        if run.scene and latest.picture is None and not record.adjusted:
            self.model.answer(latest)

    async def _tabulate(self, latest: LatestAnswer) -> None:
        columns = self.state.columns.get(latest.record.parcels, [])
        table = await in_background(TableBuilder(latest.run.project_layers, self.project, columns).build, latest.answer)
        self.subject.overlay.show_answer(*await in_background(latest.drawing, table), table.crs)
        latest.table = table
        self.table_changed.emit()
