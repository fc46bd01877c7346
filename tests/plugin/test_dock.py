"""Asking in the panel."""

import json
import zipfile

import pytest
from plugin.dock.model_inputs import save_inputs
from plugin.project.crs import WGS84
from plugin.project.state import ProjectState
from qgis.core import QgsCoordinateReferenceSystem, QgsCoordinateTransform, QgsPointXY
from qgis.PyQt.QtCore import QPoint, Qt
from qgis.PyQt.QtWidgets import QDoubleSpinBox, QInputDialog, QLabel


def click_map(qtbot, canvas, point):
    pixel = canvas.getCoordinateTransform().transform(point)
    qtbot.mouseClick(canvas.viewport(), Qt.MouseButton.LeftButton, pos=QPoint(round(pixel.x()), round(pixel.y())))


def centre(layer, feature):
    return layer.getFeature(feature).geometry().centroid().asPoint()


def test_picked_parcels_are_lettered_in_the_order_clicked(qtbot, dock, canvas, street, until):
    canvas.setRotation(30)
    canvas.zoomByFactor(1.3)
    subject = dock.session.subject
    dock.subject.pick.click()
    for feature, expected in ((4, ["P-4"]), (2, ["P-4", "P-2"]), (5, ["P-4", "P-2", "P-5"]), (2, ["P-4", "P-5"])):
        click_map(qtbot, canvas, centre(street, feature))
        until(lambda expected=expected: list(subject.names.values()) == expected)

    assert sorted(street.selectedFeatureIds()) == [4, 5]
    for badge, letter, feature in zip(subject.overlay.badges, "AB", (4, 5), strict=True):
        pixel = canvas.getCoordinateTransform().transform(centre(street, feature))
        assert (badge.text, badge.x(), badge.y()) == (letter, pytest.approx(pixel.x()), pytest.approx(pixel.y()))
    dock.close()
    assert subject.overlay.badges == []
    assert canvas.mapTool() is None


def test_letters_follow_qgis_selection_and_can_be_reordered(dock, street, until, ask, queries):
    street.selectByIds([4])
    street.select(1)
    until(lambda: dock.subject.letters.count() == 2)
    assert ask(dock, queries.area("A")).value == pytest.approx(800, rel=1e-3)

    dock.subject.letters.setCurrentRow(1)
    dock.subject.letters.actions()[0].trigger()
    assert ask(dock, queries.area("A")).value == pytest.approx(400, rel=1e-3)
    assert [card.record.letters[0][2] for card in dock.history.cards] == ["P-1", "P-4"]


def test_the_point_tool_sets_the_query_point(qtbot, dock, canvas, street, ask, queries):
    dock.subject.place.click()
    click_map(qtbot, canvas, centre(street, 4))
    holding = {"kind": "related", "relation": "contains", "to": {"source": "point"}}
    assert ask(dock, queries.where(holding)).features == [4]

    dock.subject.clear.click()
    assert dock.session.subject.overlay.badges == dock.session.subject.overlay.bands == []


def test_the_answer_and_its_evidence_are_drawn(dock, project, street, select, ask, queries):
    select(dock, street, 3)
    answer = ask(dock, queries.within(29))
    assert answer.features == [2]
    assert "P-2" in answer.text
    highlight, radius = (band.asGeometry() for band in dock.session.subject.overlay.bands)
    assert highlight.hausdorffDistance(street.getGeometry(2)) < 0.01
    assert radius.boundingBox().width() == pytest.approx(10 + 2 * 29, abs=0.5)


def test_a_direction_is_drawn_as_an_arrow(dock, street, select, ask, queries):
    select(dock, street, 1, 5)
    direction = {"kind": "direction", "to": queries.letters("A")}
    answer = ask(dock, {"subject": queries.letters("B"), "output": {"kind": "values", "measures": [direction]}})
    assert answer.value == "east"
    _, (left, tip, right) = dock.session.subject.overlay.bands[-1].asGeometry().asMultiPolyline()
    assert tip.distance(centre(street, 5)) < 0.01
    assert max(left.x(), right.x()) < tip.x()


def test_a_threshold_is_changed_in_place(press, dock, street, select, ask, queries):
    select(dock, street, 3)
    ask(dock, queries.within(5))
    card = dock.history.cards[0]
    press(card, "Adjust")
    card.editor.findChild(QDoubleSpinBox).setValue(35)
    card.editor.apply.click()
    assert sorted(ask(dock, None).features) == [1, 2, 4]
    assert "adjusted" in dock.history.cards[0].question.text()


