"""Queries drawn from the registry: each kind is answered, needs no more data than it says, and goes by the ground."""

import json
import random
import types
import typing
from collections import Counter
from itertools import pairwise

import numpy as np
import pytest
import shapely
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import ValidationError

from geovec.answer import Layer, Whole, Workspace, check, measure, needs
from geovec.geometry.frame import LocalFrame
from geovec.query import schema as q
from geovec.query.nodes.operation import Registered
from geovec.query.operations.registry import registered
from geovec.rules.joins import Join

MEASURES, CONDITIONS = registered(q.Measure), registered(q.Condition)
OUTPUTS = [one for one in typing.get_args(typing.get_args(q.Output)[0]) if one is not q.Picture]
CATEGORIES = {None: ("use", "house"), "zoning": ("zone", "R1"), "roads": ("name", "Mill Lane")}
AMOUNTS = [
    (0, "m"),
    (4, "m"),
    (14, "m"),
    (110, "m"),
    (700, "m2"),
    (2000, "m2"),
    (20, "percent"),
    (1, None),
    (1950, None),
]
FEE = q.FieldValue(field="fee")
DEAR = q.Compare(measure=FEE, op=">", value=q.Quantity(value=30))
FIXED = {
    q.DateValue: [q.DateValue(field="sold")],
    q.Surface: [q.Surface(raster="elevation", unit="m", slope=slope) for slope in (False, True)],
    q.RecordValue: [q.RecordValue(table="permits", measure=FEE)],
    q.Linked: [q.Linked(to=q.Features(layer="permits", where=where)) for where in ((), (DEAR,))],
}
LAYER_KEYS = {"streets": "roads", "buildings": "buildings"}
SELECTED, POINT = [("lots", 8), ("lots", 9), ("lots", 21)], (47, 12)


