"""Whatever the grammar allows is answered or asked back, and an answer needs no more data than `needs` says."""

import json
import random
import typing

import numpy as np
import pytest
import shapely
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import ValidationError

from geovec.answer import Layer, Whole, Workspace, check, measure, needs
from geovec.geometry.frame import LocalFrame
from geovec.query import schema as q

FIELDS = {None: ("UseCodes", "101"), "zoning": ("ZONE_TYPE", "C-1"), "roads": ("Street", "Rindge Ave")}


class Grammar(random.Random):
    def one(self, *makers):
        return self.choice(makers)()

    def option(self, model, name):
        return self.choice(typing.get_args(model.model_fields[name].annotation))

    def metres(self):
        return q.Quantity(value=self.choice([0, 4, 15, 120]), unit="m")

    def target(self, depth):
        layer = self.choice([None, "zoning", "roads", "schools", "flood_100yr", "water"])
        where = (q.FieldIs(field=FIELDS[layer][0], values=FIELDS[layer][1:]),) if layer in FIELDS else ()
        return self.one(
            lambda: q.Features(source="selection", letters=self.sample("ABC", self.randint(0, 2))),
            lambda: q.Features(source="point"),
            lambda: q.Features(layer=layer),
            lambda: q.Features(layer=layer, where=where),
            lambda: self.subject(depth - 1) if depth > 0 else q.Features(ids=(55,)),
        )

    def measure(self, depth):
        to = self.target(depth)
        criterion = q.Criterion(measure=q.Distance(to=to), prefer="low")
        return self.choice([
            q.Shape(name=self.option(q.Shape, "name")),
            q.Distance(to=to, between=self.option(q.Distance, "between")),
            q.Direction(to=to, form=self.option(q.Direction, "form")),
            q.Topology(to=to),
            q.SharedBoundary(to=to),
            q.Overlap(to=to, form=self.option(q.Overlap, "form"), outside=self.random() < 0.3),
            q.NetArea(less=(q.Exclusion(features=to, buffer=self.metres()),), largest_piece=self.random() < 0.3),
            q.Tally(to=to, relation=self.choice([self.metres(), *typing.get_args(q.Relation)])),
            self.choice([q.FieldValue(field="ACRES"), q.FieldValue(field="ZONE_TYPE", layer="zoning")]),
            q.Score(criteria=(criterion,)),
        ])  # fmt: skip

    def compare(self, depth):
        what = self.measure(depth)
        amounts = {"length": (30, "m"), "area": (400, "m2"), "share": (20, "percent")}
        value, unit = amounts.get(what.dimension, (1, None))
        limit = self.target(0) if self.random() < 0.1 else q.Quantity(value=value, unit=unit)
        return q.Compare(measure=what, op=self.option(q.Compare, "op"), value=limit)

    def condition(self, depth):
        relation = self.choice([*typing.get_args(q.Relation), "north"])
        return self.one(
            lambda: self.compare(depth),
            lambda: self.compare(depth),
            lambda: q.Related(relation=relation, to=self.target(depth)),
            lambda: q.Related(relation=relation, to=self.target(depth)),
            lambda: q.Fits(width=self.metres(), length=self.metres(), setback=self.metres()),
            lambda: q.Not(condition=self.condition(depth)),
            lambda: self.choice([q.AnyOf, q.AllOf])(conditions=(self.compare(depth), self.compare(depth))),
        )

    def subject(self, depth):
        where = tuple(self.condition(depth) for _ in range(self.randint(0, 1)))
        rank = q.Rank(by=self.measure(depth), order="ascending", limit=self.choice([None, 1, 3]))
        rank = rank if self.random() < 0.25 else None
        near = q.Compare(measure=q.Distance(to=q.Features(source="selection")), op="<=", value=self.metres())
        return self.one(
            lambda: q.Features(source="selection", letters=self.choice([(), ("A",)]), where=where, rank=rank),
            lambda: q.Features(source="selection", letters=["B"]),
            lambda: q.Features(layer=self.choice([None, None, "roads", "zoning"]), where=(*where, near), rank=rank),
            lambda: q.Features(layer=self.choice(["schools", "water"]), where=where, rank=rank),
            lambda: q.Features(source="point"),
        )

    def query(self):
        by = self.choice([None, q.FieldValue(field="ZONE_TYPE", layer="zoning")])
        output = self.choice([
            q.Listing(),
            q.Count(by=by),
            q.Values(measures=(self.measure(1),)),
            q.Summary(statistic=self.option(q.Summary, "statistic"), measure=self.measure(1), by=by),
            q.Proportion(conditions=(self.condition(1),), of=self.option(q.Proportion, "of")),
            q.Check(conditions=(self.condition(1),), quantifier=self.option(q.Check, "quantifier")),
            q.Contiguous(),
            q.Groups(area=q.Quantity(value=900, unit="m2"), max_parcels=self.choice([None, 3])),
            q.Explain(features=self.target(0)),
            q.NearMisses(),
        ])  # fmt: skip
        return q.Query(subject=self.subject(1), output=output)


