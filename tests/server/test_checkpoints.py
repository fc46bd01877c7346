"""Importing, choosing, downloading and deleting checkpoints, with a tiny real model."""

import io
import json
import weakref
import zipfile
from pathlib import Path

import pytest
import shapely
import torch
from safetensors.torch import load, save

from geovec.answer import Layer, Workspace
from geovec.errors import GeoVecError
from geovec.model.answerer import Answerer
from geovec.query.reader.network.weights import SHIPPED as SHIPPED_READER
from geovec.query.schema import Query
from geovec.server.client import RemoteBackend
from geovec.server.limits import MIB, Limits
from geovec.server.models import Models

RELEASED_READER = Path(__file__).parents[1] / "fixtures" / "v1" / "reader"
CATALOGUE = {"parcels": "lots", "layers": [{"name": "lots", "kind": "polygon", "count": 2}], "selection": ["lots"]}


@pytest.fixture
def models(tiny_checkpoints):
    return Models(tiny_checkpoints[0])


@pytest.fixture
def limits():
    return Limits(checkpoints=2, checkpoint_spare_bytes=8 * MIB)


@pytest.fixture
def files(tiny_checkpoints):
    return {path.name: path.read_bytes() for path in tiny_checkpoints[1].iterdir()}


@pytest.fixture
def reader_files():
    return {name: (SHIPPED_READER / name).read_bytes() for name in ("reader.json", "reader.safetensors")}


def zipped(files, method=zipfile.ZIP_DEFLATED):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w", method, compresslevel=1) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return stream.getvalue()


def edited(files, name, change):
    stored = json.loads(files[name])
    return files | {name: json.dumps(stored | change(stored))}


def with_settings(files, **settings):
    return edited(files, "checkpoint.json", lambda stored: {"model": stored["model"] | settings})


def model_answer(analyst, checkpoint=None):
    return analyst.finished(analyst.start_job(checkpoint=checkpoint).json()["id"])


def test_each_question_chooses_its_checkpoint_and_one_model_is_in_memory(analyst, files, monkeypatch):
    loaded, load_answerer = weakref.WeakSet(), Answerer.load

    def load_alone(folder):
        assert not loaded
        answerer = load_answerer(folder)
        loaded.add(answerer.model)
        return answerer

    monkeypatch.setattr(Answerer, "load", load_alone)
    imported = analyst.import_zip(zipped(files)).json()["id"]
    own, chosen, own_again = (model_answer(analyst, one)["model"] for one in (None, imported, None))
    assert own["text"] == own_again["text"] != chosen["text"]


def test_a_download_can_be_imported_or_served(analyst, colleague, files, launch, tmp_path):
    imported = analyst.import_zip(zipped(files)).json()["id"]
    expected = model_answer(analyst, imported)["model"]
    download = analyst.get(f"checkpoints/{imported}").content
    assert model_answer(colleague, colleague.import_zip(download).json()["id"])["model"] == expected
    zipfile.ZipFile(io.BytesIO(download)).extractall(tmp_path / "unzipped")
    assert model_answer(launch("--checkpoint", tmp_path / "unzipped"))["model"]["text"] == expected["text"]


def test_the_python_client_chooses_a_checkpoint_by_its_name(analyst, files):
    lots = shapely.box([500_000, 500_100], 5e6, [500_020, 500_130], 5e6 + 20)
    workspace = Workspace([Layer("lots", lots, "EPSG:32632")], "lots", [("lots", 0), ("lots", 1)])
    query, imported = Query(**analyst.question()["query"]), analyst.import_zip(zipped(files), "Ours").json()["id"]
    answer = RemoteBackend(analyst.url, analyst.token, "Ours").ask("Which is larger?", workspace, query=query)
    assert answer.model.text == model_answer(analyst, imported)["model"]["text"]
    analyst.import_zip(zipped(files), "Ours")
    with pytest.raises(GeoVecError, match=f"2 checkpoints called 'Ours'.*{imported}"):
        RemoteBackend(analyst.url, analyst.token, "Ours").ask("", workspace, query=query)