def lay_out(ground, change=lambda name, shapes: [(shape, row) for row, shape in enumerate(shapes)]):
    """Four rows of lots on two streets, with a stack, a lot in two pieces and a road that is a parcel.

    `change` gives a context layer's shapes anew, each with the row whose fields it has.
    """
    xs = [0, 22, 40, 71, 90, 125, 300, 420]
    lots = [(west, y, east, y + 30) for y in (-42, 0, 30, 72) for west, east in pairwise(xs)]
    lots += [lots[2], (0, 60, 420, 72)]
    numbers = range(len(lots))
    columns = {
        "PIN": [f"12-{13 if number == 1 else number}" for number in numbers],
        "use": [*(("house", "vacant", "shop", "house", None)[number % 5] for number in numbers[:-1]), "Road"],
        "built": [None if number % 4 == 0 else 1900 + 3 * number for number in numbers],
        "owner": [("Ash, Ida", "IDA ASH", "Elm Trust", None, "Birch, Tom")[number // 2 % 5] for number in numbers],
        "sold": [None if number % 7 == 0 else f"{1940 + number}-03-{number % 27 + 1:02}" for number in numbers],
    }
    lines = [[(-20, -6), (200, -6)], [(200, -6), (440, -6)], [(-20, 66), (440, 66)], [(-8, -60), (-8, 130)]]
    context = {
        "roads": (map(shapely.LineString, lines), {"name": ["Mill Lane", "Mill Lane", "High Road", "Cross Street"]}),
        "zoning": ([shapely.box(-5, -50, 71, 110), shapely.box(71, -50, 430, 110)], {"zone": ["R1", "B2"]}),
        "flood": ([shapely.Polygon([(9, -60), (150, -60), (110, 45), (12, 37)]), shapely.box(280, 0, 350, 90)], {}),
        "buildings": ([shapely.box(25, 5, 36, 20), shapely.box(44, 33, 66, 50), shapely.box(3, 75, 12, 99)], {}),
        "schools": ([shapely.Point(10, 130), shapely.Point(80, 15)], {"name": ["North", "East"]}),
    }
    layers = [ground.layer("lots", lots, "EPSG:25832", **columns)]
    for name, (shapes, fields) in context.items():
        shapes, rows = zip(*change(name, list(shapes)), strict=True)
        values = {field: [texts[row] for row in rows] for field, texts in fields.items()}
        layers.append(ground.layer(name, shapes, "EPSG:25832", **values))
    permits = {"PIN": [f"12-{number}" for number in (7, 7, 8, 20, 3, 99)], "fee": [1, 2500, None, 40, 1950, 5]}
    layers.append(ground.table("permits", Join("PIN", "lots", "PIN"), **permits))
    hill = ground.raster("elevation", lambda x, y: 4 + x / 9 + y * y / 400, (-30, -70, 450, 140), "EPSG:25832")
    return Workspace(layers, "lots", SELECTED, tuple(ground.degrees([POINT])[0]), rasters=[hill])


@pytest.fixture(scope="module")
def workspace(ground):
    return lay_out(ground)


class Grammar(random.Random):
    """Fills any node's keys from their types, so that a new operation is drawn with no change here."""

    def node(self, kind, depth):
        if kind is q.FieldIs:
            return q.FieldIs(field="use", values=(self.choice(["house", "vacant"]),))
        if kind is q.FieldValue:
            zone = q.FieldValue(field="zone", layer="zoning")
            return self.choice([q.FieldValue(field="built"), q.FieldValue(field="owner"), zone])
        if kind in FIXED:
            return self.choice(FIXED[kind])
        keys = {name: key for name, key in kind.model_fields.items() if key.is_required() or self.random() < 0.6}
        drawn = {name: self.value(key.annotation, depth) for name, key in keys.items()}
        return kind(**drawn | {name: q.Features(layer=layer) for name, layer in LAYER_KEYS.items() if name in drawn})

    def value(self, annotation, depth):
        origin, options = typing.get_origin(annotation), typing.get_args(annotation)
        if origin is typing.Literal:
            return self.choice(options)
        if origin in (typing.Union, types.UnionType):
            return self.value(self.choice(options), depth)
        if origin is typing.Annotated:
            assert isinstance(options[1], Registered)
            return self.value(options[0], depth)
        if origin is tuple:
            return tuple(self.value(options[0], depth) for _ in range(self.choice([1, 1, 2])))
        makers = {
            q.Measure: lambda: self.node(self.choice(MEASURES) if depth > 0 else q.Shape, depth - 1),
            q.Condition: lambda: self.node(self.choice(CONDITIONS) if depth > 0 else q.FieldIs, depth - 1),
            q.Features: lambda: self.target(depth),
            q.Quantity: lambda: q.Quantity(**dict(zip(("value", "unit"), self.choice(AMOUNTS), strict=True))),
            bool: lambda: self.random() < 0.4,
            int: lambda: self.randint(2, 3),
            float: lambda: self.uniform(0.5, 2),
            types.NoneType: lambda: None,
        }
        return makers[annotation]() if annotation in makers else self.node(annotation, depth)

    def context(self):
        layer = self.choice(["zoning", "roads", "schools", "flood"])
        return self.narrowed(layer) if layer in CATEGORIES and self.random() < 0.5 else q.Features(layer=layer)

    def narrowed(self, layer):
        field, value = CATEGORIES[layer]
        return q.Features(layer=layer, where=(q.FieldIs(field=field, values=(value,)),))

    def target(self, depth):
        return self.choice([
            lambda: q.Features(source="selection", letters=self.sample("ABC", self.randint(0, 2))),
            lambda: self.choice([q.Features(source="point"), q.Features(ids=(5,)), q.Features(), self.narrowed(None)]),
            lambda: self.subject(depth - 1) if depth > 1 else self.context(),
            self.context,
        ])()  # fmt: skip

    def subject(self, depth):
        where = tuple(self.value(q.Condition, depth) for _ in range(self.random() < 0.4))
        rank = self.node(q.Rank, depth) if self.random() < 0.2 else None
        gap = q.Distance(to=q.Features(source="selection"))
        near = q.Compare(measure=gap, op="<=", value=q.Quantity(value=self.choice([4, 40]), unit="m"))
        return self.choice([
            q.Features(source="selection", letters=self.choice([(), ("A",)]), where=where, rank=rank),
            q.Features(layer=self.choice([None, None, "roads", "zoning"]), where=(*where, near), rank=rank),
            q.Features(layer=self.choice([None, None, "schools", "roads"]), where=where, rank=rank),
            q.Features(source="selection", letters=["B"]),
        ])  # fmt: skip

    def valid(self, make, workspace):
        """The first query that `make` gives and that passes the checks."""
        for _ in range(2000):
            try:
                if check(query := make(), workspace.catalogue()) is None:
                    return query
            except ValidationError:
                continue
        raise AssertionError("no query of this kind passes the checks")

    def query(self, kind, workspace):
        def make():
            part = self.node(kind, 2)
            if kind in MEASURES:
                part = self.choice([q.Values(measures=(part,)), q.Summary(statistic="total", measure=part)])
            subject = q.Features(layer="permits") if kind is q.ParcelValue else self.subject(2)
            if kind is q.NearMisses:
                large = q.Compare(measure=q.Shape(name="area"), op=">", value=q.Quantity(value=700, unit="m2"))
                subject = q.Features(
                    where=(self.narrowed(None).where[0], self.choice([large, self.node(q.Compare, 1)]))
                )
            if kind in CONDITIONS:
                subject, part = subject.model_copy(update={"where": (*subject.where, part)}), q.Listing()
            return q.Query(subject=subject, output=part)

        return self.valid(make, workspace)


def handed_over(workspace, need):
    layer = workspace.layer(need.layer)
    rows = np.arange(len(layer))
    if layer.kind == "table":
        return layer
    if need.reach is not None:
        frame = LocalFrame(*workspace.point)
        anchors = shapely.GeometryCollection([*workspace.shapes(workspace.selection, frame), shapely.Point(0, 0)])
        rows = rows[shapely.dwithin(layer.shapes(rows, frame), anchors.envelope, need.reach + 0.01)]
        rows = np.sort(workspace.rows(workspace.split(workspace.whole(workspace.keys_of(layer, rows)))[1]))
    columns = {field: layer.columns[field].texts[rows] for field in [*need.fields, *need.joined_by]}
    whole = Whole(len(layer), layer.extent.bounds, layer.kind)
    return Layer(layer.name, layer.stored[rows], layer.crs, layer.ids[rows], columns, whole=whole)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("kind", [*MEASURES, *CONDITIONS, *OUTPUTS], ids=lambda kind: kind.__name__)
def test_each_kind_is_answered_from_what_it_needs(workspace, kind):
    outcomes = Counter()
    for seed in range(14):
        query = Grammar(f"{kind.__name__}{seed}").query(kind, workspace)
        assert q.Query.model_validate_json(query.model_dump_json()) == query
        answer = measure(query, workspace)
        assert answer.status in ("answered", "unclear"), answer.text
        assert "NaN" not in answer.model_dump_json()
        needed = needs(query, workspace.catalogue())
        layers = [handed_over(workspace, need) for need in needed if need.layer in workspace.layers]
        rasters = [workspace.rasters[need.layer] for need in needed if need.layer in workspace.rasters]
        again = measure(query, Workspace(layers, "lots", SELECTED, workspace.point, rasters=rasters))
        assert (again.status, again.features) == (answer.status, answer.features), answer.reading
        assert again.value == pytest.approx(answer.value), answer.reading
        outcomes[answer.status] += 1
        outcomes["found"] += bool(answer.features)
    assert outcomes["answered"] >= 5
    assert outcomes["found"] >= 1


def cut(name, shapes):
    """Cuts zones and splits streets, both along lot lines and across lots."""
    boxes = [shapely.box(west, -99, east, 199) for west, east in [(-99, 40), (40, 57.3), (57.3, 300), (300, 999)]]
    pieces = [(shape.intersection(box), row) for row, shape in enumerate(shapes) for box in boxes]
    return [
        (piece, row)
        for piece, row in pieces
        if shapely.get_dimensions(piece) == shapely.get_dimensions(shapes[row]) and not piece.is_empty
    ]


def doubled(name, shapes):
    return [(shape, row) for row, shape in [*enumerate(shapes), (0, shapes[0])]]


def figures(answer):
    return [answer.value, *(cell for row in answer.table.rows for cell in row[1:])]


def about(figure):
    return pytest.approx(figure, rel=1e-4, abs=0.02) if isinstance(figure, int | float) else figure


def goes_by_features(query):
    """Whether it counts or names a zone's rows, or compares with one of them, which cutting does change."""
    return any(
        isinstance(node, q.Tally | q.Aggregate | q.Nearest)
        or (isinstance(node, q.Walk) and "roads" in (node.to.layer, query.subject.layer))  # Good to a metre.
        or getattr(node, "relation", None) in ("equals", "contains")
        or (isinstance(node, q.Compare) and isinstance(node.value, q.Features))
        for node in query.walk()
    )


@pytest.mark.parametrize("change", [cut, doubled])
@pytest.mark.parametrize("kind", [*MEASURES, *CONDITIONS], ids=lambda kind: kind.__name__)
def test_how_a_context_layer_is_stored_changes_no_measure(ground, workspace, kind, change):
    changed, grammar = lay_out(ground, change), Grammar(kind.__name__)
    grammar.target = lambda depth: grammar.context()

    def make():
        part, subject = grammar.node(kind, 1), grammar.choice([q.Features(), q.Features(layer="roads")])
        subject = q.Features(layer="permits") if kind is q.ParcelValue else subject
        if kind in CONDITIONS:
            return q.Query(
                subject=q.Features(where=(part,)), output=q.Summary(statistic="total", measure=q.Shape(name="area"))
            )
        outputs = [q.Values(measures=(part,)), q.Summary(statistic="total", measure=part)]
        return q.Query(subject=subject, output=grammar.choice(outputs))

    compared = 0
    for query in (grammar.valid(make, workspace) for _ in range(12)):
        before, after = measure(query, workspace), measure(query, changed)
        if before.table and not goes_by_features(query):
            compared += 1
            assert figures(after) == [about(one) for one in figures(before)], before.reading
    assert compared or kind in (q.Tally, q.Aggregate, q.Nearest)


ODD_VALUES = st.one_of(
    st.sampled_from(
        [None, True, [], {}, "", "Z", "point", "result", "picture", "parcels", "acre", 0, -1, 10**30, 1e308]
    ),
    st.sampled_from([{"source": "point"}, {"kind": "picture", "question": "?"}, {"question": "?"}, [55], ["x"], ["Z"]]),
    st.floats(),
    st.text(max_size=3),
)


def places(node):
    """Each container in a query's JSON with each of its keys."""
    for key in node if isinstance(node, dict) else range(len(node)) if isinstance(node, list) else ():
        yield node, key
        yield from places(node[key])


@settings(max_examples=300, derandomize=True, database=None, deadline=None)
@given(st.integers(0, 999), st.integers(0, 999), ODD_VALUES)
def test_a_damaged_query_is_refused_or_answered(workspace, seed, place, value):
    saved = (
        Grammar(seed)
        .query([*MEASURES, *CONDITIONS][seed % len(MEASURES + CONDITIONS)], workspace)
        .model_dump(mode="json")
    )
    found = list(places(saved))
    container, key = found[place % len(found)]
    container[key] = value
    try:
        query = q.Query.model_validate_json(json.dumps(saved))
    except ValidationError:
        return
    answer = measure(query, workspace)
    assert answer.text
    assert "NaN" not in answer.model_dump_json()


def test_a_notice_list_needs_only_its_surroundings_and_no_other_columns(workspace, w):
    query = q.Query(subject=w.parcels(w.within(90, w.these)))
    (need,) = needs(query, workspace.catalogue())
    assert (need.layer, need.fields, need.reach) == ("lots", ["use"], pytest.approx(90, abs=1))


def test_a_query_may_not_nest_or_grow_without_end(w):
    condition = w.use("vacant")
    with pytest.raises(ValidationError, match="200 parts"):
        q.Query(subject=w.parcels(*[condition] * 200))
    for _ in range(q.MAX_DEPTH):
        condition = q.Not(condition=condition)
    with pytest.raises(ValidationError, match="16 deep"):
        q.Query(subject=w.parcels(condition))
