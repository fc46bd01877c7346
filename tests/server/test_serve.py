"""`geovec serve` as a process."""

import socket
import subprocess
import sys

import httpx
import pytest

from geovec.errors import GeoVecError
from geovec.server.run import serve


def test_it_reads_tokens_from_a_file_and_ends_when_its_parent_does(tmp_path):
    tokens = tmp_path / "tokens"
    tokens.write_text("\ufeff# Planning\r\nthe-first-analysts-token  # desk 1\r\n\r\n", encoding="utf-8")
    command = [sys.executable, "-m", "geovec", "serve", "--managed", "--port", "0", "--tokens-file", tokens]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as server:
        url = server.stdout.readline().strip()
        headers = {"Authorization": "Bearer the-first-analysts-token"}
        assert httpx.post(
            f"{url}/v1/uploads/missing", json={"digests": []}, headers=headers, trust_env=False
        ).is_success
        server.stdin.close()
        assert server.wait(60) == 0


def test_unsafe_or_impossible_settings_are_refused(tmp_path):
    with pytest.raises(GeoVecError, match="needs a token"):
        serve(host="0.0.0.0", port=0)
    with pytest.raises(GeoVecError, match="16 or more"):
        serve(port=0, token="short")
    with socket.create_server(("127.0.0.1", 0)) as taken, pytest.raises(GeoVecError, match="another --port"):
        serve(port=taken.getsockname()[1])
    (tmp_path / "key.pem").write_text("no key")
    with pytest.raises(GeoVecError, match="TLS cannot start"):
        serve(port=0, certificate=tmp_path / "key.pem")
    with pytest.raises(GeoVecError, match="--certificate"):
        serve(port=0, key=tmp_path / "key.pem")
