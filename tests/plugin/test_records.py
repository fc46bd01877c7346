"""Tables, codes, units and replies, through the dock."""

import pytest
from plugin.project.state import ProjectState
from plugin.settings.dialog import SettingsDialog
from qgis.core import QgsEditorWidgetSetup, QgsRelation


def field(name):
    return {"kind": "field", "field": name}


def over(measure, value, unit=None):
    return {"kind": "compare", "measure": measure, "op": ">", "value": {"value": value, "unit": unit}}


def add_table(add_layer, name, rows, fields):
    return add_layer(name, [("", *row) for row in rows], "None", fields)


@pytest.fixture
def lots(add_layer, box):
    rows = [
        ("A-1", "05", "7 Mill Lane", 90, 4),
        ("A-2", "11", "9 Mill Lane", 400, 2),
        ("A-3", "05", "11 Mill Lane", 50, 3),
    ]
    fields = ["pin:string", "land_use:string", "address:string", "garden:integer", "c7:integer"]
    layer = add_layer("parcels", [(box(20 * n, 0), *row) for n, row in enumerate(rows)], fields=fields)
    layer.setEditorWidgetSetup(1, QgsEditorWidgetSetup("ValueMap", {"map": [{"Orchard": "05"}, {"Bakery": "11"}]}))
    return layer


def test_a_value_maps_labels_are_asked_and_answered(lots, dock, ask, select):
    assert ask(dock, "Which parcels are orchards?").features == [1, 3]
    select(dock, lots, 2)
    assert ask(dock, "What is the land use of A?").value == "Bakery"


def test_a_parcel_is_found_by_its_address_or_id(lots, dock, ask):
    assert ask(dock, "Which parcels border 11 Mill Ln?").features == [2]
    assert ask(dock, "Which parcels border parcel A-2?").features == [1, 3]


def test_a_table_is_joined_by_its_values_or_by_a_relation(project, lots, add_layer, dock, ask, queries):
    add_table(add_layer, "permits", [("A-1", 10), ("A-3", 900), ("A-3", 5)], ["pin:string", "fee:integer"])
    fee = {"kind": "record", "table": "permits", "measure": field("fee")}
    assert ask(dock, queries.where(over(fee, 100))).features == [3]

    visits = add_table(add_layer, "visits", [(2,), (2,), (4,)], ["x:integer"])
    relation = QgsRelation()
    relation.setId("visits")
    relation.setName("visits")
    relation.setReferencingLayer(visits.id())
    relation.setReferencedLayer(lots.id())
    relation.addFieldPair("x", "c7")
    project.relationManager().addRelation(relation)
    assert ask(dock, queries.where({"kind": "linked", "to": {"layer": "visits"}})).features == [1, 2]
    assert len(ask(dock, {"subject": {"layer": "visits"}}).features) == len(dock.session.latest.table.rows) == 3


def test_a_unit_is_asked_once_and_kept_with_the_project(project, lots, dock, ask, queries):
    large = queries.where(over(field("garden"), 100, "m2"))
    assert ask(dock, large).choices
    assert ask(dock, "square metres").features == [2]
    assert ProjectState.load(project).roles == {lots.id(): {"fields": {"garden": {"unit": "m2"}}}}
    assert ask(dock, large).features == [2]


def test_the_abutter_rule_is_asked_once(lots, dock, ask, select):
    select(dock, lots, 1)
    assert len(ask(dock, "List the abutters of A").choices) > 2
    assert ask(dock, "1").features == [2]
    select(dock, lots, 3)
    assert ask(dock, "List the abutters of A").features == [2]


def test_a_corrected_role_answers_the_next_question(lots, dock, ask, until, select):
    select(dock, lots, 1)
    assert not ask(dock, "What did A sell for?").answered
    dialog = SettingsDialog(dock.session, dock)
    until(lambda: not dialog.roles.loading.running)
    box = dialog.roles.boxes[lots.id(), "c7", "role"]
    box.setCurrentIndex(box.findData("sale_price"))
    dialog.accept()
    assert ask(dock, "What did A sell for?").value == 4


def test_what_an_adjustment_dropped_can_be_asked(lots, dock, ask, queries):
    assert ask(dock, queries.where(over(field("c7"), 2))).features == [1, 3]
    dock.session.adjust(
        dock.session.latest.record, {**dock.session.latest.answer.query, **queries.where(over(field("c7"), 3))}
    )
    assert ask(dock, None).features == [1]
    assert ask(dock, "Which ones dropped out?").features == [3]
