"""Measures whose rightness depends on what the plugin sends."""

import json
import math
from pathlib import Path

import pytest
from plugin.project.crs import WGS84
from qgis.PyQt.QtWidgets import QDoubleSpinBox

RELEASED_STATE = Path(__file__).parents[1] / "fixtures" / "v1" / "project_state.json"


def line(west, east, y):
    return f"LINESTRING({500_000 + west} {5_000_000 + y},{500_000 + east} {5_000_000 + y})"


def test_every_match_is_counted(dock, add_layer, box, ask):
    rows = [(box(20 * n, 0), f"{n + 1} {'Main St' if n < 250 else 'Oak Ave'}") for n in range(400)]
    add_layer("parcels", rows, fields=["address:string"])
    assert ask(dock, "How many parcels are on Main St?").value == 250


def test_codes_and_long_ids_stay_as_they_are(dock, add_layer, box, ask):
    codes = ["1.1", "1.10", "1.2", "1.20", "12E3"]
    rows = [(box(20 * n, 0), 10**17 + n + 1, code) for n, code in enumerate(codes)]
    add_layer("parcels", rows, fields=["pin:long", "lot_no:string"])
    ask(dock, "Count parcels by lot_no")
    assert sorted(row.values[0] for row in dock.session.latest.table.rows) == codes
    ask(dock, "Parcels over 100 m2")
    assert [row.values[0] for row in dock.session.latest.table.rows] == [str(10**17 + n + 1) for n in range(5)]


def test_a_street_is_all_its_segments_in_reach_or_not(dock, street, add_layer, select, ask, queries):
    rows = [(line(0, 50, -5), "Mill Lane"), (line(50, 9000, -5), "Mill Lane"), (line(0, 60, 40), "High Road")]
    roads = add_layer("roads", [*rows, (line(9000, 9500, -5), "Mill Lane")], "LineString", ["name:string"])
    select(dock, street, 1)
    near = {"layer": "roads", "where": [queries.near(queries.letters("A"), 10)]}
    length = {"kind": "values", "measures": [{"kind": "shape", "name": "length"}]}
    assert ask(dock, {"subject": near, "output": length}).value == pytest.approx(9500, rel=1e-3)
    dock.results.select.click()
    assert sorted(roads.selectedFeatureIds()) == [1, 2, 4]


def test_a_parcel_on_two_rows_has_the_neighbours_of_both(dock, add_layer, box, select, ask):
    rows = [(box(x, 0), pin) for x, pin in [(0, "12-1"), (20, "12-2"), (5000, "12-1"), (5020, "12-3")]]
    select(dock, add_layer("parcels", rows, fields=["parcel_id:string"]), 1)
    assert ask(dock, "How big is A?").value == pytest.approx(800, rel=1e-3)
    assert sorted(ask(dock, "Which parcels border A?").features) == [2, 4]


def test_a_road_that_is_a_parcel_is_the_street(dock, add_layer, box, select, ask):
    rows = [(box(0, 0), "FEE"), (box(-50, 20, 200, 12), "ROW"), (box(0, 32, 30), "FEE")]
    select(dock, add_layer("parcels", rows, fields=["POLY_TYPE:string"]), 1)
    assert ask(dock, "What is across the street from A?").features == [3]
    assert ask(dock, "Which parcels are within 50 m of A?").features == [3]


def test_a_ditch_between_two_arcs(dock, add_layer, select, ask, queries):
    def arc(*xs_and_ys):
        return ",".join(f"{500_000 + x} {5_000_000 + y}" for x, y in xs_and_ys)

    outer, inner = arc((501, 0), (0, 501), (-501, 0)), arc((-500, 0), (0, 500), (500, 0))
    ends = arc((-501, 0), (-500, 0)), arc((500, 0), (501, 0))
    ditch = f"CURVEPOLYGON(COMPOUNDCURVE(CIRCULARSTRING({outer}),({ends[0]}),CIRCULARSTRING({inner}),({ends[1]})))"
    select(dock, add_layer("parcels", [(ditch,)], "CurvePolygon"), 1)
    assert ask(dock, queries.area()).value == pytest.approx(math.pi / 2 * 1001 / 0.9996**2, rel=1e-4)


def test_layers_meet_as_the_projects_datum_shift_has_them(dock, project, street, add_layer, ask, queries):
    add_layer("wells", [("POINT(9.000127 45.153567)",)], "Point", crs="EPSG:4326")
    holding = queries.where({"kind": "related", "relation": "contains", "to": {"layer": "wells"}})
    assert ask(dock, holding).features == [1]
    steps = "+step +inv +proj=utm +zone=32 +ellps=WGS84 +step +proj=geogoffset +dlon=-2"  # About 44 m.
    context = project.transformContext()
    context.addCoordinateOperation(
        street.crs(), WGS84, f"+proj=pipeline {steps} +step +proj=unitconvert +xy_in=rad +xy_out=deg"
    )
    project.setTransformContext(context)
    assert ask(dock, holding).features == [3]


def test_the_number_of_corners_is_adjusted_in_the_editor(dock, add_layer, box, ask, queries, press):
    add_layer("parcels", [(box(0, 0),), ("POLYGON((500050 5e6,500080 5e6,500050 5000030,500050 5e6))",)])
    few = {"kind": "compare", "measure": {"kind": "corners"}, "op": "<=", "value": {"value": 3}}
    assert ask(dock, queries.where(few)).features == [2]
    card = dock.history.cards[0]
    press(card, "Adjust")
    card.editor.findChild(QDoubleSpinBox).setValue(4)
    card.editor.apply.click()
    assert sorted(ask(dock, None).features) == [1, 2]


def test_a_project_of_version_1_opens_whole_and_its_saved_question_runs(dock, project, street, select, ask):
    def holds(now, before):
        if isinstance(before, dict):
            return all(holds(now[key], value) for key, value in before.items())
        return len(now) == len(before) and all(map(holds, now, before)) if isinstance(before, list) else now == before

    stored = RELEASED_STATE.read_text().replace("parcels_0", street.id())
    project.writeEntry("geovec", "state", stored)
    dock.session.load()
    assert len(dock.history.cards) == 2
    dock.session.save()
    assert holds(json.loads(project.readEntry("geovec", "state")[0]) | {"version": 1}, json.loads(stored))
    select(dock, street, 2)
    assert ask(dock, dock.session.state.saved["Shops near"]["query"]).features == [3]
