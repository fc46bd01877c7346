"""The `geovec` command, as a script would call it."""

import json
import subprocess
import sys
from pathlib import Path

import geopandas
import pytest

from geovec.cli import main
from geovec.sample import SAMPLE


@pytest.fixture
def geovec(monkeypatch, capsys):
    """Gives standard output, and the message that the command exits with."""

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["geovec", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            main()
        return capsys.readouterr().out, stop.value.code

    return run


def test_a_question_is_answered_with_the_documented_keys(geovec):
    output, fault = geovec("ask", SAMPLE, "Which is the largest?", "--select", "352,340", "--no-model", "--json")
    answer = json.loads(output)
    assert not fault
    assert {key: answer[key] for key in ("status", "value", "features", "source", "model", "notes")} == {
        "status": "answered",
        "value": None,
        "features": [352],
        "source": "measured",
        "model": None,
        "notes": [],
    }
    assert "largest" in answer["reading"]


def test_a_query_is_saved_followed_up_and_exported(geovec, tmp_path):
    saved, table = tmp_path / "query.json", tmp_path / "list.csv"
    common = ["--select", "352", "--no-model"]
    output, _ = geovec("ask", SAMPLE, "Which parcels border A?", *common, "--save", saved)
    assert output.startswith("2 parcels border A")
    geovec("ask", SAMPLE, "--query", saved, *common, "--export", table)
    assert len(table.read_text(encoding="utf-8").splitlines()) == 3
    output, _ = geovec("ask", SAMPLE, "only those over 900 m2", *common, "--after", saved, "--json")
    assert json.loads(output)["features"] == [343]


def test_a_bad_line_of_a_batch_does_not_stop_the_rest(geovec, tmp_path):
    good = json.dumps({"question": "What is the area of A?", "select": [352], "comment": "mine"})
    lines = [
        good,
        "{not json",
        "",
        json.dumps({"question": "x" * 4001}),
        "y" * 2_500_000,
        good.replace("352", "99999"),
        good,
    ]
    (tmp_path / "batch.jsonl").write_text("\r\n".join(lines), encoding="utf-8-sig")
    output, fault = geovec("ask", SAMPLE, "--batch", tmp_path / "batch.jsonl", "--no-model")
    answers = [json.loads(line) for line in output.splitlines()]
    assert not fault
    assert [answer["status"] for answer in answers] == ["answered", *["error"] * 4, "answered"]
    assert "line 2" in answers[1]["text"]
    assert "4,000 characters" in answers[2]["text"]


@pytest.mark.parametrize(
    ("select", "cause"), [([], "select"), (["--select", "352,340"], " C")], ids=["nothing selected", "C of two"]
)
def test_a_missing_parcel_is_asked_for(geovec, select, cause):
    answer = json.loads(geovec("ask", SAMPLE, "How far is A from C?", *select, "--no-model", "--json")[0])
    assert answer["status"] == "unclear"
    assert cause in answer["text"]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--layer", "lots"], "no layer 'lots'"),
        (["--layer", "roads"], "no polygon layer"),
        (["--id-field", "APN"], "no field 'APN'"),
        (["--point", "42.39"], "LON,LAT"),
        (["--with", "missing.shp"], "cannot read"),
        (["--tolerance", "-1"], "tolerance"),
        (["--export", SAMPLE], "input files"),
        (["--export", "out.xlsx"], ".csv or .gpkg"),
        (["--explain"], "leave out --no-model"),
        (["--extent", "0,0,1,1"], "--picture"),
        (["--picture", "map.png", "--extent", "0,0,1"], "WEST,SOUTH,EAST,NORTH"),
        (["--picture", "missing.png"], "cannot read the picture"),
        (["--backend", "http://127.0.0.1"], "token"),
    ],
)
def test_unusable_input_ends_with_its_cause(geovec, monkeypatch, options, cause):
    monkeypatch.delenv("GEOVEC_TOKEN", raising=False)
    output, fault = geovec("ask", SAMPLE, "How big is A?", "--select", "352", "--no-model", *options)
    assert not output
    assert cause in fault


def test_the_last_line_of_standard_error_names_the_cause(tmp_path):
    geopandas.read_file(SAMPLE, layer="parcels", rows=2).to_file(tmp_path / "bare.shp")
    (tmp_path / "bare.prj").unlink()
    command = [sys.executable, "-m", "geovec", "ask", str(tmp_path / "bare.shp"), "How big is A?"]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == 1
    assert done.stderr.count("\n") == 1
    assert "has no CRS" in done.stderr


def test_a_layers_values_reach_the_terminal_as_text(geovec, tmp_path):
    lots = geopandas.read_file(SAMPLE, layer="parcels", rows=2).assign(owner=["[bold]A[/]", "\x1b[2JB"])
    lots.to_file(tmp_path / "lots.gpkg")
    (tmp_path / "query.json").write_text(
        '{"output": {"kind": "values", "measures": [{"kind": "field", "field": "owner"}]}}'
    )
    output, _ = geovec("ask", tmp_path / "lots.gpkg", "--query", tmp_path / "query.json")
    assert "[bold]A[/]" in output
    assert "\x1b" not in output


def test_a_missing_checkpoint_costs_only_the_models_answer(geovec, tmp_path):
    arguments = ["Which is the largest?", "--select", "352,340", "--checkpoint", tmp_path / "none", "--json"]
    answer = json.loads(geovec("ask", SAMPLE, *arguments)[0])
    assert (answer["features"], answer["model"]) == ([352], None)
    assert answer["notes"][0].startswith("Measured only")


def test_a_server_gives_the_same_answer(geovec, monkeypatch):
    monkeypatch.setenv("GEOVEC_TOKEN", "a-token-for-this-test")
    command = [sys.executable, "-m", "geovec", "serve", "--port", "0", "--managed"]
    ask = ["ask", SAMPLE, "Which parcels are within 100 ft of A?", "--select", "352", "--no-model", "--json"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as server:
        remote = json.loads(geovec(*ask, "--backend", server.stdout.readline().strip())[0])
        server.stdin.close()
    local = json.loads(geovec(*ask)[0])
    assert local["features"]
    assert (remote["features"], remote["table"]) == (local["features"], local["table"])


def test_the_demo_asks_the_model_and_draws_a_picture(geovec, tmp_path):
    output, fault = geovec("demo", "--picture", tmp_path / "demo.png")
    assert not fault
    assert output.count("Model: ") == 4
    assert (tmp_path / "demo.png").read_bytes().startswith(b"\x89PNG")


def code_in(page, language):
    return (
        (Path(__file__).parents[1] / "docs" / page)
        .read_text(encoding="utf-8")
        .split(f"```{language}\n")[1]
        .split("```")[0]
    )


def test_the_documented_query_runs(geovec, tmp_path):
    (tmp_path / "query.json").write_text(code_in("queries.md", "json"))
    output, _ = geovec("ask", SAMPLE, "--query", tmp_path / "query.json")
    assert output.startswith("Largest first: 423 (3.31 acres)")


def test_the_documented_python_runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    exec(code_in("cli.md", "python"), names)
    assert set() < set(names["larger"].features) < set(names["answer"].features)
    assert geopandas.read_file("notice.gpkg").id.tolist() == names["larger"].features
