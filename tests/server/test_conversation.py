"""Ask-backs, replies, corrections and terms, in this process and through a real server."""

import json

import geopandas as gpd
import pytest
import shapely
from recorder import OWNERS, recording
from typer.testing import CliRunner

from geovec.answer import Project, Wordings, load_wordings, save_query
from geovec.cli.app import app
from geovec.errors import GeoVecError
from geovec.query.askback import AskBack, Choice
from geovec.query.reader import Reader
from geovec.query.schema import Query
from geovec.server.client import RemoteBackend

EMAIL = "Hi Sam,\n\nWe need orchards:\n  1. with a fenced yard\n" + "  2. notwithstanding the aforementioned\n" * 48
ORCHARDS = {"subject": {"where": [{"kind": "field_is", "field": "land_use", "values": ["orchard"]}]}}
DOUBT = AskBack(
    text="I cannot check one condition.",
    understood="Find parcels that are orchards.",
    unread=("with a fenced yard",),
    ignored=("Hi Sam,",),
    choices=(
        Choice(label="All parcels", query=Query(ignored=("Hi Sam, We need orchards",))),
        Choice(label="The neighbours", question="Which parcels border A?"),
        Choice(label='Leave out "with a fenced yard"', query=Query(**ORCHARDS)),
    ),
)


@pytest.fixture(autouse=True)
def _known_readings(monkeypatch):
    """Which words the shipped reader doubts or ignores depends on its weights, so these two readings are fixed."""
    known, read = {EMAIL: DOUBT, "Morning! Orchards": Query(**ORCHARDS, ignored=("Morning!",))}, Reader.read
    monkeypatch.setattr(Reader, "read", lambda self, text, *rest: known.get(text) or read(self, text, *rest))


@pytest.fixture
def town(tmp_path):
    """Six lots in a row, each 20 m wide, with a school by the first and a park by the last."""
    path = tmp_path / "town.gpkg"
    lots = [shapely.box(500_000 + 20 * n, 5e6, 500_020 + 20 * n, 5e6 + 30) for n in range(6)]
    fields = {"owner": OWNERS[:6], "land_use": ["orchard", "bakery"] * 3, "BLD_AREA": [100, 300, 0, 250, 200, 50]}
    gpd.GeoDataFrame(fields, geometry=lots, crs=32632).to_file(path, layer="parcels")
    for layer, east in (("schools", 499_995), ("parks", 500_125)):
        gpd.GeoDataFrame(geometry=[shapely.Point(east, 5e6 + 10)], crs=32632).to_file(path, layer=layer)
    return path


@pytest.fixture(params=["local", "server"])
def project(request, town):
    server = request.getfixturevalue("server") if request.param == "server" else None
    return Project(town, backend=server and RemoteBackend(server.url, server.tokens[0]))


@pytest.fixture
def geovec():
    return lambda *arguments: CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False).stdout


def test_an_ask_back_says_what_it_read_and_every_choice_answers(project):
    asked = project.ask(EMAIL, select=[2])
    assert (asked.understood, asked.unread, asked.ignored) == (DOUBT.understood, ["with a fenced yard"], ["Hi Sam,"])
    everything, neighbours, orchards = (project.ask(choice, after=asked) for choice in asked.choices)
    assert [one.features for one in (everything, neighbours, orchards)] == [[1, 2, 3, 4, 5, 6], [1, 3], [1, 3, 5]]
    assert everything.notes == ['Ignored as talk: "Hi Sam, We need orchards"']
    assert project.ask("go on without it", after=asked).notes == ['Ignored as talk: "Hi Sam,"']
    assert project.ask("How many parcels are there?", after=asked).value == 6


def test_ignored_talk_is_noted_once_and_never_saved(project, tmp_path):
    answer = project.ask("Morning! Orchards")
    assert (answer.notes, answer.note_codes) == (['Ignored as talk: "Morning!"'], ["ignored"])
    assert project.ask(answer.query).notes == []
    save_query(Query(ignored=("Morning!",)), tmp_path / "query.json")
    assert "ignored" not in (tmp_path / "query.json").read_text()


def test_a_correction_is_kept_once_its_ask_back_is_answered(project):
    assert project.ask("Halo A", [2], means="Gibber jabber").status != "answered"
    asked = project.ask("Halo A", [2], means="Which parcels are near A?")
    assert project.wordings.corrections == {}
    assert sorted(project.ask("25 m", after=asked).features) == [1, 3, 4]
    again = project.ask("Halo B", [2, 6])
    assert sorted(again.features) == [4, 5]
    assert 'By your correction, "Halo B" was read as "Which parcels are within 25 m of B?"' in again.notes


