"""Runs inside the QGIS desktop for `make screenshots`: a newcomer's way from the zip to a checkpoint of their own.

It fails if a step does, and keeps a picture of each in docs/images.
"""

import os
import sys
import tempfile
import time
import traceback
from pathlib import Path

import pyplugin_installer
from qgis.core import QgsAnnotationMarkerItem, QgsMarkerSymbol, QgsPoint, QgsProject, QgsRectangle
from qgis.PyQt import sip
from qgis.PyQt.QtCore import QPoint, Qt, QTimer
from qgis.PyQt.QtTest import QTest
from qgis.PyQt.QtWidgets import QApplication, QDialog, QDockWidget, QFileDialog, QLineEdit, QToolButton
from qgis.utils import iface, plugins, unloadPlugin

IMAGES = Path("docs/images")
FOUR_PARCELS = (905, 869, 860, 866)
SITE = 220
MARKED = 869
SCREEN = "Which parcels are over 1 acre, outside the flood zone and within 600 m of a subway station?"


def until(condition, seconds=300):
    """A generator, like each step below: QGIS's own event loop runs at every `yield`."""
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError
        yield


def settled():
    for _ in range(8):
        yield
    yield from until(lambda: not iface.mapCanvas().isDrawing())


def photograph(name, widget=None):
    assert not iface.messageBar().items(), [item.text() for item in iface.messageBar().items()]
    yield from settled()
    (widget or iface.mainWindow()).grab().save(str(IMAGES / f"{name}.png"), quality=0)


def choose(button, title):
    button.menu().aboutToShow.emit()
    actions = button.menu().actions()
    actions += [inner for action in actions if action.menu() for inner in action.menu().actions()]
    next(action for action in actions if action.text() == title).trigger()


def pick(dock, parcels, ids, margin):
    canvas, extent = iface.mapCanvas(), QgsRectangle(parcels.getGeometry(ids[0]).boundingBox())
    for feature in ids:
        extent.combineExtentWith(parcels.getGeometry(feature).boundingBox())
    canvas.setExtent(extent.buffered(margin))
    canvas.refresh()
    dock.subject.clear.click()
    if not dock.subject.pick.isChecked():
        dock.subject.pick.click()
    for feature in ids:
        # QGIS keeps a render that was under way when the selection changed, and no person clicks that fast.
        yield from settled()
        pixel = canvas.getCoordinateTransform().transform(parcels.getGeometry(feature).pointOnSurface().asPoint())
        QTest.mouseClick(canvas.viewport(), Qt.MouseButton.LeftButton, pos=QPoint(int(pixel.x()), int(pixel.y())))
        yield from until(lambda feature=feature: feature in parcels.selectedFeatureIds(), 10)


def ask(dock, question):
    dock.question.input.clear()
    QTest.keyClicks(dock.question.input, question)
    QTest.keyClick(dock.question.input, Qt.Key.Key_Return)
    yield from until(lambda: not dock.session.busy)
    assert not dock.question.error.isVisible(), dock.question.error.text()
    answer = dock.history.cards[0].record.answer
    assert answer.status == "answered", answer.text
    yield from until(lambda: dock.session.latest.table)
    print(question, answer.text, answer.model, sep="\n  ", file=sys.__stdout__, flush=True)


def set_up():
    iface.mainWindow().setGeometry(QApplication.primaryScreen().geometry())
    iface.mainWindow().findChild(QDockWidget, "Browser").hide()
    pyplugin_installer.instance().installFromZipFile(os.environ["GEOVEC_ZIP"])
    iface.messageBar().clearWidgets()
    dock = plugins["geovec_qgis"].dock
    yield from photograph("setup", dock)
    if dock.setup.isVisible():
        dock.setup.start.click()
        yield from until(lambda: not dock.setup.running, 3600)
        assert not dock.setup.isVisible(), dock.setup.message.text()
    return dock


def save_csv(dock):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "sites.csv"
        choose(dock.results.export, "Save as CSV…")
        yield from until(QApplication.activeModalWidget)
        dialog = QApplication.activeModalWidget()
        assert isinstance(dialog, QFileDialog)
        dialog.findChild(QLineEdit).setText(str(path))
        QTest.keyClick(dialog.findChild(QLineEdit), Qt.Key.Key_Return)
        yield from until(path.exists, 10)
        assert len(path.read_text().splitlines()) == len(dock.results.table.rows) + 1


