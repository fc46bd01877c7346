"""Every byte that the plugin sends to a server, recorded on its way to a real one."""

import pytest
from plugin.backend.connection import BackendSettings
from qgis.core import QgsApplication
from recorder import ADDRESSES, OWNERS, PHONES, PINS, PRICES, recording


@pytest.fixture(scope="module")
def server(start_server):
    return start_server()


@pytest.fixture
def wire(server):
    url, token = server
    with recording(int(url.rpartition(":")[2])) as relay:
        assert QgsApplication.authManager().setMasterPassword("for the tests", True)
        settings = BackendSettings(url=relay.url)
        settings.store_token(token)
        settings.save()
        yield relay


@pytest.fixture
def town(add_layer, box):
    columns = zip(PINS, OWNERS, ADDRESSES, PHONES, PRICES, ["orchard", "bakery"] * 10, strict=True)
    fields = ["pin:string", "owner:string", "address:string", "phone:string", "sale_price:integer", "land_use:string"]
    add_layer("customers", [("POINT(500010 5000050)", "Ada Okonkwo")], "Point", ["name:string"])
    return add_layer("parcels", [(box(20 * n, 0, 20, 30), *row) for n, row in enumerate(columns)], fields=fields)


def test_no_owner_address_phone_or_id_leaves(wire, town, dock, select, ask, queries):
    select(dock, town, 2)
    assert ask(dock, "How big is A?").value == pytest.approx(600, rel=1e-3)
    assert PINS[0] in ask(dock, "Which parcels border A?").text
    ask(dock, "Which parcels within 300 ft border A?")
    assert ask(dock, "How many parcels are orchards?").value == 10
    assert ask(dock, queries.where(queries.field_is("owner", "Quillfeather"))).features == [5, 6]
    assert ask(dock, queries.where(queries.field_is("phone", PHONES[8]))).features == [9]
    owner = {"kind": "values", "measures": [{"kind": "field", "field": "owner"}]}
    assert ask(dock, {"subject": queries.letters("A"), "output": owner}).value == "Borden"
    assert "Ada Okonkwo" in ask(dock, {"subject": {"layer": "customers"}}).text
    assert wire.leaked() == set()
    assert b"orchard" in wire.sent


def test_a_name_in_the_question_is_all_that_goes(wire, town, dock, ask):
    assert ask(dock, "How many parcels are on Juniper Lane?").value == 5
    assert wire.leaked() == {"Juniper"}
    assert b"7001 Juniper" not in wire.sent


def test_a_private_field_goes_only_once_it_is_allowed(wire, town, dock, ask, queries, press):
    dear = {"kind": "compare", "measure": {"kind": "field", "field": "sale_price"}, "op": ">", "value": {"value": 7e6}}
    assert ask(dock, queries.where(dear)).code == "needs_permission"
    assert wire.leaked() == set()
    press(dock.history.cards[0], "Send and answer")
    assert len(ask(dock, None).features) == len(ask(dock, queries.where(dear)).features) == 20
    assert wire.leaked() == {"76540"}


def test_a_joined_table_and_a_named_parcel_leak_nothing(wire, town, add_layer, dock, ask, queries):
    rows = [("", PINS[at], OWNERS[at], "solar") for at in (2, 2, 6)]
    add_layer("permits", rows, "None", ["pin:string", "applicant:string", "type:string"])
    assert ask(dock, queries.where({"kind": "linked", "to": {"layer": "permits"}})).features == [3, 7]
    assert wire.leaked() == set()
    assert ask(dock, "Which parcels border 7001 Juniper Ln?").features == [2]
    assert b"Juniper Lane" not in wire.sent
