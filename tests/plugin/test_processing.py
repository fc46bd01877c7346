"""The algorithms in the toolbox, in a model and in qgis_process."""

import json
import os
import subprocess
import zipfile
from pathlib import Path

import pytest
from plugin.backend.processes import child_environment
from plugin.processing.provider import Provider
from plugin.state import ProjectState
from qgis.core import (
    QgsApplication,
    QgsProcessingAlgRunnerTask,
    QgsProcessingContext,
    QgsProcessingFeedback,
    QgsProcessingModelAlgorithm,
    QgsProcessingModelChildAlgorithm,
    QgsProcessingModelChildParameterSource,
    QgsVectorLayer,
)
from qgis.PyQt.QtGui import QIcon


@pytest.fixture
def run(qtbot, project, connection):
    """Runs an algorithm on a worker thread, as the toolbox does. Gives its results, its log and its context."""
    provider = Provider(connection, QIcon())
    QgsApplication.processingRegistry().addProvider(provider)

    def run(algorithm, **parameters):
        if isinstance(algorithm, str):
            algorithm = provider.algorithm(algorithm)
        context, feedback = QgsProcessingContext(), QgsProcessingFeedback()
        context.setProject(project)
        task = QgsProcessingAlgRunnerTask(algorithm, {"OUTPUT": "TEMPORARY_OUTPUT", **parameters}, context, feedback)
        if task.isCanceled():  # It failed as it was prepared.
            return {}, feedback.textLog(), context
        with qtbot.waitSignal(task.executed, timeout=120_000) as executed:
            QgsApplication.taskManager().addTask(task)
        return executed.args[1], feedback.textLog(), context

    yield run
    QgsApplication.processingRegistry().removeProvider(provider)


@pytest.fixture
def saved(project, queries):
    ProjectState(saved={"Notice": {"question": "Within 35 m", "query": queries.within(35)}}).save(project)


def test_a_question_is_asked(run, street):
    results, _, context = run("ask", QUESTION="How many parcels are within 35 m of A?", PARCELS=street, SELECT="3")
    assert json.loads(results["VALUE"]) == 3
    assert context.getMapLayer(results["OUTPUT"]).featureCount() == 3


def test_a_saved_question_writes_features_with_their_fields(run, street, saved):
    street.selectByIds([3])
    results, _, context = run("runsaved", QUESTION="Notice", PARCELS=street)
    rows = {
        row["lot_id"]: (row["use"], row.geometry().area())
        for row in context.getMapLayer(results["OUTPUT"]).getFeatures()
    }
    assert rows == {"P-1": ("house", 400), "P-2": ("house", 600), "P-4": ("house", 800)}


@pytest.mark.parametrize(("name", "cause"), [("Notice", "Nothing is selected"), ("Other", "The project has: Notice")])
def test_what_cannot_be_answered_stops_with_the_reason(run, street, saved, name, cause):
    results, log, _ = run("runsaved", QUESTION=name, PARCELS=street)
    assert not results
    assert cause in log


def test_it_runs_inside_a_model(run, street, saved, tmp_path):
    step = QgsProcessingModelChildAlgorithm("geovec:runsaved")
    step.setChildId("notice")
    for name, value in {"QUESTION": "Notice", "PARCELS": street.id(), "SELECT": "1"}.items():
        step.addParameterSources(name, [QgsProcessingModelChildParameterSource.fromStaticValue(value)])
    model = QgsProcessingModelAlgorithm("Notices", "GeoVec")
    model.addChildAlgorithm(step)
    results, _, _ = run(model)
    assert results["CHILD_RESULTS"]["notice"]["TEXT"].startswith("2 ")


def test_the_built_zip_runs_in_qgis_process(project, sample, saved, tmp_path):
    script = Path(__file__).parents[2] / "scripts/build_plugin.py"
    subprocess.run([os.environ["GEOVEC_PYTHON"], script, tmp_path], env=child_environment(), check=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.zip"))) as archive:
        archive.extractall(tmp_path / "plugins")
    (folder,) = (tmp_path / "plugins").iterdir()
    assert {"__init__.py", "metadata.txt", "LICENSE", "sample.gpkg"} <= {path.name for path in folder.iterdir()}
    assert len(list(folder.glob("geovec-*.whl"))) == 1
    assert not list(folder.rglob("*.pyc"))

    project.write(str(tmp_path / "project.qgz"))
    environment = {**os.environ, "QGIS_PLUGINPATH": str(folder.parent), "QGIS_CUSTOM_CONFIG_PATH": str(tmp_path)}
    environment["XDG_DATA_HOME"] = str(tmp_path)
    subprocess.run(["qgis_process", "plugins", "enable", folder.name], env=environment, check=True)
    inputs = ["QUESTION=Notice", "PARCELS=parcels", "SELECT=220", f"OUTPUT={tmp_path / 'notice.gpkg'}"]
    command = ["qgis_process", "run", "geovec:runsaved", f"--PROJECT_PATH={tmp_path / 'project.qgz'}", "--", *inputs]
    subprocess.run(command, env=environment, check=True, timeout=120)

    site = sample["parcels"].getGeometry(220)
    near = {lot["LOC_ID"] for lot in sample["parcels"].getFeatures() if lot.geometry().distance(site) <= 35}
    listed = {row["LOC_ID"] for row in QgsVectorLayer(str(tmp_path / "notice.gpkg")).getFeatures()}
    assert listed == near - {sample["parcels"].getFeature(220)["LOC_ID"]}
