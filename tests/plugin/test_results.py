"""The results table and its exports."""

import csv

import pytest
from plugin.results.table import Row, Table
from qgis.core import QgsRelation
from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtWidgets import QApplication


@pytest.fixture
def notice_list(dock, street, select, ask, queries):
    select(dock, street, 2)
    ask(dock, queries.within(45))
    return dock.results


def test_rows_sort_select_and_zoom(notice_list, street, canvas, until):
    notice_list.view.sortByColumn(1, Qt.SortOrder.DescendingOrder)
    until(lambda: notice_list.table.rows[0].values == ["P-4", pytest.approx(40, abs=0.05)])
    notice_list.view.selectRow(0)
    notice_list.zoom.click()
    until(lambda: canvas.extent().width() < 100)
    assert canvas.extent().contains(street.getGeometry(4).boundingBox())
    notice_list.select.click()
    assert street.selectedFeatureIds() == [4]


def test_a_notice_list_has_a_row_for_each_owner(notice_list, project, street, add_layer, until, choose, save_to):
    rows = [("", "P-1", "First heir"), ("", "P-1", "Second heir"), ("", "P-4", "@Trust"), ("", "P-5", "Too far")]
    owners = add_layer("owners", rows, "None", ["lot:string", "holder:string"])
    relation = QgsRelation()
    relation.setId("owns")
    relation.setName("owns")
    relation.setReferencedLayer(street.id())
    relation.setReferencingLayer(owners.id())
    relation.addFieldPair("lot", "lot_id")
    project.relationManager().addRelation(relation)
    choose(notice_list.columns, "owner")
    choose(notice_list.columns, "owners: holder")
    until(lambda: "holder" in notice_list.table.columns)

    path = save_to("list.csv")
    choose(notice_list.export, "Save as CSV…")
    until(path.exists)
    with path.open(encoding="utf-8-sig", newline="") as file:
        assert sorted((row["lot_id"], row["owner"], row["holder"]) for row in csv.DictReader(file)) == [
            ("P-1", "Quillfeather", "First heir"),
            ("P-1", "Quillfeather", "Second heir"),
            ("P-3", "'=Thistlewood()", ""),
            ("P-4", "<b>Ünderhay</b>", "'@Trust"),
        ]


def test_copy_and_add_as_layer(notice_list, dock, project, street, until, choose):
    choose(notice_list.export, "Copy")
    until(lambda: "P-4\t" in QApplication.clipboard().text())
    choose(notice_list.export, "Add as layer")
    until(lambda: project.count() == 2)
    (added,) = project.mapLayersByName("A saved question")
    areas = {feature["lot_id"]: feature.geometry().area() for feature in added.getFeatures()}
    assert areas == {"P-1": 400, "P-3": 200, "P-4": 800}
    assert dock.session.state.usable_layers(project) == [street]


def test_a_screen_shows_its_counts_and_a_breakdown_has_no_features(dock, street, select, ask, queries):
    select(dock, street, 2)
    answer = ask(dock, queries.where(queries.near(queries.letters(), 45), queries.field_is("use", "house")))
    assert [step.remaining for step in answer.steps] == [3, 2]
    assert dock.history.cards[0].steps.text().startswith("3")

    ask(dock, {"output": {"kind": "count", "by": {"kind": "field", "field": "use"}}})
    assert [row.values[:2] for row in dock.results.table.rows] == [["house", 3], ["shop", 2]]


def test_names_that_look_like_code_stay_text(dock, project, add_layer, box, ask, queries, choose, save_to, until):
    field, value = '=use" OR 1=1 --', "[% 1+1 %] ') OR ('a'='a"
    rows = [(box(0, 0), "+cmd|' /c calc'!A0", value), (box(30, 0), "-12", "house")]
    layer = add_layer('<img src=x> " ; --', rows, fields=["lot_id:string", "use:string"])
    layer.setFieldAlias(1, field)
    assert ask(dock, queries.where(queries.field_is(field, value))).features == [1]
    assert "+cmd|' /c calc'!A0" in dock.history.cards[0].text.text()

    path = save_to("list.csv")
    choose(dock.results.export, "Save as CSV…")
    until(path.exists)
    with path.open(encoding="utf-8-sig", newline="") as file:
        assert list(csv.reader(file)) == [["lot_id", f"'{field}"], ["'+cmd|' /c calc'!A0", value]]
    dock.results.select.click()
    assert (layer.selectedFeatureIds(), layer.subsetString()) == ([1], "")
    choose(dock.results.export, "Add as layer")
    until(lambda: project.count() == 2)
    (added,) = project.mapLayersByName("A saved question")
    assert [feature[field] for feature in added.getFeatures()] == [value]


@pytest.mark.parametrize(("text", "written"), [("lot;=1+1", "lot;'=1+1"), (" @x", "' @x"), ("-4.5", "-4.5")])
def test_no_part_of_a_cell_runs_as_a_formula(text, written):
    rows = [Row(None, [text])]
    assert Table(["note"], rows, {}, None).as_csv(rows).splitlines() == ["note", written]
