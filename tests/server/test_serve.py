"""`geovec serve` as a process."""

import socket

import pytest

from geovec.errors import GeoVecError
from geovec.server.run import serve
from geovec_train.recipe import load_recipe


def test_it_reads_tokens_from_a_file_and_ends_when_its_parent_does(launch, trainer, tmp_path):
    tokens = tmp_path / "tokens"
    tokens.write_text(
        "\ufeff# Planning\r\nthe-first-analysts-token  # analyst 1\r\n\r\nthe-second-analysts-token", "utf-8"
    )
    analyst = launch("--tokens-file", tokens, token="the-first-analysts-token")
    trainer.end()
    analyst.start_training()
    assert analyst.ended_training()["checkpoint"] in analyst.checkpoints()
    analyst.headers["Authorization"] = "Bearer the-second-analysts-token"
    assert analyst.checkpoints() == []
    analyst.server.stdin.close()
    assert analyst.server.wait(60) == 0


def test_it_serves_the_papers_model_on_qwen(launch, untrained_checkpoint, tiny_settings):
    settings = load_recipe("paper").model.model_dump() | tiny_settings("qwen")
    analyst = launch("--checkpoint", untrained_checkpoint(settings))
    answer = analyst.finished(analyst.start_job().json()["id"])
    assert answer["features"] == [1]
    assert 0 < answer["model"]["confidence"] < 1


def test_unsafe_or_impossible_settings_are_refused(tmp_path):
    with pytest.raises(GeoVecError, match="Cannot read the checkpoint"):
        serve(port=0, checkpoint=tmp_path)
    with pytest.raises(GeoVecError, match="needs a token"):
        serve(host="0.0.0.0", port=0)
    with pytest.raises(GeoVecError, match="16 or more"):
        serve(port=0, token="short")
    with socket.create_server(("127.0.0.1", 0)) as taken, pytest.raises(GeoVecError, match="another --port"):
        serve(port=taken.getsockname()[1])
    (tmp_path / "key.pem").write_text("no key")
    with pytest.raises(GeoVecError, match="TLS cannot start"):
        serve(port=0, storage=tmp_path, certificate=tmp_path / "key.pem")
    with pytest.raises(GeoVecError, match="--certificate"):
        serve(port=0, key=tmp_path / "key.pem")
