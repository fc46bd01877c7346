"""The generator and the training command, on a tiny random base."""

import json
import shutil
import time
from itertools import islice
from random import Random

import pytest
import torch
import transformers
from safetensors.torch import load_file
from typer.testing import CliRunner

from geovec.errors import GeoVecError
from geovec.query.reader import Reader
from geovec.query.reader.mentions.mention import placeholder_form
from geovec.query.reader.network.base import BASE_FOLDER_VARIABLE, BaseEncoder, fetch_base
from geovec.query.reader.network.grammar import SYMBOLS, slots_of
from geovec.query.reader.network.weights import Weights
from geovec_train import loop
from geovec_train.reader import recipe, training
from geovec_train.reader.catalogues import Town
from geovec_train.reader.cli import app
from geovec_train.reader.corpus.files import TRAIN, TRAINING, read_places
from geovec_train.reader.corrections import read_corrections
from geovec_train.reader.examples import generate
from geovec_train.reader.held_out import HeldOut


@pytest.fixture
def train(tiny_base, monkeypatch, tmp_path_factory):
    one_place = tmp_path_factory.mktemp("corpus")
    for path in TRAIN.glob("ohio_auditor.*"):
        shutil.copy(path, one_place)
    monkeypatch.setattr(recipe, "TRAINING", (one_place,))
    monkeypatch.setattr(recipe, "TEACHING", one_place)
    monkeypatch.setattr("geovec.query.reader.reader.SHIPPED", tiny_base)
    monkeypatch.setenv(BASE_FOLDER_VARIABLE, str(tiny_base))
    monkeypatch.setattr(training, "POOL", 60)
    monkeypatch.setattr(training, "PIECES_PER_CHUNK", 100)

    def train(out, *options):
        CliRunner().invoke(app, ["--out", str(out), *map(str, options)], catch_exceptions=False)
        return load_file(out / "reader.safetensors"), json.loads((out / "reader.json").read_text())

    return train


def write_lines(path, *objects):
    path.write_text("".join(json.dumps(each) + "\n" for each in objects))
    return path


def test_the_base_layers_compute_what_bert_does(tiny_base):
    pieces = torch.tensor([[2, 9, 40, 7], [2, 11, 0, 0]])
    encoder = BaseEncoder(tiny_base, layers=6, rank=2, kinds=3).eval()
    ours = encoder(pieces, torch.zeros(1), pieces != 0)
    theirs = transformers.BertModel.from_pretrained(tiny_base)(pieces, attention_mask=pieces != 0).last_hidden_state
    torch.testing.assert_close(ours, theirs, atol=1e-5, rtol=1e-4)


def test_every_wording_gives_a_whole_program(templates):
    random, symbols = Random(0), set()
    town = Town(random, ["gravel"])
    for _ in range(8000):
        town.new_question()
        steps = [step if isinstance(step, str) else 0 for step in templates.expand("question", random, town.fill)[1]]
        assert slots_of(steps)
        symbols.update(steps)
    written = (step for place in read_places(*TRAINING) for one in place.questions for step in one.steps)
    assert set(SYMBOLS) - symbols - set(written) == set()


def test_held_out_wordings_are_dropped_whatever_their_names_and_numbers(templates, speller, tmp_path):
    def forms(*files):
        examples = generate(templates, speller, ["gravel"], 0, HeldOut(files, speller))
        return [(example.text, placeholder_form(example.mentions)) for example in islice(examples, 100)]

    only_letters = [(text, form) for text, form in forms() if form.count("[") == form.count("[letter]")]
    text, form = next((text, form) for text, form in only_letters if " B " in text and "parcel" not in form)
    held = write_lines(tmp_path / "held.jsonl", {"question": text.replace(" B ", " C ")})
    assert form not in dict(forms(held)).values()


def test_a_seed_fixes_the_weights(train, tmp_path):
    first, again, other = (train(tmp_path / name, "--steps", 2, "--seed", seed)[0] for name, seed in ("a1", "b1", "c2"))
    assert all(torch.equal(first[name], again[name]) for name in first)
    assert not torch.equal(first["pointer.weight"], other["pointer.weight"])


