"""The shipped model in the panel, and the picture that it is given."""

import pytest
from plugin.ask.question_run import Question, QuestionRun
from plugin.backend.connection import BackendSettings, Connection
from plugin.backend.installation import Installation
from plugin.canvas.heat_map import HeatGrid
from plugin.export.render import render_scene
from plugin.project.layers import ProjectLayers
from plugin.project.state import ProjectState
from qgis.core import (
    QgsAnnotationMarkerItem,
    QgsAnnotationPointTextItem,
    QgsCoordinateReferenceSystem,
    QgsCoordinateTransform,
    QgsMarkerSymbol,
    QgsPoint,
    QgsPointXY,
)
from qgis.PyQt.QtGui import QImage

MARKER = "Which parcel is under the red marker?"


@pytest.fixture(scope="module")
def with_backbone(tmp_path_factory):
    connection = Connection(Installation(tmp_path_factory.mktemp("backend")))
    yield connection
    connection.local.stop()


@pytest.fixture
def model_dock(open_dock, with_backbone):
    BackendSettings().save()
    return open_dock(with_backbone)


@pytest.fixture
def marked_street(project, street, canvas):
    """The first four lots are in view, and a red marker is on the second."""
    street.renderer().setSymbol(street.renderer().symbol().createSimple({"color": "#f5efe0"}))
    marker = QgsAnnotationMarkerItem(QgsPoint(street.getGeometry(2).centroid().asPoint()))
    marker.setSymbol(QgsMarkerSymbol.createSimple({"color": "#ff0000", "size": "4"}))
    project.mainAnnotationLayer().setCrs(street.crs())
    project.mainAnnotationLayer().addItem(marker)
    canvas.setExtent(street.getGeometry(1).combine(street.getGeometry(4)).boundingBox().buffered(5))
    return street


def test_the_shipped_model_answers_beside_the_measurement(model_dock, sample, select, ask, choose, until):
    dock, parcels = model_dock, sample["parcels"]
    a, b, c, _ = ids = 905, 869, 860, 866
    select(dock, parcels, *ids)
    closer = min((a, b), key=lambda one: parcels.getGeometry(one).distance(parcels.getGeometry(c)))
    answer = ask(dock, "Which is closer to C, A or B?")

    card = dock.history.cards[0]
    assert answer.features == card.record.answer.model.features == [closer]
    assert "agrees" in card.model.mark.toolTip()
    assert not card.model.disagreement.text()
    choose(card.more, "Attribution (Grad × Activation)")
    until(lambda: not dock.session.busy)
    assert len(dock.session.subject.overlay.heat_maps) == 1, dock.history.cards[0].record.answer.notes


def test_a_parcel_is_picked_from_the_picture_explained_and_measured(model_dock, marked_street, ask, choose, until):
    dock, overlay = model_dock, model_dock.session.subject.overlay
    answer = ask(dock, MARKER)
    assert (answer.source, answer.features) == ("model", [2]), answer.text
    card = dock.history.cards[0]
    assert "not a measurement" in card.source.text()
    assert "P-2" in card.text.text()
    assert overlay.bands[0].asGeometry().hausdorffDistance(marked_street.getGeometry(2)) < 0.01

    choose(card.more, "Association")
    until(lambda: overlay.heat_maps and not dock.session.busy)
    choose(dock.history.cards[0].more, "Explain the model's answer")
    until(lambda: not dock.session.busy)
    assert "own words, which nothing has checked" in dock.history.cards[0].model.explanation.text()

    answer = ask(dock, "How big is it?")
    assert (answer.source, answer.value) == ("measured", pytest.approx(600, rel=1e-3))
    assert overlay.heat_maps == []
    marked_street.selectByIds([4])
    assert ask(dock, "How big is it?").value == pytest.approx(800, rel=1e-3)


def test_the_picture_is_the_view_with_its_markers_and_for_a_server_no_words(
    dock, project, canvas, marked_street, finish
):
    def colours(labels):
        png = finish(render_scene(project, scene, marked_street.crs(), [], labels)).png
        image = QImage.fromData(png)
        return {(x, y): image.pixelColor(x, y).name() for x in range(0, 512, 2) for y in range(0, 512, 2)}

    project.mainAnnotationLayer().addItem(QgsAnnotationPointTextItem("MMMM", QgsPointXY(500_060, 5_000_050)))
    marked_street.selectByIds([1, 2])
    run = QuestionRun(Question(MARKER, view=canvas.mapSettings()), ProjectLayers.of_project(project, ProjectState()))
    assert finish(run.measure(finish(dock.session.connection.client()))) is None
    scene, view = run.scene, canvas.extent()
    assert scene.bounds[2] - scene.bounds[0] == pytest.approx(view.width(), rel=0.01)
    assert len(scene.parcels) == 4

    private = colours(labels=False)
    assert private[2 * round(256 * (500_035 - view.xMinimum()) / view.width()), 256] == "#ff0000"
    assert "#ffff00" not in private.values()
    assert {colour for (_, y), colour in private.items() if y < 200} == {"#ffffff"}
    assert {colour for (_, y), colour in colours(labels=True).items() if y < 200} != {"#ffffff"}


def test_a_crowded_view_asks_to_zoom_in_and_a_missing_backbone_is_named(dock, sample, canvas, ask):
    canvas.setExtent(sample["parcels"].extent())
    assert "zoom in" in ask(dock, MARKER).text
    canvas.setExtent(sample["parcels"].getGeometry(905).centroid().buffer(10, 1).boundingBox())
    assert ask(dock, MARKER) is None
    assert "no complete model" in dock.question.error.text()


def test_an_overlay_lies_on_its_ground_in_any_crs_and_rotation(dock, project, canvas, street):
    mercator = QgsCoordinateReferenceSystem("EPSG:3857")
    placing = QgsCoordinateTransform(street.crs(), mercator, project)
    corners = [QgsPointXY(500_000 + x, 5_000_000 + y) for x, y in ((0, 100), (100, 100), (100, 0), (0, 0))]
    canvas.setDestinationCrs(mercator)
    canvas.setExtent(placing.transformBoundingBox(street.extent()))
    dock.session.subject.overlay.show_heat(HeatGrid([[0, 1], [0, 0]], corners, street.crs()))
    canvas.setRotation(70)
    canvas.setCenter(placing.transform(corners[0]))
    image = canvas.grab().toImage()

    def green(x, y):
        pixel = canvas.getCoordinateTransform().transform(placing.transform(500_000 + x, 5_000_000 + y))
        return image.pixelColor(round(pixel.x()), round(pixel.y())).green()

    assert green(85, 85) < 160  # The north-east is magenta, and the rest is left white.
    assert green(15, 85) == green(85, 15) == green(15, 15) == 255
