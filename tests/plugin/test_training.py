"""The trainer's window, on a real backend with a stand-in for the training itself."""

import json
import zipfile

import pytest
from qgis.PyQt.QtWidgets import QMessageBox


@pytest.fixture
def window(dock, street, until):
    dock.footer.train.click()
    window = dock.footer.training
    until(lambda: not window.train.running and not window.checkpoints.busy)
    return window


@pytest.fixture
def train(window, until):
    """Trains to the end, and gives the last word on it."""

    def train():
        window.train.start.click()
        until(lambda: not window.train.running and not window.checkpoints.busy)
        return window.train.status.text()

    return train


def test_a_training_shows_its_progress_and_then_its_scores(dock, window, hold, until):
    window.train.start.click()
    until(lambda: window.train.progress.value() == 40)
    assert window.train.status.text() == "Tuning: about 5 min left"
    assert dock.footer.train.text() == "Training: 40%"
    plot = window.train.plot.grab().toImage()
    assert "#2f86d6" in {plot.pixelColor(x, y).name() for x in range(plot.width()) for y in range(plot.height())}

    window.close()
    hold.unlink()
    until(window.checkpoints.scores.topLevelItemCount)
    own = window.checkpoints.scores.topLevelItem(0)
    assert [own.text(column) for column in range(3)] == ["Your layer (20 questions)", "80.0%", "95.0%"]
    assert window.checkpoints.summary.text() == "It is better."
    assert dock.footer.train.text() == "Train…"


def test_a_checkpoint_is_used_downloaded_deleted_and_imported(
    dock, window, train, street, select, ask, queries, sent, save_to, until, monkeypatch
):
    def checkpoints_asked():
        sent.clear()
        ask(dock, queries.largest())
        return {json.loads(body)["checkpoint"] for _, path, body in sent if path in ("read", "jobs")}

    box = window.checkpoints
    select(dock, street, 1, 2)
    window.train.name.setText("<b>Ours</b>")
    train()
    assert checkpoints_asked() == {None}
    box.use.click()
    until(lambda: "Checkpoint: <b>Ours</b>" in dock.footer.backend.text())
    assert len(checkpoints_asked() - {None}) == 1

    path, count = save_to("copy.zip"), box.list.count()
    box.download.click()
    until(path.exists)
    assert "weights.safetensors" in zipfile.ZipFile(path).namelist()
    monkeypatch.setattr(QMessageBox, "question", lambda *_: QMessageBox.StandardButton.Yes)
    box.delete.click()
    until(lambda: box.list.count() == count - 1)
    assert checkpoints_asked() == {None}

    box.bring.click()
    until(lambda: not box.busy)
    assert box.list.currentItem().text().startswith("copy, "), box.status.text()
    path.write_bytes(path.read_bytes()[:5000])
    box.bring.click()
    until(lambda: not box.busy)
    assert "damaged" in box.status.text()


def test_cancel_and_a_refusal_leave_the_way_open(window, train, hold, until):
    count = window.checkpoints.list.count()
    window.train.start.click()
    until(lambda: window.train.plot.losses)
    window.train.cancel.click()
    until(lambda: not window.train.running)
    assert window.train.status.text() == "Cancelled."

    refusal = hold.rename(hold.with_name("refuse"))
    said = train()
    refusal.unlink()
    assert "too few polygons" in said
    assert train().startswith("Done")
    assert window.checkpoints.list.count() == count + 1


def test_only_geometry_and_the_corrections_are_sent(dock, window, train, street, sent):
    dock.session.state.corrections["Any whoppers?"] = "Which parcels are over 700 m2?"
    for teach in (False, True):
        window.train.corrections.setChecked(teach)
        street.dataProvider().deleteFeatures([1 + teach])  # So that the server lacks the layer.
        sent.clear()
        train()
        (page,) = (json.loads(body) for method, _, body in sent if method == "PUT")
        (request,) = (json.loads(body) for method, path, body in sent if (method, path) == ("POST", "trainings"))
        assert page["columns"] == {}
        assert [pair["question"] for pair in request.get("corrections", [])] == ["Any whoppers?"] * teach
        assert ("catalogue" in request) == teach