def handed_over(workspace, need):
    layer = workspace.layer(need.layer)
    rows = np.arange(len(layer))
    if need.reach is not None:
        frame = LocalFrame(*workspace.point)
        box = shapely.envelope(
            shapely.GeometryCollection([*workspace.shapes(workspace.selection, frame), shapely.Point(0, 0)])
        )
        rows = rows[shapely.dwithin(layer.shapes(rows, frame), box, need.reach + 0.01)]
    columns = {field: layer.columns[field].texts[rows] for field in need.fields}
    return Layer(
        layer.name,
        layer.stored[rows],
        layer.crs,
        layer.ids[rows],
        columns,
        whole=Whole(len(layer), layer.extent.bounds),
    )


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("seed", range(120))
def test_a_random_query(sample, seed):
    query = Grammar(seed).query()
    assert q.Query.model_validate_json(query.model_dump_json()) == query
    select, point = [[352, 243, 508], [67, 603, 37]][seed % 2], (-71.1335, 42.39515)
    workspace = sample.workspace(select, point)
    answer = measure(query, workspace)
    assert answer.status in ("answered", "unclear"), answer.text
    assert "NaN" not in answer.model_dump_json()
    if check(query, workspace.catalogue()) is None:
        layers = [handed_over(workspace, need) for need in needs(query, workspace.catalogue())]
        again = measure(query, Workspace(layers, "parcels", [("parcels", one) for one in select], point))
        assert (again.status, again.features) == (answer.status, answer.features)
        assert again.value == pytest.approx(answer.value)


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
def test_a_damaged_query_is_refused_or_answered(sample, seed, place, value):
    saved = Grammar(seed).query().model_dump(mode="json")
    found = list(places(saved))
    container, key = found[place % len(found)]
    container[key] = value
    try:
        query = q.Query.model_validate_json(json.dumps(saved))
    except ValidationError:
        return
    answer = sample.ask(query, [352, 243, 508], (-71.1335, 42.39515))
    assert answer.text
    assert "NaN" not in answer.model_dump_json()


def test_a_notice_list_needs_only_its_surroundings_and_no_columns(sample, w):
    query = q.Query(subject=w.parcels(w.within(90, w.these)))
    (need,) = needs(query, sample.workspace([352]).catalogue())
    assert (need.layer, need.fields, need.reach) == ("parcels", [], pytest.approx(90, abs=1))


def test_a_query_may_not_nest_or_grow_without_end(w):
    condition = w.use("vacant")
    with pytest.raises(ValidationError, match="200 parts"):
        q.Query(subject=w.parcels(*[condition] * 200))
    for _ in range(q.MAX_DEPTH):
        condition = q.Not(condition=condition)
    with pytest.raises(ValidationError, match="16 deep"):
        q.Query(subject=w.parcels(condition))
