"""Every example in docs/questions.md, asked about the sample."""

import re
from importlib.resources import files
from pathlib import Path

import pytest

from geovec.answer import Project

PAGE = (Path(__file__).parents[2] / "docs" / "questions.md").read_text(encoding="utf-8")
SECTIONS = dict(re.findall(r"(?ms)^## (.+?)\n(.*?)(?=^## )", PAGE))
EXAMPLES = [(title, example) for title, text in SECTIONS.items() for example in re.findall("`(.+?)`", text)]
SELECTION = [10, 11, 12, 13]
POINT = (-71.135, 42.396)


@pytest.fixture(scope="module")
def sample():
    return Project(Path(files("geovec") / "sample" / "alewife.gpkg"), "parcels")


@pytest.mark.parametrize(("section", "question"), EXAMPLES)
def test_example(sample, section, question):
    earlier = None
    if section == "Follow-ups":
        earlier = sample.ask("Which parcels are within 300 ft of A?", SELECTION).query
    answer = sample.ask(question, SELECTION, POINT, after=earlier)
    if section == "About the picture":
        assert answer.query.output.kind == "picture"
        return
    expected = {"unclear", "unsupported"} if section == "What is asked back" else {"answered"}
    assert answer.status in expected, answer.text
