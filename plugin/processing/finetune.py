"""Fine-tuning from Processing, through the same job as the trainer's window."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from qgis.core import (
    QgsProcessingContext,
    QgsProcessingFeedback,
    QgsProcessingOutputNumber,
    QgsProcessingOutputString,
    QgsProcessingParameterBoolean,
    QgsProcessingParameterFileDestination,
    QgsProcessingParameterNumber,
    QgsProcessingParameterString,
    QgsProject,
)

from ..backend.replies import Checkpoint, Training
from ..common.files import write_whole
from ..common.flow import cancellable
from ..common.messages import tr
from ..project.layers import ProjectLayers
from ..project.snapshot import Snapshot
from ..project.state import ProjectState
from ..training import job
from ..training.checkpoints import download_checkpoint, use_checkpoint
from .base import Algorithm, Parameters, stopping_with_reason, wait_for


class FineTune(Algorithm):
    def name(self) -> str:
        return "finetune"

    def displayName(self) -> str:
        return tr("Fine-tune the model")

    def shortHelpString(self) -> str:
        return tr(
            "Trains the model on a layer of 200 polygons or more, going on from the checkpoint in use. The backend "
            "keeps the new checkpoint. A remote one gets the layer's name, CRS and geometry, and none of its fields."
        )

    def initAlgorithm(self, _: Any = None) -> None:
        minutes = {"defaultValue": job.DEFAULT_MINUTES, "minValue": 1, "maxValue": job.MAX_MINUTES}
        for parameter in (
            self.parcels_parameter(),
            QgsProcessingParameterNumber("MINUTES", tr("Minutes"), **minutes),
            QgsProcessingParameterString("NAME", tr("Checkpoint's name (default: the layer's)"), optional=True),
            QgsProcessingParameterBoolean("CORRECTIONS", tr("Also learn the project's corrected questions"), False),
            QgsProcessingParameterBoolean("USE", tr("Answer with the new checkpoint from now on"), False),
            QgsProcessingParameterFileDestination(
                "OUTPUT", tr("Checkpoint"), "Zip files (*.zip)", optional=True, createByDefault=False
            ),
        ):
            self.addParameter(parameter)
        self.addOutput(QgsProcessingOutputString("SUMMARY", tr("Summary")))
        self.addOutput(QgsProcessingOutputNumber("BEFORE", tr("Share of right answers on the layer, before")))
        self.addOutput(QgsProcessingOutputNumber("AFTER", tr("Share of right answers on the layer, after")))

    def prepareAlgorithm(self, parameters: Parameters, context: QgsProcessingContext, _: Any) -> bool:
        project = context.project() or QgsProject.instance()
        parcels = self.parcels(parameters, context)
        teaching = self.parameterAsBoolean(parameters, "CORRECTIONS", context)
        with stopping_with_reason():
            corrected = ProjectLayers.of_project(project, ProjectState.load(project)) if teaching else None
        minutes = self.parameterAsInt(parameters, "MINUTES", context)
        self._plan = job.TrainingPlan(
            Snapshot(parcels), minutes, self.parameterAsString(parameters, "NAME", context), corrected
        )
        return True

    def processAlgorithm(
        self, parameters: Parameters, context: QgsProcessingContext, feedback: QgsProcessingFeedback
    ) -> Parameters:
        output = self.parameterAsFileOutput(parameters, "OUTPUT", context)
        checkpoint = wait_for(self._train(output, feedback))
        if self.parameterAsBoolean(parameters, "USE", context):
            use_checkpoint(checkpoint)
        report = checkpoint.report
        if report is None:
            return {"OUTPUT": output or None}
        feedback.pushInfo(report.summary)
        scores = {"BEFORE": report.before["own"].accuracy, "AFTER": report.after["own"].accuracy}
        return {"OUTPUT": output or None, "SUMMARY": report.summary, **scores}

    async def _train(self, output: str, feedback: QgsProcessingFeedback) -> Checkpoint:
        shown = ""

        def show(training: Training) -> None:
            nonlocal shown
            feedback.setProgress(100 * training.share)
            if shown != job.status_line(training) and training.state == "running":
                shown = job.status_line(training)
                feedback.setProgressText(shown)

        client = await cancellable(self.connection.client(), feedback)
        checkpoint = await job.follow(client, await job.start_training(client, self._plan, feedback), show, feedback)
        if output:
            write_whole(Path(output), await download_checkpoint(client, checkpoint))
        return checkpoint
