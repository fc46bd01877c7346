"""Every byte that `geovec ask --backend` sends, recorded on its way to a real server."""

import json

import geopandas as gpd
import pytest
import shapely
from recorder import ADDRESSES, OWNERS, PHONES, PINS, PRICES, recording
from typer.testing import CliRunner

from geovec.answer import Project
from geovec.cli.app import app
from geovec.query.catalogue import Term
from geovec.query.schema import Query
from geovec.server.client import RemoteBackend


@pytest.fixture
def wire(server, models):
    models.release.set()
    with recording(server.port) as relay:
        relay.token = server.tokens[0]
        yield relay


@pytest.fixture
def town(tmp_path):
    lots = [shapely.box(500_000 + 20 * n, 5e6, 500_020 + 20 * n, 5e6 + 30) for n in range(20)]
    fields = {"pin": PINS, "owner": OWNERS, "address": ADDRESSES, "phone": PHONES, "sale_price": PRICES}
    fields["land_use"] = ["orchard", "bakery"] * 10
    path = tmp_path / "town.gpkg"
    gpd.GeoDataFrame(fields, geometry=lots, crs=32632).to_file(path, layer="parcels")
    for layer, name in (("customers", "Ada Okonkwo"), ("schools", "Hilltop Academy")):
        points = [shapely.Point(500_010, 5e6 + 50)]
        gpd.GeoDataFrame({"name": [name]}, geometry=points, crs=32632).to_file(path, layer=layer)
    return path


@pytest.fixture
def ask(wire, town, tmp_path):
    """Asks through the server, and checks that the answer is the one given without it."""

    def run(*arguments):
        result = CliRunner().invoke(app, ["ask", str(town), "--json", *map(str, arguments)], catch_exceptions=False)
        return json.loads(result.stdout)

    def ask(question, *options, as_local=True):
        if not isinstance(question, str):
            (tmp_path / "query.json").write_text(json.dumps(question))
            question = f"--query={tmp_path / 'query.json'}"
        remote = run(question, *options, "--backend", wire.url, "--token", wire.token)
        if as_local:
            local = run(question, *options, "--no-model")
            assert remote["status"] == "answered", remote["text"]
            for key in ("text", "reading", "value", "features", "table", "query"):
                assert remote[key] == local[key]
        return remote

    return ask


def field_is(field, *values):
    return {"subject": {"where": [{"kind": "field_is", "field": field, "values": values}]}}


def value_of(field):
    return {
        "subject": {"source": "selection"},
        "output": {"kind": "values", "measures": [{"kind": "field", "field": field}]},
    }


def test_questions_send_categories_and_no_owner_address_phone_or_id(ask, wire):
    assert ask("How big is A?", "--select", 1)["value"] == pytest.approx(600, rel=1e-3)
    ask("Which parcels within 300 ft border A?", "--select", 2, as_local=False)
    assert ask("Which parcels border A?", "--id-field", "pin", "--select", PINS[0])["features"] == [PINS[1]]
    assert ask("How many parcels are orchards?")["value"] == 10
    assert "Hilltop Academy" in ask("Which school is nearest to A?", "--select", 1)["text"]
    assert wire.leaked() == set()
    assert b"orchard" in wire.sent
    assert b"Hilltop Academy" in wire.sent


def test_saved_queries_are_matched_and_named_where_the_data_is(ask, wire):
    assert ask(field_is("owner", "Quillfeather", "Borden"))["features"] == [2, 5, 6]
    assert ask(field_is("address", ADDRESSES[3]))["features"] == [4]
    assert ask(field_is("phone", PHONES[8]))["features"] == [9]
    assert "no field heir" in ask(field_is("heir", "Withers"), as_local=False)["text"]
    assert ask(value_of("owner"), "--select", 3)["value"] == "Parcells"
    assert ask({"subject": {"ids": [PINS[4]]}}, "--id-field", "pin")["features"] == [PINS[4]]
    assert "Ada Okonkwo" in ask({"subject": {"layer": "customers"}})["text"]
    assert wire.leaked() == set()


def test_a_name_in_the_question_is_all_that_goes(ask, wire):
    assert ask("How many parcels are on Juniper Lane?")["value"] == 5
    assert ask("Which parcels are owned by Quillfeather?")["features"] == [5, 6]
    assert wire.leaked() == {"Juniper", "Quillfeather"}
    assert b"7001 Juniper" not in wire.sent


def test_a_named_parcel_goes_without_its_stored_address(ask, wire):
    assert ask("Which parcels border 7001 Juniper Ln?")["features"] == [2]
    assert b"Juniper Lane" not in wire.sent


def test_a_follow_up_and_a_users_term_hide_their_values(wire, town):
    term = Term(word="friendly", layer="parcels", field="owner", values=["Withers", "Bigelow"])
    project = Project(town, terms=[term], backend=RemoteBackend(wire.url, wire.token))
    assert project.ask("List all friendly parcels").features == [1, 4]
    earlier = Query(**field_is("owner", "Quillfeather"))
    assert project.ask("Which of those are orchards?", after=earlier).features == [5]
    assert wire.leaked() == set()


def test_computing_with_a_private_field_needs_permission(ask, wire):
    dear = {"kind": "compare", "measure": {"kind": "field", "field": "sale_price"}, "op": ">", "value": {"value": 7e6}}
    by_owner = {"output": {"kind": "count", "by": {"kind": "field", "field": "owner"}}}
    for query, field in (({"subject": {"where": [dear]}}, "sale_price"), (by_owner, "owner")):
        refused = ask(query, "--send", "phone", as_local=False)
        assert (refused["status"], refused["code"]) == ("unclear", "needs_permission")
        assert f"--send {field}" in refused["text"]
    assert wire.leaked() == set()
    assert len(ask({"subject": {"where": [dear]}}, "--send", "sale_price", "--send", "owner")["features"]) == 20
    assert wire.leaked() == {"76540"}


def test_a_parcel_on_several_rows_goes_whole_and_without_its_id(ask, wire, town):
    lots = gpd.read_file(town, layer="parcels")
    lots.loc[19, "pin"] = PINS[0]
    lots.to_file(town, layer="parcels")
    assert ask("How big is A?", "--select", 1)["value"] == pytest.approx(1200, rel=1e-3)
    assert ask("Which parcels border A?", "--select", 2)["features"] == [1, 20, 3]
    assert wire.leaked() == set()
