"""Asking from Processing, the same way as the panel. Answers are measured; the model is not asked."""

from __future__ import annotations

import json
from typing import Any

from qgis.core import (
    QgsFeatureSink,
    QgsProcessing,
    QgsProcessingContext,
    QgsProcessingException,
    QgsProcessingFeedback,
    QgsProcessingOutputString,
    QgsProcessingParameterFeatureSink,
    QgsProcessingParameterMultipleLayers,
    QgsProcessingParameterPoint,
    QgsProcessingParameterString,
    QgsProject,
    QgsVectorLayer,
)

from ..ask.question_run import Question, QuestionRun
from ..backend.replies import Answer
from ..common.flow import cancellable
from ..common.messages import UserError, tr
from ..project.crs import WGS84
from ..project.features import FeatureRef
from ..project.layers import ProjectLayers
from ..project.state import ProjectState
from ..results.table import TableBuilder
from .base import Algorithm, Parameters, stopping_with_reason, wait_for


class AskQuestion(Algorithm):
    def name(self) -> str:
        return "ask"

    def displayName(self) -> str:
        return tr("Ask a question")

    def shortHelpString(self) -> str:
        return tr(
            "Measures the answer to a question about parcels, and writes its features with all the parcel layer's "
            "fields. A question that GeoVec cannot answer in full stops the algorithm with the reason."
        )

    def question_parameter(self) -> QgsProcessingParameterString:
        return QgsProcessingParameterString("QUESTION", tr("Question"), multiLine=True)

    def question(self, text: str, state: ProjectState) -> Question:
        return Question(text)

    def initAlgorithm(self, _: Any = None) -> None:
        layers = QgsProcessing.SourceType.TypeMapLayer
        for parameter in (
            self.question_parameter(),
            self.parcels_parameter(),
            QgsProcessingParameterString(
                "SELECT", tr("Feature ids of A, B, C…, with commas (default: the layer's selection)"), optional=True
            ),
            QgsProcessingParameterPoint("POINT", tr("Query point"), optional=True),
            QgsProcessingParameterMultipleLayers(
                "LAYERS", tr("Other layers (default: the project's)"), layers, optional=True
            ),
            QgsProcessingParameterString(
                "SEND", tr("Private fields that a server may get, with commas"), optional=True
            ),
            QgsProcessingParameterFeatureSink("OUTPUT", tr("Answer")),
        ):
            self.addParameter(parameter)
        for name, title in (("TEXT", tr("Sentence")), ("READING", tr("Reading")), ("VALUE", tr("Value, as JSON"))):
            self.addOutput(QgsProcessingOutputString(name, title))

    def prepareAlgorithm(self, parameters: Parameters, context: QgsProcessingContext, _: Any) -> bool:
        project = context.project() or QgsProject.instance()
        parcels = self.parcels(parameters, context)
        with stopping_with_reason():
            state = ProjectState.load(project)
            question = self.question(self.parameterAsString(parameters, "QUESTION", context), state)
            question.selection = _selection(parcels, self.parameterAsString(parameters, "SELECT", context))
            question.send = [name.strip() for name in self.parameterAsString(parameters, "SEND", context).split(",")]
            if parameters.get("POINT"):
                question.point = self._point(parameters, context)
            others = self.parameterAsLayerList(parameters, "LAYERS", context) or state.usable_layers(project)
            self._run = QuestionRun(question, ProjectLayers(state, parcels, others))
        related = [column for column in state.columns.get(parcels.id(), []) if column[0]]
        own = [["", name] for name in self._run.project_layers.parcels.field_names]
        self._builder = TableBuilder(self._run.project_layers, project, own + related)
        return True

    def processAlgorithm(
        self, parameters: Parameters, context: QgsProcessingContext, feedback: QgsProcessingFeedback
    ) -> Parameters:
        answer = wait_for(cancellable(self._measure(), feedback))
        if not answer.answered:
            remedy = tr(" To allow it, name them under SEND, or ask once in the panel.") * bool(self._run.unshared)
            raise QgsProcessingException(answer.text + remedy)
        for line in (answer.text, answer.reading, *answer.notes):
            feedback.pushInfo(line)
        table = self._builder.build(answer)
        sink, output = self.parameterAsSink(parameters, "OUTPUT", context, table.fields(), table.wkb_type(), table.crs)
        if not sink.addFeatures(table.features(), QgsFeatureSink.Flag.FastInsert):
            raise QgsProcessingException(self.writeFeatureError(sink, parameters, "OUTPUT"))
        return {
            "OUTPUT": output,
            "TEXT": answer.text,
            "READING": answer.reading,
            "VALUE": json.dumps(answer.value),
        }

    def _point(self, parameters: Parameters, context: QgsProcessingContext) -> list[float]:
        if not self.parameterAsPointCrs(parameters, "POINT", context).isValid():
            raise UserError(tr("The point has no CRS: write it as -71.13,42.39 [EPSG:4326]."))
        point = self.parameterAsPoint(parameters, "POINT", context, WGS84)
        return [point.x(), point.y()]

    async def _measure(self) -> Answer:
        answer = await self._run.measure(await self.connection.client())
        if answer is None:
            raise UserError(tr("That question is about how the map looks: ask it in the GeoVec panel."))
        return answer


class RunSavedQuestion(AskQuestion):
    def name(self) -> str:
        return "runsaved"

    def displayName(self) -> str:
        return tr("Run a saved question")

    def question_parameter(self) -> QgsProcessingParameterString:
        return QgsProcessingParameterString("QUESTION", tr("Name of a question saved in the project"))

    def question(self, text: str, state: ProjectState) -> Question:
        if text not in state.saved:
            names = "; ".join(state.saved) or tr("none; save one in the GeoVec panel")
            raise UserError(
                tr("No saved question is called '{name}'. The project has: {names}.").format(name=text, names=names)
            )
        return Question(state.saved[text]["question"], query=state.saved[text]["query"])


def _selection(layer: QgsVectorLayer, listed: str) -> list[FeatureRef]:
    try:
        ids = [int(part) for part in listed.split(",")] if listed.strip() else sorted(layer.selectedFeatureIds())
    except ValueError as error:
        raise UserError(tr("Feature ids are whole numbers: write them as 12,7,31.")) from error
    return [FeatureRef(layer.id(), feature) for feature in ids]