def test_a_term_for_a_ratio_asks_for_the_fields_unit(town):
    project = Project(town, wordings=Wordings(definitions={"built share": "building area divided by lot area"}))
    asked = project.ask("Which lots have a built share over 40%?")
    answer = project.ask("square metres", after=asked)
    assert (asked.code, sorted(answer.features), answer.note_codes[-1]) == ("no_unit", [2, 4], "own_term")


def test_the_terminal_shows_an_ask_back_and_takes_a_reply(geovec, town):
    shown = geovec("ask", town, EMAIL, "--no-model")
    for line in ("Understood: Find", 'Not understood: "with a fenced yard"', 'talk: "Hi Sam,"', "\n3. Leave out"):
        assert line in shown
    assert json.loads(geovec("ask", town, EMAIL, "--no-model", "--json", "--reply", "yes"))["features"] == [1, 3, 5]


def test_a_batch_replies_with_the_selection_of_the_line_before(geovec, town, tmp_path):
    first = [("Parcels within 70 of A", "feet"), ("Which parcels are near A?", "25 m")]
    follow_ups = ["Which of those are near A?", "never mind", "only the orchards"]
    lines = [line for asked, reply in first for line in ({"question": asked, "select": [2]}, reply)] + follow_ups
    lines = [{"question": line, "follow_up": True} if isinstance(line, str) else line for line in lines]
    (tmp_path / "batch.jsonl").write_text("\n".join(map(json.dumps, lines)))
    printed = geovec("ask", town, "--batch", tmp_path / "batch.jsonl", "--no-model")
    answers = [json.loads(line) for line in printed.splitlines()]
    assert [sorted(one["features"]) for one in answers] == [[], [1, 3, 4], [], [1, 3, 4], [], [], [1, 3]]
    assert answers[5]["code"] == "dismissed"


def test_wordings_are_taught_listed_and_forgotten_on_the_command_line(geovec, town, tmp_path):
    file = tmp_path / "ours.json"

    def ask(*arguments):
        return json.loads(geovec("ask", town, *arguments, "--wordings", file, "--no-model", "--json"))

    ask("Which lots hug A?", "--select", 1, "--means", "Which lots border A?")
    listed = geovec("wordings", file, "--term", "sensitive site", "school or park")
    assert "Which lots hug A?" in listed
    assert ask("Which orchards hug B?", "--select", "1,4")["features"] == [3, 5]
    near = ask("Which lots are within 10 m of Sensitive Sites?")
    assert (near["features"], "own_term" in near["note_codes"]) == ([1, 6], True)
    geovec("wordings", file, "--forget", "which lots hug a")
    assert load_wordings(file) == Wordings(definitions={"sensitive site": "school or park"})


def test_a_file_of_something_else_is_left_as_it_is(geovec, tmp_path):
    save_query(Query(), tmp_path / "query.json")
    with pytest.raises(GeoVecError, match="cannot read the wordings"):
        geovec("wordings", tmp_path / "query.json", "--term", "big", "over 2 acres")
    assert "subject" in (tmp_path / "query.json").read_text()


def test_a_term_for_a_missing_field_is_asked_back(town):
    wordings = Wordings()
    wordings.name_values("idle", "status", ["9"])
    wordings.name_values("listed", "grade", ["I"], "heritage")
    project = Project(town, wordings=wordings)
    assert [project.ask(f"List all {word} parcels").status for word in ("idle", "listed")] == ["unclear"] * 2
    assert project.ask("How many parcels are there?").value == 6


def test_a_server_gets_only_the_wording_that_the_question_uses(server, town):
    wordings = Wordings({"What has Withers got?": "Which parcels are owned by Withers?"}, {"rival": "owned by Borden"})
    wordings.name_values("friendly", "owner", ["Bigelow"])
    with recording(server.port) as wire:
        project = Project(town, wordings=wordings, backend=RemoteBackend(wire.url, server.tokens[0]))
        assert project.ask("List all friendly parcels").features == [4]
        assert project.ask("What has Quillfeather got?").features == [5, 6]
        assert wire.leaked() == {"Quillfeather"}