def test_an_unfinished_run_is_usable_and_resumed_and_a_finished_one_is_kept(train, tmp_path, monkeypatch):
    monkeypatch.setattr(loop, "SECONDS_BETWEEN_SAVES", 0)
    sizes, loss_of = [], training.loss_of

    def killed_once(network, splitter, chunk):
        sizes.append(len(chunk))
        if len(sizes) == 2 * training.CHUNKS_PER_STEP + 1:
            sizes[-1] = 0
            raise GeoVecError("killed")
        return loss_of(network, splitter, chunk)

    monkeypatch.setattr(training, "loss_of", killed_once)
    with pytest.raises(GeoVecError, match="killed"):
        train(tmp_path, "--steps", 3)
    assert Weights.load(tmp_path, fetch_base()).description.runs[-1]["steps_done"] == 2
    (run,) = train(tmp_path, "--steps", 3)[1]["runs"]
    assert (run["steps_done"], run["questions_done"]) == (3, sum(sizes))
    assert len(sizes) == 3 * training.CHUNKS_PER_STEP + 1
    assert sorted(path.name for path in tmp_path.iterdir()) == ["reader.json", "reader.safetensors"]
    with pytest.raises(GeoVecError, match="finished reader"):
        train(tmp_path, "--steps", 3)


def test_a_run_ends_when_its_minutes_are_spent(train, tmp_path, monkeypatch):
    seconds, loss_of = [0], training.loss_of
    monkeypatch.setattr(time, "monotonic", lambda: seconds[0])

    def ten_seconds(*arguments):
        seconds[0] += 10
        return loss_of(*arguments)

    monkeypatch.setattr(training, "loss_of", ten_seconds)
    (run,) = train(tmp_path, "--minutes", 1)[1]["runs"]
    assert (run["steps_done"], run["seconds_done"]) == (3, 60)


def test_unusable_weights_and_bases_name_the_remedy(train, tmp_path, monkeypatch):
    _, description = train(tmp_path, "--steps", 1)
    (tmp_path / "reader.json").write_text(json.dumps(description | {"format_version": 99}))
    with pytest.raises(GeoVecError, match="newer GeoVec"):
        Reader.load(tmp_path)
    with pytest.raises(GeoVecError, match="Cannot read a question reader"):
        Reader.load(tmp_path / "nowhere")
    monkeypatch.setenv(BASE_FOLDER_VARIABLE, str(tmp_path))
    with pytest.raises(GeoVecError, match=f"no complete model; point {BASE_FOLDER_VARIABLE}"):
        Reader.load()


def test_an_office_teaches_its_own_wording(reader, town, tmp_path, monkeypatch):
    monkeypatch.setattr(training, "POOL", 60)
    monkeypatch.setattr(training, "PIECES_PER_CHUNK", 100)
    plain = "Which parcels are within {} of {}?"
    taught = {"question": "Run a halo on B at 300 ft", "means": plain.format("300 ft", "B")}
    asked, meant = "run a halo on C at 90 m", reader.read(plain.format("90 m", "C"), town)
    assert reader.read(asked, town) != meant
    options = ["--examples", str(write_lines(tmp_path / "ours.jsonl", taught)), "--steps", "60"]
    CliRunner().invoke(app, ["--out", str(tmp_path / "ours"), *options], catch_exceptions=False)
    assert Reader.load(checkpoint=tmp_path).read(asked, town) != meant  # It holds no reader.
    ours = Reader.load(checkpoint=tmp_path / "ours")
    assert ours.read(asked, town) == meant
    assert ours.read("How big is B?", town) == reader.read("How big is B?", town)


def test_corrections_share_a_catalogue_given_in_place_of_files(reader, town, tmp_path):
    first = {"question": "halo B 90 m", "means": "Which parcels are within 90 m of B?", "catalogue": town.model_dump()}
    second = {"question": "schools halo 90 m", "means": "Which parcels are within 90 m of schools?"}
    _, taught = read_corrections(write_lines(tmp_path / "ours.jsonl", first, second), reader)
    assert taught.mentions[0].referents[0].layer == "schools"


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ({"question": "halo B"}, 'no "means"'),
        ({"question": "halo B", "means": "Which parcels are near B?"}, "cannot read"),
        ({"question": "halo B", "means": "Which parcels are within 90 m of B?"}, 'must name "90 m"'),
        ({"question": "the halo one", "means": "Which parcel is blue?"}, "about the picture"),
        ({"means": "How big is B?"}, "one .* object a line"),
    ],
)
def test_a_correction_that_cannot_teach_says_why(reader, tmp_path, line, said):
    with pytest.raises(GeoVecError, match=said):
        read_corrections(write_lines(tmp_path / "ours.jsonl", line), reader)