def test_a_checkpoint_is_its_analysts_alone_until_deleted(analyst, colleague, files, storage):
    imported = analyst.import_zip(zipped(files)).json()["id"]
    path = f"checkpoints/{imported}"
    assert colleague.checkpoints() == []
    for chosen in (imported, f"../first/{imported}"):
        assert colleague.start_job(checkpoint=chosen).status_code == 404
    assert colleague.get(path).status_code == colleague.delete(path).status_code == 404
    assert analyst.delete(path).is_success
    assert "no such checkpoint" in analyst.start_job(checkpoint=imported).json()["detail"]
    assert not [path for path in storage.rglob("*") if path.is_file()]


def test_the_number_of_checkpoints_is_limited(analyst, files):
    assert [analyst.import_zip(zipped(files), name).status_code for name in "abc"] == [200, 200, 409]
    assert [one["name"] for one in analyst.checkpoints()] == ["b", "a"]


def test_a_checkpoints_own_reader_reads_its_questions(analyst, files, reader_files):
    mute = save({name: tensor * 0 for name, tensor in load(reader_files["reader.safetensors"]).items()})
    imported = analyst.import_zip(zipped(files | reader_files | {"reader.safetensors": mute})).json()
    assert imported["has_reader"]
    request = {"question": "How big is A?", "catalogue": CATALOGUE}
    assert analyst.post("read", json=request | {"checkpoint": imported["id"]}).json()["query"] is None
    assert analyst.post("read", json=request).json()["query"]


def test_a_zipped_folder_is_taken_and_no_member_names_a_path(analyst, files, storage, tmp_path):
    members = {f"../Ours/{name}": content for name, content in files.items()}
    strays = dict.fromkeys(["../../stray", f"{tmp_path}/stray", "../Ours/stray.py", "__MACOSX/._checkpoint.json"], b"")
    assert analyst.import_zip(zipped(members | strays)).is_success
    written = [path for path in tmp_path.rglob("*") if path.is_file()]
    assert sorted(path.name for path in written) == ["checkpoint.json", "label.json", "weights.safetensors"]
    assert {path.parent.parent for path in written} == {storage / "checkpoints" / "first"}


def test_the_backbone_that_an_import_names_is_never_opened(analyst, files, tmp_path):
    (elsewhere := tmp_path / "elsewhere").mkdir()
    for name in ("config.json", "tokenizer.json", "tokenizer_config.json", "model.safetensors"):
        (elsewhere / name).write_text("No backbone.")
    imported = analyst.import_zip(zipped(with_settings(files, backbone=str(elsewhere)))).json()["id"]
    assert model_answer(analyst, imported)["model"]


def with_weights(files, change):
    return files | {"weights.safetensors": save(change(load(files["weights.safetensors"])))}


def with_reader(files, scale=1, **size):
    tensors = load((RELEASED_READER / "reader.safetensors").read_bytes())
    files = files | {
        "reader.json": (RELEASED_READER / "reader.json").read_bytes(),
        "reader.safetensors": save({name: tensor * scale for name, tensor in tensors.items()}),
    }
    return edited(files, "reader.json", lambda stored: {"size": stored["size"] | size})


def test_a_released_reader_of_another_size_is_imported_and_reads(analyst, files):
    imported = analyst.import_zip(zipped(with_reader(files))).json()["id"]
    request = {"question": "Halo B at 300 ft", "catalogue": CATALOGUE | {"selection": ["lots"] * 2}}
    query = Query(**analyst.post("read", json=request | {"checkpoint": imported}).json()["query"])
    assert query == Query(
        **analyst.post("read", json=request | {"question": "Parcels within 300 ft of B"}).json()["query"]
    )