def compare(dock, parcels):
    yield from pick(dock, parcels, FOUR_PARCELS, 40)
    yield from ask(dock, "Which is closer to C, A or B?")
    assert dock.history.cards[0].record.answer.model, dock.history.cards[0].record.answer.notes


def plan(dock, parcels):
    yield from pick(dock, parcels, [SITE], 110)
    yield from ask(dock, "Which parcels are within 300 ft of A?")
    choose(dock.results.columns, "UseDesc")
    yield from photograph("notice-list")

    dock.subject.clear.click()
    yield from ask(dock, SCREEN)
    dock.results.zoom.click()
    next(button for button in dock.history.cards[0].findChildren(QToolButton) if button.text() == "Adjust").click()
    yield from photograph("screen")
    yield from save_csv(dock)

    yield from ask(dock, "Which vacant lots have a mean slope under 5% and are within a 4 minute walk of a school?")
    dock.results.zoom.click()
    yield from photograph("walk")


def look(dock, parcels):
    spot, annotations = parcels.getGeometry(MARKED).pointOnSurface(), QgsProject.instance().mainAnnotationLayer()
    marker = QgsAnnotationMarkerItem(QgsPoint(spot.asPoint()))
    marker.setSymbol(QgsMarkerSymbol.createSimple({"color": "red", "outline_color": "white", "size": "5"}))
    annotations.setCrs(parcels.crs())
    annotations.addItem(marker)
    dock.subject.clear.click()
    iface.mapCanvas().setExtent(spot.buffer(28, 1).boundingBox())
    iface.mapCanvas().refresh()
    yield from ask(dock, "Which parcel is under the red marker?")
    assert dock.session.latest.answer.features == [MARKED]
    choose(dock.history.cards[0].more, "Attribution (Grad × Activation)")
    yield from until(lambda: not dock.session.busy)
    yield from photograph("attribution", iface.mapCanvas())
    choose(dock.history.cards[0].more, "Association")
    yield from until(lambda: not dock.session.busy)
    choose(dock.history.cards[0].more, "Explain the model's answer")
    yield from until(lambda: not dock.session.busy)
    assert dock.history.cards[0].record.answer.explanation, dock.history.cards[0].record.answer.notes
    yield from photograph("picture")
    yield from ask(dock, "How big is it?")
    assert abs(dock.session.latest.answer.value / parcels.getGeometry(MARKED).area() - 1) < 1e-3
    annotations.clear()


def train(dock):
    dock.footer.train.click()
    window = dock.footer.training
    yield from until(window.train.start.isEnabled)
    window.train.name.setText("Alewife")
    window.train.minutes.setValue(1)
    window.train.start.click()
    yield from until(lambda: window.train.progress.value() >= 55 or not window.train.running, 1200)
    yield from photograph("training", window)
    yield from until(lambda: not window.train.running and not window.checkpoints.busy, 1200)
    assert window.checkpoints.list.count() == 2, window.train.status.text()
    window.checkpoints.use.click()
    yield from until(lambda: "Alewife" in dock.footer.backend.text(), 10)
    yield from photograph("checkpoints", window)
    window.close()


def tour():
    dock = yield from set_up()
    dock.history.sample.click()
    parcels = QgsProject.instance().mapLayersByName("parcels")[0]
    yield from until(lambda: iface.mapCanvas().layers())
    yield from compare(dock, parcels)
    yield from photograph("dock")
    yield from plan(dock, parcels)
    yield from look(dock, parcels)
    yield from train(dock)
    yield from compare(dock, parcels)

    dock.subject.settings.click()
    dialog = dock.findChild(QDialog)
    dialog.tabs.setCurrentWidget(dialog.backend)
    yield from photograph("settings", dialog)
    dialog.reject()

    backend = plugins["geovec_qgis"].connection.local.process
    assert unloadPlugin("geovec_qgis")
    yield from until(lambda: backend.poll() is not None and sip.isdeleted(dock), 10)


def advance(steps):
    """Leaves abruptly, since QGIS's own exit carries no status."""
    try:
        next(steps)
    except StopIteration:
        os._exit(0)
    except Exception:
        traceback.print_exc(file=sys.__stderr__)
        iface.mainWindow().grab().save(str(Path(tempfile.gettempdir()) / "geovec-tour-failed.png"))
        os._exit(1)
    QTimer.singleShot(100, lambda: advance(steps))


QTimer.singleShot(0, lambda: advance(tour()))
