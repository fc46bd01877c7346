"""Readings that are offered, and readings that are dropped."""

import json

import jsonschema_rs
import pytest
from chat_server import NEAR_A, QUESTION, TO_A

from geovec.query.reader.language_model.prompt import EXAMPLES
from geovec.query.reader.language_model.reply_schema import reply_schema
from geovec.query.schema import Query

AREA = {"kind": "shape", "name": "area"}
PRICE = {"kind": "field", "field": "sale_price"}
SOLD = {"kind": "date", "field": "sale_date"}
PRICE_BY_AREA = {"kind": "arithmetic", "op": "over", "left": PRICE, "right": AREA}
NEIGHBOURS = {"kind": "tally", "to": {}, "relation": "borders"}
WEIGHTED = [{"measure": AREA, "prefer": "high", "weight": 0.7}, {"measure": TO_A, "prefer": "low", "weight": 0.3}]


def where(*conditions, **subject):
    return {"subject": {"where": list(conditions), **subject}, "output": {"kind": "list"}}


def over(measure, value, unit=None, **more):
    amount = {"value": value, **({"unit": unit} if unit else {}), **more}
    return {"kind": "compare", "measure": measure, "op": ">", "value": amount}


def field_is(field, value, **more):
    return {"kind": "field_is", "field": field, "values": [value], **more}


def top(by=AREA, **cut):
    return where(rank={"by": by, "order": "descending", **cut})


SOUND = [
    ("over half an acre", where(over(AREA, 0.5, "acre"))),
    ("over 300 ft from A", where(over(TO_A, 91.44, "m"))),
    ("a más de 300 pies de A", where(over(TO_A, 300, "ft"))),
    ("sold for over $1.5 million", where(over(PRICE, 1_500_000))),
    ("over $90,000 an acre", where(over(PRICE_BY_AREA, 90_000, per="acre"))),
    ("sold after 5 March 2021", where(over(SOLD, 20210305))),
    ("sold after March 2021", where(over(SOLD, 202103))),
    ("the five largest", top(limit=5)),
    ("the largest one", top(limit=1)),
    ("the second largest", top(limit=1, skip=1)),
    ("the larger of these two", top(limit=1)),
    ("70% on size and 30% on closeness to A", top({"kind": "score", "criteria": WEIGHTED})),
    ("with any neighbour", where(over(NEIGHBOURS, 0))),
    ("zoned R2", where(field_is("zone", "R2"))),
    ("owned by Quillfeather", where(field_is("owner", "* Quillfeather *", like=True))),
    (
        "1. over 2 acres\n2. over 50 m from B",
        where(over(AREA, 2, "acre"), over(TO_A | {"to": {"source": "selection", "letters": ["B"]}}, 50, "m")),
    ),
]
FAULTY = [
    ("over 2 acres and 50 m from A", where(over(AREA, 2, "acre")), 'leaves out "50 m"'),
    ("over 2 acres", where(over(AREA, 2, "ha")), 'leaves out "2 acres"'),
    ("over 2 acres, zoned R2", where(field_is("zone", "R2")), 'leaves out "2 acres"'),
    ("the five largest", top(), 'leaves out "five"'),
    ("sold after 5 March 2021", where(over(SOLD, 2021)), 'leaves out "5 March 2021"'),
    ("big lots", where(over(AREA, 1, "acre")), "has 1 acre, which the question does not"),
    ("the largest lots", top(limit=10), "has 10, which"),
    ("the largest", top(limit=1, skip=1), "has 2, which"),
    ("lots with houses", where(field_is("land_use", "houses")), "value of land_use"),
    ("owned by the mayor", where(field_is("owner", "* Smith *", like=True)), "value of owner"),
    ("the mayor's lot", where(ids=[7]), "names a feature"),
    ("within 35 m of B", NEAR_A, "names a feature"),
    ("the tall ones", top({"kind": "field", "field": "height"}), "has no field height"),
    ("over 2 acres from A", where(over(TO_A, 2, "acre")), "is not measured in acres"),
    (QUESTION, None, "could not put it as a query"),
    ("the nice ones", {}, "did not write a query"),
    ("the blue one", {"output": {"kind": "picture", "question": "Any words"}}, "did not write a query"),
    (QUESTION, {**NEAR_A, "python": "print(1)"}, "did not write a query"),
]


@pytest.mark.parametrize(("question", "query"), SOUND)
def test_a_sound_reading_fits_the_schema_and_is_offered(project, chat, question, query):
    chat.writes(query)
    asked = project.ask(question, [1, 2])
    assert asked.choices[-1].query == Query(**query), asked.text
    jsonschema_rs.validate(chat.requests[0]["response_format"]["json_schema"]["schema"], {"query": query})


@pytest.mark.parametrize(("question", "query", "reason"), FAULTY)
def test_a_faulty_reading_is_dropped_with_its_reason(project, chat, question, query, reason):
    chat.writes(query)
    asked = project.ask(question, [1, 2])
    assert [choice.label for choice in asked.choices] == ["Its own choice"]
    assert reason in asked.text


def test_a_follow_up_may_keep_the_earlier_amounts(project, chat):
    chat.writes(where(*NEAR_A["subject"]["where"], field_is("land_use", "orchard")))
    assert len(project.ask("only the orchards", [1]).choices) == 1
    assert len(project.ask("only the orchards", [1], after=Query(**NEAR_A)).choices) == 2


@pytest.mark.parametrize(
    "query",
    [
        {},
        where(layer="elsewhere"),
        where(field_is("height", "tall")),
        top({"name": "area"}),
        {"subject": {}, "output": {"kind": "picture", "question": "Any words"}},
    ],
)
def test_the_schema_allows_only_queries_about_this_data(project, query):
    assert not jsonschema_rs.is_valid(reply_schema(project.workspace().catalogue()), {"query": query})


def test_the_prompts_examples_fit_the_schema(project):
    schema = reply_schema(project.workspace().catalogue())
    for query in EXAMPLES.values():
        jsonschema_rs.validate(schema, json.loads(json.dumps({"query": query}).replace("wetlands", "schools")))
