"""Queries as version 1 saved them, with the answers that it gave about the tests' town."""

import json
from pathlib import Path

import pytest

from geovec.query.schema import Query

SAVED = (Path(__file__).parents[1] / "fixtures" / "v1" / "queries.jsonl").read_text().splitlines()


@pytest.mark.parametrize("saved", list(map(json.loads, SAVED)), ids=lambda saved: saved["question"])
def test_a_saved_query_opens_whole_and_keeps_its_answer(town, saved):
    query = Query.model_validate(saved["query"])
    assert query.model_dump(mode="json", exclude_unset=True) == saved["query"]
    answer = town(query.subject, query.output, select=[2, 3], point=(5, 5), units=query.units)
    assert [answer.value, *answer.features] == pytest.approx([saved["value"], *saved["features"]])
