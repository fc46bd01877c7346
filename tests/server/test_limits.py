"""Each limit. The large ones are met at their real sizes, by a server whose memory is capped."""

import base64
import hashlib
import io
import json
import socket
import struct
import sys
from contextlib import ExitStack

import psutil
import pytest
import shapely
from PIL import Image

from geovec.server.limits import MAX_VALUES, MIB
from geovec.server.nesting import MAX_NESTING, nests_too_deep

MEMORY_CAP = 1024 * MIB
JSON = {"Content-Type": "application/json"}


def refusal(reply):
    return f"{reply.status_code} {reply.json()['detail']}"


def ask_about(analyst, page, times=1):
    request = analyst.question()
    request["layers"][0]["pages"] = [analyst.upload(json.dumps(page).encode())] * times
    return analyst.post("answer", json=request)


def too_large_a_request(analyst):
    return analyst.put(f"uploads/{'0' * 64}", content=(bytes(MIB) for _ in range(40)))


def too_many_values(analyst):
    return analyst.post("read", content=b'{"catalogue": {"layers": [' + b"{}," * 10_000_000 + b"{}]}}", headers=JSON)


def too_many_values_in_a_page(analyst):
    return ask_about(analyst, {"ids": [0] * (MAX_VALUES + 2), "wkb": []})


def too_many_features(analyst):
    return ask_about(analyst, {"ids": list(range(200_000)), "wkb": [None] * 200_000}, times=26)


def too_many_vertices(analyst):
    wkb = shapely.box(500_000, 5e6, 500_250, 5e6 + 250).segmentize(0.001).wkb  # A million vertices.
    return ask_about(analyst, {"ids": [0], "wkb": [base64.b64encode(wkb).decode()]}, times=101)


def too_deep_a_geometry(analyst):
    wkb = struct.pack("<BII", 1, 7, 1) * 500_000 + shapely.Point(500_000, 5e6).wkb
    return ask_about(analyst, {"ids": [0], "wkb": [base64.b64encode(wkb).decode()]})


def too_large_a_picture(analyst):
    stream = io.BytesIO()
    Image.new("1", (20_000, 20_000)).save(stream, "PNG", compress_level=1)
    return analyst.start_job(image=analyst.upload(stream.getvalue()))


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux changes a running process's limits.")
def test_past_a_large_limit_a_capped_server_refuses_and_goes_on(launch):
    analyst = launch()
    psutil.Process(analyst.server.pid).rlimit(psutil.RLIMIT_DATA, (MEMORY_CAP, MEMORY_CAP))
    for exceed, expected in {
        too_large_a_request: "413 The request is over 32 MiB",
        too_many_values: "413 The request lists over 500,000 values",
        too_many_values_in_a_page: "413 A page of 'lots' lists over 500,000 values",
        too_many_features: "413 The layers have over 5,000,000 features",
        too_many_vertices: "413 The layers' vertices and fields take over 1024 MiB",
        too_deep_a_geometry: "400 The geometry",
        too_large_a_picture: "400 The scene's picture is not a PNG of 512 × 512",
    }.items():
        assert refusal(exceed(analyst))[: len(expected)] == expected
        assert analyst.is_answered()


@pytest.mark.parametrize("flavour", [{"flavor": "iso", "byte_order": 0}, {"include_srid": True}])
@pytest.mark.parametrize("more", ["", " 1", " 1 2"], ids=["flat", "z", "zm"])
def test_nesting_is_counted_past_parts_of_every_kind(flavour, more):
    ring = "(" + ", ".join(corner + more for corner in ("0 0", "9 0", "0 9", "0 0")) + ")"
    parts = shapely.from_wkt([f"POINT (0 0{more})", f"LINESTRING {ring}", f"POLYGON ({ring}, {ring})"])
    shape = shapely.geometrycollections(parts)
    for depth in range(1, MAX_NESTING + 1):
        assert nests_too_deep([shapely.to_wkb(shapely.set_srid(shape, 4326), **flavour)]) == (depth == MAX_NESTING)
        shape = shapely.geometrycollections([*parts, shape])


def test_a_large_body_is_refused_by_its_declared_length(analyst, limits):
    content = bytes(limits.request_bytes + 1)
    reply = analyst.put(f"uploads/{hashlib.sha256(content).hexdigest()}", content=content)
    assert refusal(reply).startswith("413 The request is over 1 MiB")


def test_the_oldest_uploads_make_room(analyst):
    digests = [analyst.upload(bytes([n]) * 900_000) for n in range(3)]
    assert analyst.post("uploads/missing", json={"digests": digests}).json()["digests"] == digests[:1]


def test_the_oldest_layers_make_room(analyst):
    requests = [analyst.question((20, 30 + n)) for n in range(10)]
    assert all(analyst.post("answer", json=request).is_success for request in requests)
    for n in range(3):  # With their pages gone, only the layers that are still held can be asked about.
        analyst.upload(bytes([n]) * 900_000)
    assert [analyst.post("answer", json=requests[n]).status_code for n in (0, -1)] == [409, 200]


def test_a_requests_layers_count_together(analyst):
    request = analyst.question()
    copies = [request["layers"][0] | {"name": f"copy {n}"} for n in range(64)]
    assert "over 2 MiB" in refusal(analyst.post("answer", json=request | {"layers": request["layers"] + copies[:9]}))
    assert "at most 64" in refusal(analyst.post("answer", json=request | {"layers": request["layers"] + copies}))


def test_long_questions_and_deep_queries_are_refused(analyst):
    assert "4000 characters" in refusal(analyst.start_job(question="a" * 4001))
    reading = {"question": "a" * 4001, "catalogue": {"parcels": "lots", "layers": []}}
    assert "over 4,000 characters" in refusal(analyst.post("read", json=reading))
    condition = leaf = {"kind": "field_is", "field": "use", "values": ["shop"]}
    for _ in range(20):
        condition = {"kind": "not", "condition": condition}
    for where in ([condition], [leaf] * 200):
        request = analyst.question() | {"query": {"subject": {"where": where}}}
        assert "200 parts, nested 16 deep" in refusal(analyst.post("answer", json=request))
    assert analyst.post("answer", content="[" * 100_000, headers=JSON).status_code == 400


def test_one_analysts_open_requests_do_not_crowd_out_another(analyst, colleague, server, limits, wait_until):
    head = f"PUT /v1/uploads/{'0' * 64} HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer {analyst.token}\r\n"
    with ExitStack() as stalled:
        for _ in range(limits.open_requests):
            connection = stalled.enter_context(socket.create_connection(("127.0.0.1", server.port)))
            connection.sendall(f"{head}Content-Length: 5\r\n\r\n".encode())
        assert colleague.is_answered()
        assert refusal(analyst.get("checkpoints")).startswith("429 16 of your requests")
    wait_until(lambda: analyst.get("checkpoints").is_success, seconds=60)