UNUSABLE = {
    "not a zip": lambda files: b"PK and no more",
    "cut short": lambda files: zipped(files)[:-100],
    "damaged,": lambda files: zipped(files, zipfile.ZIP_STORED).replace(b'"format_version"', b'"format-version"'),
    "holds no checkpoint.json": lambda files: zipped({"weights.safetensors": files["weights.safetensors"]}),
    "several checkpoints": lambda files: zipped({f"{n}/{name}": files[name] for name in files for n in "ab"}),
    "over 1,000 files": lambda files: zipped(files | dict.fromkeys(map(str, range(1000)), b"")),
    "zip is over 9 MiB": lambda files: zipped(files | {"more": bytes(10 * MIB)}, zipfile.ZIP_STORED),
    "weights.safetensors is over 9 MiB": lambda files: zipped(files | {"weights.safetensors": bytes(10 * MIB)}),
    "checkpoint.json is over 1 MiB": lambda files: zipped(files | {"checkpoint.json": bytes(2 * MIB)}),
    "unusual compression": lambda files: zipped(files, zipfile.ZIP_BZIP2),
    "Cannot read the checkpoint 'Ours'": lambda files: zipped(files | {"checkpoint.json": b"[]"}),
    "newer GeoVec": lambda files: zipped(edited(files, "checkpoint.json", lambda _: {"format_version": 2})),
    "another backbone": lambda files: zipped(edited(files, "checkpoint.json", lambda _: {"backbone_checksum": "0"})),
    "other settings": lambda files: zipped(with_settings(files, width=10**9)),
    "weights.safetensors is damaged;": lambda files: zipped(files | {"weights.safetensors": b"\x80\x04N."}),
    "for another version": lambda files: zipped(with_weights(files, lambda _: {"other": torch.zeros(1)})),
    "is damaged, or": lambda files: zipped(with_weights(files, lambda old: {name: old[name] / 0 for name in old})),
    "reader.json is missing": lambda files: zipped(files | {"reader.safetensors": b""}),
    "reader.json is missing or damaged": lambda files: zipped(with_reader(files, width=6 * 10**9)),
    "reader.safetensors is missing or": lambda files: zipped(with_reader(files, rank=5)),
    "reader.safetensors is missing or damaged": lambda files: zipped(with_reader(files, scale=torch.inf)),
}


def test_an_unusable_import_is_refused_with_its_cause_and_leaves_nothing(analyst, files, storage):
    for cause, make in UNUSABLE.items():
        reply = analyst.import_zip(make(files))
        assert cause in reply.text
        assert reply.status_code == 400
    assert not [path for path in storage.rglob("*") if path.is_file()]
    assert analyst.import_zip(zipped(files)).is_success


def test_an_import_onto_a_full_disk_says_so_and_leaves_nothing(analyst, files, storage):
    resource = pytest.importorskip("resource")
    usual = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (len(files["weights.safetensors"]) // 2, usual[1]))
    try:
        refusal = analyst.import_zip(zipped(files))
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, usual)
    assert "free some space" in refusal.json()["detail"]
    assert not [path for path in storage.rglob("*") if path.is_file()]
    assert analyst.import_zip(zipped(files)).is_success


def test_a_checkpoint_damaged_on_disk_leaves_the_measured_answer_and_can_be_deleted(analyst, files, storage):
    imported = analyst.import_zip(zipped(files)).json()["id"]
    for name in ("weights.safetensors", "label.json"):
        (storage / "checkpoints" / "first" / imported / name).write_bytes(b"torn")
    answer = model_answer(analyst, imported)
    assert (answer["features"], answer["model"]) == ([1], None)
    assert "Cannot read the checkpoint" in answer["notes"][-1]
    assert model_answer(analyst)["model"]
    assert [one["id"] for one in analyst.checkpoints()] == [imported]
    assert analyst.delete(f"checkpoints/{imported}").is_success
