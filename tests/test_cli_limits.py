"""Input past a limit is refused before it is loaded, which shows under a cap on memory."""

import json
import sqlite3
import struct
import subprocess
import sys
import zipfile
import zlib
from contextlib import closing

import geopandas
import pytest

from geovec.sample import SAMPLE

# Runs each command with 200 MB to spare, which is too little to import torch or to load any of these inputs.
CAPPED = """
import json, resource, sys
from geovec.cli import app, main

room = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize() + (200 << 20)
resource.setrlimit(resource.RLIMIT_AS, (room, room))
for arguments in json.load(sys.stdin):
    sys.argv = ["geovec", "ask", *arguments]
    try:
        main()
    except SystemExit as stop:
        print(stop.code)
"""


def sparse(path, size):
    with path.open("wb") as file:
        file.truncate(size)
    return path


def text(path, content):
    path.write_text(content)
    return path


def many_features(path):
    """A GeoPackage keeps the count of each layer's features."""
    geopandas.read_file(SAMPLE, layer="parcels", rows=2).to_file(path)
    with closing(sqlite3.connect(path)) as database, database:
        database.execute("UPDATE gpkg_ogr_contents SET feature_count = 5000001")
    return path


def swelling_zip(path):
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("lots.geojson", "{}")
        archive.infolist()[0].file_size = 5 << 30
    return path


def wide_picture(path):
    def chunk(content):
        return struct.pack(">I", len(content) - 4) + content + struct.pack(">I", zlib.crc32(content))

    header = b"IHDR" + struct.pack(">IIBBBBB", 9000, 9000, 8, 2, 0, 0, 0)
    path.write_bytes(b"\x89PNG\r\n\x1a\n" + chunk(header) + chunk(b"IDAT"))
    return path


@pytest.mark.skipif(sys.platform != "linux", reason="The cap is set from /proc.")
def test_each_limit_refuses_under_a_cap_on_memory(tmp_path):
    def nested(depth):
        subject = '{"source": "result", "of": ' * depth + "{}" + "}" * depth
        return text(tmp_path / f"{depth}.json", f'{{"subject": {subject}}}')

    cases = {
        "over 4 GB; use": [sparse(tmp_path / "lots.geojson", 5 << 30), "How many?"],
        "'lots.zip' holds over 4 GB": [swelling_zip(tmp_path / "lots.zip"), "How many?"],
        "over 5,000,000 features": [many_features(tmp_path / "lots.gpkg"), "How many?"],
        "over 4,000 characters": [SAMPLE, "lots " * 2_000_000],
        "nested 16 deep": [SAMPLE, "--query", nested(20)],
        "recursion limit": [SAMPLE, "--query", nested(30_000)],
        "over 1 MB": [SAMPLE, "--query", sparse(tmp_path / "query.json", 1 << 30)],
        "over 100 MB": [SAMPLE, "--batch", sparse(tmp_path / "batch.jsonl", 1 << 30)],
        "over 50,000,000 pixels": [SAMPLE, "the blue one", "--picture", wide_picture(tmp_path / "map.png")],
    }
    commands = json.dumps(list(cases.values()), default=str)
    done = subprocess.run([sys.executable, "-c", CAPPED], input=commands, capture_output=True, text=True, check=False)
    assert not done.stderr
    for cause, said in zip(cases, done.stdout.splitlines(), strict=True):
        assert cause in said
