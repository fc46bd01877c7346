"""What leaves the project."""

import json

from plugin.export.catalogue import project_catalogue
from plugin.project.layers import ProjectLayers
from plugin.project.state import ProjectState
from plugin.settings.dialog import SettingsDialog
from qgis.core import QgsFeedback, QgsFillSymbol, QgsRasterLayer
from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtGui import QColor, QImage


def listed(layer, question, private):
    (entry,) = project_catalogue(ProjectLayers(ProjectState(), layer, []), question, private, QgsFeedback())["layers"]
    return {field["name"]: sorted(field["values"]) for field in entry["fields"]}


def test_a_server_is_told_categories_and_only_the_names_in_the_question(street):
    assert listed(street, "Which shops are near?", True) == {"lot_id": [], "use": ["house", "shop"], "owner": []}
    named = listed(street, "Does Marrowby own p-4?", True)
    assert (named["lot_id"], named["owner"]) == (["P-4"], ["Marrowby"])


def test_the_render_is_the_users_map_without_selection_or_letters(
    dock, project, canvas, street, add_layer, box, select, ask, queries, tmp_path
):
    def fill(layer, colour):
        layer.renderer().setSymbol(QgsFillSymbol.createSimple({"color": colour, "outline_style": "no"}))

    basemap = QImage(10, 10, QImage.Format.Format_RGB32)
    basemap.fill(QColor("#00ff00"))
    basemap.save(str(tmp_path / "basemap.png"))
    (tmp_path / "basemap.pgw").write_text("100\n0\n0\n-100\n499600\n5000400\n")
    raster = QgsRasterLayer(str(tmp_path / "basemap.png"), "basemap")
    raster.setCrs(street.crs())
    project.layerTreeRoot().addLayer(project.addMapLayer(raster, False))
    fill(street, "#0000ff")
    hidden, withheld = (add_layer(name, [(box(0, 0, 50),)]) for name in ("hidden", "withheld"))
    for cover in (hidden, withheld):
        fill(cover, "#ff0000")
        project.layerTreeRoot().insertLayer(0, cover)
    for node in project.layerTreeRoot().findLayers():
        node.setItemVisibilityChecked(node.layer() is not hidden)
    dock.session.state.withheld_layers.append(withheld.id())
    canvas.setRotation(45)
    select(dock, street, 1, 2)
    ask(dock, queries.largest())

    # The window is 65 m wide round the two lots, which are 50 by 20 m.
    picture = QImage.fromData(dock.session.latest.picture.png)
    assert (picture.width(), picture.height()) == (512, 512)
    assert {picture.pixelColor(x, y).name() for x in range(64, 210) for y in range(182, 330)} == {"#0000ff"}
    assert {picture.pixelColor(x, y).name() for x, y in ((54, 256), (256, 172), (256, 340))} == {"#00ff00"}


def test_only_nearby_geometry_is_uploaded_and_only_once(dock, add_layer, box, select, ask, queries, sent):
    layer = add_layer("lots", [(box(x, 777), "secret") for x in (0, 30, 5000)], fields=["owner:string"])
    select(dock, layer, 1)
    ask(dock, queries.within(20))
    ask(dock, queries.within(25))
    (page,) = (json.loads(body) for method, _, body in sent if method == "PUT")
    assert (sorted(page["ids"]), page["columns"]) == ([1, 2], {})


def test_what_is_unticked_in_the_settings_stays_out(dock, street, add_layer, ask, queries, sent):
    add_layer("burials", [("POINT(1 1)",)], "Point")
    dialog = SettingsDialog(dock.session, dock)
    for name in ("burials", "use"):
        (item,) = dialog.data.tree.findItems(name, Qt.MatchFlag.MatchRecursive)
        item.setCheckState(0, Qt.CheckState.Unchecked)
    dialog.accept()
    ask(dock, queries.where())
    ask(dock, "How many parcels are there?")
    assert not any(word in body for *_, body in sent for word in ("burials", "house"))
    assert ask(dock, queries.where(queries.field_is("use", "shop"))).status == "unclear"


def test_a_term_is_understood(dock, street, ask):
    dialog = SettingsDialog(dock.session, dock)
    dialog.terms.word.setText("mercantile")
    dialog.terms.field.setField("use")
    dialog.terms.values.setCheckedItems(["shop"])
    dialog.accept()
    answer = ask(dock, "List all mercantile parcels")
    assert sorted(answer.features) == [3, 5], answer.text


def test_of_many_values_those_like_the_question_are_listed(add_layer):
    names = [f"{number} Elm Street" for number in range(400)] + ["Rua São João", "Massachusetts Ave", "Amass Lane"]
    layer = add_layer("lots", [("", name, 0.5) for name in names], fields=["address:string", "acres:double"])
    found = listed(layer, "Near sao joao or Mass Avenue?", False)
    assert {"* sao joao *", "massachusetts Avenue"} <= set(found["address"])
    assert not any("Elm" in value or "Amass" in value for value in found["address"])
    assert found["acres"] == []


def test_the_render_survives_a_missing_datum_grid(dock, sample, select, ask, queries):
    select(dock, sample["parcels"], 905)  # The sample's NAD83 prefers a grid that QGIS does not ship.
    holds = {"kind": "related", "relation": "contains", "to": {"source": "point"}}
    dock.session.subject.set_point([-71.128, 42.393])
    ask(dock, {"subject": queries.letters("A"), "output": {"kind": "check", "conditions": [holds]}})
    picture = QImage.fromData(dock.session.latest.picture.png)
    assert "#f5efe0" in {picture.pixelColor(x, x).name() for x in range(512)}
