"""The algorithms in the toolbox, in a model and in qgis_process."""

import json
import os
import subprocess
import zipfile
from configparser import ConfigParser
from pathlib import Path

import pytest
from plugin.backend.connection import BackendSettings
from plugin.backend.processes import child_environment
from plugin.processing.provider import Provider
from plugin.project.state import ProjectState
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

    def run(algorithm, feedback=None, **parameters):
        if isinstance(algorithm, str):
            algorithm = provider.algorithm(algorithm)
        context, feedback = QgsProcessingContext(), feedback or QgsProcessingFeedback()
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


def test_a_question_about_the_picture_is_sent_to_the_panel(run, street):
    results, log, _ = run("ask", QUESTION="Which parcel is under the red marker?", PARCELS=street)
    assert not results
    assert "ask it in the GeoVec panel" in log


def test_they_run_inside_a_model(run, street, saved):
    model = QgsProcessingModelAlgorithm("Notices", "GeoVec")
    steps = {"runsaved": {"QUESTION": "Notice", "SELECT": "1"}, "finetune": {"NAME": "Ours", "USE": True}}
    for algorithm, inputs in steps.items():
        step = QgsProcessingModelChildAlgorithm(f"geovec:{algorithm}")
        step.setChildId(algorithm)
        for name, value in {"PARCELS": street.id(), **inputs}.items():
            step.addParameterSources(name, [QgsProcessingModelChildParameterSource.fromStaticValue(value)])
        model.addChildAlgorithm(step)
    results = run(model)[0]["CHILD_RESULTS"]
    assert results["runsaved"]["TEXT"].startswith("2 ")
    assert (results["finetune"]["BEFORE"], results["finetune"]["AFTER"]) == (0.8, 0.95)
    assert BackendSettings.load().checkpoint_name == "Ours"


def test_a_cancelled_training_ends_on_the_backend_too(run, street, hold, tmp_path):
    feedback = QgsProcessingFeedback()
    feedback.progressChanged.connect(lambda percent: percent >= 40 and feedback.cancel())
    assert run("finetune", feedback, PARCELS=street)[0] == {}
    hold.unlink()  # The backend trains one at a time, so the next try shows that it has ended.
    results, log, _ = run("finetune", PARCELS=street, OUTPUT=str(tmp_path / "ours.zip"))
    assert "It is better." in log
    assert "weights.safetensors" in zipfile.ZipFile(results["OUTPUT"]).namelist()


def test_the_built_zip_runs_in_qgis_process(project, sample, saved, tmp_path):
    script = Path(__file__).parents[2] / "scripts/build_plugin.py"
    publishing = {**child_environment(), "PLUGIN_TRACKER": "https://example.org/issues?q=100%25"}
    subprocess.run([os.environ["GEOVEC_PYTHON"], script, tmp_path], env=publishing, check=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.zip"))) as archive:
        archive.extractall(tmp_path / "plugins")
    (folder,) = (tmp_path / "plugins").iterdir()
    assert {"__init__.py", "metadata.txt", "LICENSE", "sample.gpkg"} <= {path.name for path in folder.iterdir()}
    assert len(list(folder.glob("geovec-*.whl"))) == 1
    assert not [*folder.rglob("*.pyc"), *folder.rglob(".*")]
    metadata = ConfigParser()
    metadata.read(folder / "metadata.txt")
    assert metadata["general"]["tracker"] == publishing["PLUGIN_TRACKER"]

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

    inputs = ["PARCELS=parcels", "MINUTES=1", f"OUTPUT={tmp_path / 'ours.zip'}"]
    command = ["qgis_process", "run", "geovec:finetune", f"--PROJECT_PATH={tmp_path / 'project.qgz'}", "--", *inputs]
    subprocess.run(command, env=environment, check=True, timeout=120)
    assert "checkpoint.json" in zipfile.ZipFile(tmp_path / "ours.zip").namelist()