def test_history_and_saved_questions_live_in_the_project(
    dock, project, sample, select, ask, queries, press, choose, tmp_path, monkeypatch
):
    select(dock, sample["parcels"], 30, 12)
    first = ask(dock, queries.area("A")).value
    monkeypatch.setattr(QInputDialog, "getText", lambda *_, **__: ("Size of A", True))
    choose(dock.history.cards[0].more, "Save question…")
    project.write(str(tmp_path / "project.qgz"))
    project.clear()
    assert dock.history.cards == []

    project.read(str(tmp_path / "project.qgz"))
    press(dock.history.cards[0], "Show again")
    assert ask(dock, None).value == first
    parcels = project.mapLayersByName("parcels")[0]
    assert [ref.id for ref in dock.session.subject.selection.features] == [30, 12]
    select(dock, parcels, 12)
    choose(dock.question.saved, "Size of A")
    assert ask(dock, None).value == pytest.approx(parcels.getGeometry(12).area(), rel=1e-3)


def test_a_newer_plugins_state_is_left_alone(dock, project, street, ask, queries):
    project.writeEntry("geovec", "state", '{"version": 99}')
    dock.session.load()
    assert "update the plugin" in dock.question.error.text()
    ask(dock, queries.where())
    assert project.readEntry("geovec", "state")[0] == '{"version": 99}'


def test_every_example_is_answered(dock, project, sample, select, ask):
    for ids in ((), (905, 869, 860)):
        select(dock, sample["parcels"], *ids)
        if ids:
            spot = QgsCoordinateTransform(project.crs(), WGS84, project).transform(centre(sample["parcels"], 869))
            dock.subject.point_tool.clicked.emit(QgsPointXY(spot))
        dock.question.examples.menu().aboutToShow.emit()
        for question in [action.text() for action in dock.question.examples.menu().actions()]:
            answer = ask(dock, question)
            assert answer.status == "answered", (question, answer.text)


def test_without_the_backbone_the_measured_answer_stands(dock, street, select, ask, queries, save_to):
    select(dock, street, 1, 2)
    assert ask(dock, queries.largest()).features == [2]
    assert any("no complete model" in note for note in dock.history.cards[0].record.answer.notes)

    path = save_to("inputs.zip")
    save_inputs(dock.session.latest, dock)
    with zipfile.ZipFile(path) as archive:
        assert archive.read("scene.png") == dock.session.latest.picture.png
        assert len(json.loads(archive.read("scene.json"))["parcels"]) == 3


@pytest.mark.parametrize(("selected", "cause"), [((), "Nothing is selected"), ((1, 2), "no parcel C")])
def test_a_missing_parcel_is_named_and_the_question_kept(dock, street, select, ask, selected, cause):
    select(dock, street, *selected)
    assert ask(dock, "Which is closer to C, A or B?").status == "unclear"
    assert cause in dock.history.cards[0].text.text()
    assert dock.question.input.text() == "Which is closer to C, A or B?"


def test_unusable_layers_are_named_and_the_question_kept(dock, add_layer, box, ask):
    add_layer("wells", [("POINT(1 1)",)], "Point")
    assert ask(dock, "How big is A?") is None
    assert "no polygon layer" in dock.question.error.text()

    add_layer("plans", [])
    assert ask(dock, "How big is A?") is None
    assert "'plans' is empty" in dock.question.error.text()

    add_layer("lots", [(box(0, 0),)]).setCrs(QgsCoordinateReferenceSystem())
    assert ask(dock, "How big is A?") is None
    assert "'lots' has no CRS" in dock.question.error.text()
    assert dock.question.input.text() == "How big is A?"


def test_names_stay_text_and_the_panel_stays_narrow(press, dock, project, street, select, ask, queries):
    street.setName("<h1>lots</h1>" + "long" * 40)
    dock.session.state.id_fields[street.id()] = "owner"
    select(dock, street, 4)
    ask(dock, queries.where(queries.field_is("owner", "<b>Ünderhay</b>"), queries.near(queries.letters(), 9)))
    ask(dock, queries.within(50))
    press(dock.history.cards[0], "Adjust")
    shown = [label for label in dock.findChildren(QLabel) if "<" in label.text()]
    assert shown
    assert {label.textFormat() for label in shown} == {Qt.TextFormat.PlainText}
    assert dock.minimumSizeHint().width() <= 350
    assert dock.history.widget().minimumSizeHint().width() <= 320
    assert ProjectState.load(project).history[0].letters[0][2] == "<b>Ünderhay</b>"
